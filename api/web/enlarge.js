// A picture over the whole window, to be scrolled.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * @param {HTMLImageElement} image As the page shows it.
 * @param {MouseEvent} click What was under it comes to the middle.
 * @param {Media} [full] The file to show, if the image is its thumbnail.
 */
export function enlarge(image, click, full) {
  const shown = image.getBoundingClientRect();
  const width = Math.min(Math.max(full?.width ?? image.naturalWidth, 1.5 * shown.width), 3 * shown.width);
  const height = width * (full?.width && full.height ? full.height / full.width : shown.height / shown.width);
  const close = () => dialog.close();
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "enlarged", "aria-label": "The picture, enlarged", click: close, close: () => dialog.remove() },
    h("button", { class: "round", type: "button", "aria-label": "Close" }, icon("close")),
    h("img", { src: full?.url ?? image.src, alt: image.alt, width: Math.round(width), height: Math.round(height) }),
  );
  addEventListener("navigated", close, { once: true });
  document.body.append(dialog);
  dialog.showModal();
  // A key press has no place, and starts at the top.
  if (!click.detail) return;
  const scale = width / shown.width;
  dialog.scrollTo((click.x - shown.x) * scale - innerWidth / 2, (click.y - shown.y) * scale - innerHeight / 2);
}
