// Controls that choose one of a few values.

import { h } from "./dom.js";

/**
 * @param {string} legend @param {string} name @param {string} chosen
 * @param {Record<string, [label: string, meaning: string]>} options By value.
 */
export const radios = (legend, name, chosen, options) =>
  h(
    "fieldset",
    { class: "radios" },
    h("legend", { class: "unseen" }, legend),
    ...Object.entries(options).map(([value, [label, meaning]]) =>
      h(
        "label",
        {},
        h("input", { type: "radio", name, value, checked: value === chosen }),
        h("b", {}, label),
        h("span", { class: "muted" }, meaning),
      ),
    ),
  );

/** @param {string} name @param {string} chosen @param {Record<string, string>} labels By value. */
export const select = (name, chosen, labels) =>
  h(
    "select",
    { name, class: "select" },
    ...Object.entries(labels).map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
