// One route of the API's reference.

import { curlFor, exampleOf } from "./docs-example.js";
import { fieldRow, fieldsOf, joined, row, typeOf } from "./docs-schema.js";
import { h, prose } from "./dom.js";

/** @typedef {import("./docs-schema.js").Schemas} Schemas */

const PLACES = { path: "In the path", query: "In the query", header: "Headers" };

/** @param {string} text */
export const codeBlock = (text) => h("pre", { class: "code", tabindex: 0 }, text);

/** @param {ApiRoute} route @param {Schemas} schemas */
export function routePanel(route, schemas) {
  const { path, method, operation } = route;
  const summary = h(
    "summary",
    {},
    h("b", { class: "method" }, method),
    h("code", {}, path),
    h("span", { class: "muted" }, ...prose(operation.summary ?? "")),
  );
  const panel = h("details", { class: "panel", id: operation.operationId }, summary);
  const draw = () => panel.append(...details(route, schemas).flatMap((child) => child || []));
  panel.addEventListener("toggle", draw, { once: true });
  return panel;
}

/** @param {string} heading @param {HTMLElement[]} rows */
const table = (heading, rows) => (rows.length ? [h("h3", {}, heading), h("dl", { class: "fields" }, ...rows)] : []);

/** @param {ApiRoute} route @param {Schemas} schemas @returns {Child[]} */
function details(route, schemas) {
  const { description, parameters = [], requestBody, responses } = route.operation;
  const replies = Object.entries(responses).map(([status, reply]) =>
    row(status === "default" ? "other" : status, contentOf(reply.content), reply.description),
  );
  const reply = Object.values(responses)[0]?.content?.["application/json"]?.schema;
  const canBeOpened = route.method === "GET" && !parameters.some(({ required }) => required);
  return [
    description && h("p", {}, ...prose(description)),
    h("p", {}, h("b", {}, "Login: "), loginFor(route.operation)),
    ...Object.entries(PLACES).flatMap(([place, heading]) =>
      table(
        heading,
        parameters
          .filter((it) => it.in === place)
          .map((it) => fieldRow(it.name, it.schema, it.required, it.description)),
      ),
    ),
    ...Object.entries(requestBody?.content ?? {}).flatMap(([mime, { schema = {} }], index) => [
      h("h3", {}, index ? "Or a body of " : "A body of ", h("code", {}, mime)),
      requestBody?.description && h("p", {}, ...prose(requestBody.description)),
      fieldsOf(schema, schemas),
    ]),
    ...table("Replies", replies),
    h("h3", {}, "Example"),
    codeBlock(curlFor(route, schemas)),
    reply && h("h3", {}, "The reply's shape"),
    reply && codeBlock(JSON.stringify(exampleOf(reply, schemas), null, 2)),
    canBeOpened && h("p", {}, h("a", { href: route.path, target: "_blank" }, `Try ${route.path}`)),
  ];
}

/** @param {Operation} operation */
function loginFor({ security = [], tags = [] }) {
  if (!security.length) return "none, even on a private site.";
  if (security.some((way) => !Object.keys(way).length)) return "needed only on a private site.";
  return tags.includes("admin") ? "an admin's." : "needed.";
}

/** @param {Content} [content] */
const contentOf = (content = {}) =>
  joined(
    Object.entries(content).map(([mime, { schema }]) => (schema?.$ref ? [...typeOf(schema), ` as ${mime}`] : [mime])),
    " or ",
  );
