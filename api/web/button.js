// The plain button.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @param {string} label @param {() => unknown} click @param {string} [iconName] */
export const button = (label, click, iconName) =>
  h("button", { class: "button", type: "button", click }, iconName && icon(iconName), label);
