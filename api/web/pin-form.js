// What a user writes about a pin.

import { h } from "./dom.js";
import { checkbox, field } from "./form.js";
import { tagsField } from "./tags-field.js";

/** @param {Post} [pin] */
export const pinFields = (pin) => [
  field("Title", h("input", { name: "title", value: pin?.title, dir: "auto", autocomplete: "off" })),
  field("Description", h("textarea", { name: "description", rows: 3, dir: "auto" }, pin?.description)),
  field("Link", h("input", { name: "link", value: pin?.link, inputmode: "url", placeholder: "https://" })),
  tagsField("Tags", "tags", pin?.tags),
  checkbox("Not safe for work", "nsfw", pin?.nsfw),
];
