// The text that was read in a picture.

import { fill, h } from "./dom.js";

/** post.css shows fewer lines than these fill, so folding always hides something. */
const [LONG_LINES, LONG_CHARS] = [8, 700];

/** @param {Media} media */
export function pictureText({ text, contentType }) {
  if (!text) return null;
  const isLong = text.split("\n").length > LONG_LINES || text.length > LONG_CHARS;
  const body = h("p", { class: isLong && "folded", dir: "auto" }, text);
  const toggle = () => {
    const isFolded = body.classList.toggle("folded");
    more.ariaExpanded = String(!isFolded);
    fill(more, isFolded ? "Show all" : "Show less");
  };
  const more = h("button", { class: "button", type: "button", "aria-expanded": "false", click: toggle }, "Show all");
  const label = h("span", { "aria-live": "polite" }, "Copy");
  const click = async () => fill(label, (await copy(body)) ? "Copied" : "Selected");
  return h(
    "div",
    { class: "picture-text" },
    h(
      "div",
      {},
      h("h2", {}, contentType === "VIDEO" ? "Text in the video" : "Text in the picture"),
      h("button", { class: "button", type: "button", click }, label),
    ),
    body,
    isLong && more,
  );
}

/** If the browser refuses, the text is left selected. @param {HTMLElement} element */
async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    // Over plain HTTP there is no `navigator.clipboard`, but the older way works.
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}
