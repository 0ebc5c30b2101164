// Files: chosen, dropped anywhere on the page, or pasted.

import { h, whileShown } from "./dom.js";
import { icon } from "./icons.js";

/** @param {string} prompt @param {{ accept: string, multiple?: boolean }} kinds @param {(files: File[]) => void} take */
export function fileDrop(prompt, kinds, take) {
  const input = h("input", { class: "unseen", type: "file", name: "file", ...kinds });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    // So that the same file can be chosen again.
    input.value = "";
    if (files.length) take(files);
  });
  /** From stray-files.js. @param {Event} event */
  const receive = (event) => {
    event.preventDefault();
    take(/** @type {CustomEvent<File[]>} */ (event).detail);
  };
  const listener = whileShown((signal) => addEventListener("files", receive, { signal }));
  const otherwise = `or drop or paste ${kinds.multiple ? "them" : "one"} here`;
  return h("label", { class: "drop" }, icon("picture"), h("b", {}, prompt), otherwise, input, listener);
}
