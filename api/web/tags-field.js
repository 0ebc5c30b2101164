// A field for tags, typed with commas or as hashtags.

import { h } from "./dom.js";
import { field } from "./form.js";
import { completeTags } from "./tag-completion.js";

const SEPARATOR = /,|(?:^|\s)#/;

/** @param {string} text */
export const parseTags = (text) => text.split(SEPARATOR).flatMap((tag) => tag.trim().replace(/^#/, "") || []);

/** @param {string} label @param {string} name @param {string[]} [tags] */
export function tagsField(label, name, tags = []) {
  const input = h("input", { name, value: tags.join(", "), autocapitalize: "none" });
  const element = field(label, input, "With commas between them, or as #cats #funny.");
  const last = () => input.value.split(SEPARATOR).at(-1) ?? "";
  completeTags(input, {
    prefix: () => last().replace(/^#/, ""),
    pick: (tag) => {
      const before = parseTags(input.value.slice(0, input.value.length - last().length));
      input.value = [...before, tag, ""].join(", ");
    },
  });
  return element;
}
