// The API's reference, from /openapi.json.

import { getOpenApi } from "./api.js";
import { curlFor, root } from "./docs-example.js";
import { codeBlock, routePanel } from "./docs-route.js";
import { fieldsOf, typeOf } from "./docs-schema.js";
import { fill, h, prose } from "./dom.js";
import { failure, spinner } from "./notice.js";
import { reload } from "./router.js";
import { isPrivate } from "./session.js";

const RULES = [
  "JSON is in camelCase, and times are Unix seconds.",
  "A list gives `items` and `nextAfter`. Send that as `after` for the next page, until it is null. A short or empty page is not the end.",
  "A refusal is `application/problem+json`: `detail` says what is wrong, and `parameter` names the field at fault. After a 429, wait the seconds in `Retry-After`.",
];

/** @param {import("./router.js").Visit} visit */
export function docsView({ setTitle }) {
  setTitle("API reference");
  const content = h("div", {}, spinner());
  getOpenApi().then(
    (api) => {
      fill(content, ...reference(api));
      const target = location.hash && document.getElementById(location.hash.slice(1));
      if (target instanceof HTMLDetailsElement) target.open = true;
      if (target) target.scrollIntoView();
    },
    (error) => fill(content, failure("The reference did not load", error, reload)),
  );
  return h("div", { class: "page docs" }, h("h1", {}, "API reference"), content);
}

/** @param {ApiRoute} route */
const tagOf = ({ operation }) => operation.tags?.[0] ?? "other";

/** @param {OpenApi} api */
function reference(api) {
  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), operation })),
  );
  const tags = [...new Set(routes.map(tagOf))].sort();
  const document = h("a", { href: "/openapi.json" }, "OpenAPI document");
  const { schemas } = api.components;
  const login = routes.find(({ operation }) => operation.operationId === "log_in");
  return [
    h("p", { class: "lead" }, api.info.description, " Programs can read the ", document, "."),
    h(
      "nav",
      { class: "actions", "aria-label": "Contents" },
      ...[...tags, "schemas"].map((tag) => h("a", { class: "button", href: `#${tag}` }, tag)),
    ),
    h("h2", {}, "Basics"),
    basics(login ? curlFor(login, schemas) : ""),
    ...tags.flatMap((tag) => [
      h("h2", { id: tag }, tag),
      ...routes.filter((route) => tagOf(route) === tag).map((route) => routePanel(route, schemas)),
    ]),
    h("h2", { id: "schemas" }, "schemas"),
    ...Object.entries(schemas).map(([name, schema]) =>
      h(
        "section",
        { class: "panel", id: `schema-${name}`, tabindex: -1 },
        h("h3", {}, name),
        schema.description && h("p", {}, ...prose(schema.description)),
        fieldsOf(schema, schemas) ?? h("p", { class: "muted" }, ...typeOf(schema)),
      ),
    ),
  ];
}

/** @param {string} loginExample */
function basics(loginExample) {
  const who = isPrivate ? "This site is private, so nearly every route needs a login." : "Reading needs no login.";
  const sending =
    "Send a key as `Authorization: Bearer KEY`, or as `X-API-Key: KEY` where a proxy has a login of its own. The examples read it from `$KEY`. A read-only key can change nothing, and is the only kind that works as `/feed.rss?key=KEY`.";
  return h(
    "section",
    { class: "panel", id: "basics" },
    h("p", {}, "Every path starts at ", h("code", {}, root()), "."),
    ...RULES.map((rule) => h("p", {}, ...prose(rule))),
    h("h3", {}, "Logging in"),
    h("p", {}, `${who} Make a key in `, h("a", { href: "/settings" }, "Settings"), ". ", ...prose(sending)),
    h("p", {}, ...prose("A password gives a `token` that works like a key, until a day after its last use:")),
    codeBlock(loginExample),
  );
}
