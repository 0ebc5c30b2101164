// Examples of requests and replies, made from their schemas.

import { base } from "./address.js";
import { resolved } from "./docs-schema.js";
import { isPrivate } from "./session.js";

/** @typedef {import("./docs-schema.js").Schemas} Schemas */

/** Values that the server accepts, by the field's name, the likeliest first. @type {Record<string, unknown>} */
const VALUES = {
  title: "Monday",
  access: "private",
  description: "A cat at a desk",
  longUrl: "https://example.org/a",
  name: "Cats",
  note: "For the neighbours",
  q: "cats",
  url: "https://example.org/feed.xml",
};
/** @type {Record<string, unknown>} */
const BLANKS = { integer: 0, number: 0, boolean: false };
/** A schema may hold itself. */
const DEEPEST = 5;

export const root = () => location.origin + base;

/** A stand-in for the reader to replace. @param {string} name */
const placeholder = (name) => name.replace(/[A-Z]/g, "_$&").toUpperCase();

/**
 * @param {Schema} schema @param {Schemas} schemas
 * @param {(name: string) => unknown} [text] The value of a field of text.
 * @returns {unknown}
 */
export function exampleOf(schema, schemas, text = () => "…", name = "", depth = 0) {
  const { type, items, properties = {}, example, examples, enum: choices } = resolved(schema, schemas);
  const given = example ?? examples?.[0] ?? choices?.[0];
  if (given !== undefined || depth > DEEPEST) return given ?? null;
  /** @param {Schema} part @param {string} field */
  const inner = (part, field) => exampleOf(part, schemas, text, field, depth + 1);
  if (items) return [inner(items, name.replace(/s$/, ""))];
  const kind = [type ?? "object"].flat()[0];
  if (kind !== "object") return BLANKS[kind] ?? text(name);
  return Object.fromEntries(Object.entries(properties).map(([field, part]) => [field, inner(part, field)]));
}

/** @param {string} name */
const typed = (name) => VALUES[name] ?? placeholder(name);

/** The required fields, or else the likeliest one. @param {Schema} schema @param {Schemas} schemas */
function bodyOf(schema, schemas) {
  const { properties = {}, required = [] } = resolved(schema, schemas);
  const names = Object.keys(properties);
  /** @param {string} name */
  const isField = (name) => names.includes(name);
  const wanted = required.length ? required : [...Object.keys(VALUES), ...names].filter(isField).slice(0, 1);
  return wanted.map((name) => {
    const value = properties[name].format === "binary" ? "@cat.jpg" : exampleOf(properties[name], schemas, typed, name);
    return [name, value];
  });
}

/** @param {Content} content @param {Schemas} schemas */
function bodyOptions(content, schemas) {
  const kinds = Object.entries(content);
  const form = kinds.find(([it, { schema = {} }]) => it.startsWith("multipart/") && bodyOf(schema, schemas).length);
  const [mime, { schema = {} }] = form ?? kinds[0];
  if (mime.startsWith("multipart/")) return bodyOf(schema, schemas).map(([name, value]) => `-F '${name}=${value}'`);
  if (mime !== "application/json") return ["-H 'Content-Type: image/jpeg'", "--data-binary @cat.jpg"];
  return [`-H 'Content-Type: ${mime}'`, `-d '${JSON.stringify(Object.fromEntries(bodyOf(schema, schemas)))}'`];
}

/** @param {ApiRoute} route @param {Schemas} schemas */
export function curlFor({ path, method, operation: { parameters = [], requestBody, security = [] } }, schemas) {
  const query = parameters.filter((it) => it.in === "query" && it.required).map((it) => `${it.name}=${typed(it.name)}`);
  const url = root() + path.replace(/\{(\w+)\}/g, (_, name) => placeholder(name)) + (query.length ? "?" : "");
  const needsKey = security.length > 0 && (isPrivate || security.every((way) => Object.keys(way).length));
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}'${url}${query.join("&")}'`,
    ...(needsKey ? ['-H "Authorization: Bearer $KEY"'] : []),
    ...(requestBody ? bodyOptions(requestBody.content, schemas) : []),
  ].join(" \\\n  ");
}
