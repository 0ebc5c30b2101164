// The API's types and fields, for people.

import { h, prose } from "./dom.js";

/** @typedef {Record<string, Schema>} Schemas */

/** @param {Schema} schema */
const nameOf = (schema) => schema.$ref?.split("/").pop();

/** With its reference followed and its parts joined; of several choices, the first. @param {Schema} schema @param {Schemas} schemas @returns {Schema} */
export function resolved(schema, schemas) {
  const name = nameOf(schema);
  const only = name ? schemas[name] : schema.oneOf?.find(({ type }) => type !== "null");
  if (only) return resolved(only, schemas);
  if (!schema.allOf) return schema;
  const parts = schema.allOf.map((part) => resolved(part, schemas));
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  return { type: "object", properties, required: parts.flatMap((part) => part.required ?? []) };
}

/** @param {string} name @param {Child[]} type @param {string} [description] */
export const row = (name, type, description = "") =>
  h(
    "div",
    {},
    h("dt", {}, h("code", {}, name)),
    h("dd", { class: "muted" }, ...type),
    h("dd", {}, ...prose(description)),
  );

/** @param {string} name @param {Schema | undefined} schema @param {boolean | undefined} isRequired @param {string} [description] */
export function fieldRow(name, schema = {}, isRequired, description) {
  const { minimum, maximum, maxLength } = schema;
  const limits = [maximum !== undefined && `, ${minimum ?? 0} to ${maximum}`, maxLength && `, up to ${maxLength} long`];
  const type = [...typeOf(schema), limits.filter(Boolean).join(""), isRequired && h("b", {}, ", required")];
  return row(name, type, description ?? schema.oneOf?.find((one) => one.description)?.description);
}

/** Null unless it is an object with fields. @param {Schema} schema @param {Schemas} schemas */
export function fieldsOf(schema, schemas) {
  const { properties = {}, required } = resolved(schema, schemas);
  const rows = Object.entries(properties).map(([name, it]) =>
    fieldRow(name, it, required?.includes(name), it.description),
  );
  return rows.length ? h("dl", { class: "fields" }, ...rows) : null;
}

/** @param {Child[][]} lists @param {string} separator */
export const joined = (lists, separator) => lists.flatMap((list, index) => (index ? [separator, ...list] : list));

/** @param {Schema} schema @returns {Child[]} */
export function typeOf(schema) {
  const name = nameOf(schema);
  if (name) return [h("a", { href: `/docs#schema-${name}` }, name)];
  if (schema.oneOf) return joined(schema.oneOf.map(typeOf), " or ");
  if (schema.allOf) return joined(schema.allOf.map(typeOf), " and ");
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  if (schema.format === "binary") return ["file"];
  return [(schema.enum ?? [schema.type ?? "any"].flat()).join(" or ")];
}
