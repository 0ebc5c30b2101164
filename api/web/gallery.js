// A post's files at full size, one under the other.

import { shownMedia } from "./best-copy.js";
import { h } from "./dom.js";
import { clipped, fileFacts, titleOf, warningOf } from "./format.js";
import { icon } from "./icons.js";
import { pictureText } from "./picture-text.js";

/** A screen reader cannot pause in an alt text, and the whole text is on the page. */
const ALT_CHARS = 250;

/** @param {Post} post */
export function gallery(post) {
  const files = shownMedia(post);
  // The text of a single file is among the details, where there is room beside it.
  const figures = files.map((media, index) =>
    h("div", {}, figure(post, index), files.length > 1 && pictureText(media)),
  );
  return veiled(post, ...figures);
}

/** Blurs the figures of an NSFW post or a spoiler, until the reader asks for them. @param {Post} post @param {...Child} figures */
export function veiled(post, ...figures) {
  const warning = warningOf(post);
  const files = h(
    "div",
    { class: warning ? "files veiled" : "files", inert: Boolean(warning), tabindex: -1 },
    ...figures,
  );
  const reveal = () => {
    files.classList.remove("veiled");
    files.inert = false;
    files.focus({ preventScroll: true });
    veil.remove();
  };
  const button = h("button", { class: "button", type: "button", click: reveal }, icon("hidden"), `${warning}: show it`);
  const veil = h("div", { class: "veil" }, button);
  return h("div", { class: "gallery" }, files, warning && veil);
}

/** @param {Post} post @param {number} index */
function figure(post, index) {
  const files = shownMedia(post);
  const media = files[index];
  const { url: src, width, height, thumbnailUrl } = media;
  const label = media.alt ?? (clipped(media.text ?? "", ALT_CHARS) || titleOf(post));
  const file =
    media.contentType === "VIDEO"
      ? h("video", {
          src,
          poster: thumbnailUrl,
          controls: true,
          loop: true,
          playsinline: true,
          preload: "metadata",
          "aria-label": label,
        })
      : h("img", { loading: index ? "lazy" : "eager", src, alt: label });
  if (width && height) {
    file.classList.add("sized");
    file.style.setProperty("--width", `${width}px`);
    file.style.setProperty("--ratio", String(width / height));
    // A long strip is for scrolling: fitted to the window, it could not be read.
    file.classList.toggle("strip", height > 2 * width && media.contentType !== "VIDEO");
  }
  if (thumbnailUrl && file instanceof HTMLImageElement) {
    // The grid has put the thumbnail in the cache, so it shows at once. From a link, the colour marks its place.
    file.style.backgroundImage = `url(${JSON.stringify(thumbnailUrl)})`;
    file.style.backgroundColor = "var(--line)";
    file.addEventListener("load", () => file.style.removeProperty("background"));
  }
  const caption = h(
    "figcaption",
    {},
    files.length > 1 && h("b", {}, `${index + 1} of ${files.length}`),
    h("a", { href: src, target: "_blank", title: "Open the original file" }, fileFacts(media)),
  );
  return h("figure", {}, file instanceof HTMLImageElement ? enlargeable(file) : file, caption);
}

/** @param {HTMLImageElement} image */
function enlargeable(image) {
  const element = h("button", { class: "enlarge", type: "button", title: "Enlarge" }, image);
  element.addEventListener("click", (event) => import("./enlarge.js").then((m) => m.enlarge(image, event)));
  return element;
}
