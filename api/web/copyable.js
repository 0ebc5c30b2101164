// A value to be copied, such as a link or a key.

import { fill, h } from "./dom.js";

/** @param {string} label @param {string} value */
export function copyable(label, value) {
  const input = h("input", { readonly: true, value, "aria-label": label });
  input.addEventListener("focus", () => input.select());
  const text = h("span", { "aria-live": "polite" }, "Copy");
  const click = async () => fill(text, (await copy(input)) ? "Copied" : "Selected");
  return h("div", { class: "copyable" }, input, h("button", { class: "button primary", type: "button", click }, text));
}

/** If the browser refuses, the value is left selected. @param {HTMLInputElement} input */
async function copy(input) {
  try {
    await navigator.clipboard.writeText(input.value);
    return true;
  } catch {
    // Over plain HTTP there is no `navigator.clipboard`, but the older way works.
    input.focus();
    return document.execCommand("copy");
  }
}

/** A link that is meant for someone else's device. @param {string} label @param {string} url */
export function sendable(label, url) {
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
  const advice = "This address works only on this computer. Set PUBLIC_URL to the one that others use.";
  return h("div", {}, copyable(label, url), isLocal && h("p", { class: "hint" }, advice));
}
