// A post in a plain list.

import { shownMedia } from "./best-copy.js";
import { h } from "./dom.js";
import { titleOf, warningOf } from "./format.js";

/** @param {Post} post @param {number} [index] Which of its files. */
export function thumb(post, index = 0) {
  const { thumbnailUrl, url, contentType } = shownMedia(post)[index];
  const src = thumbnailUrl ?? (contentType === "IMAGE" && url);
  const picture = src && h("img", { loading: "lazy", src, alt: "" });
  return h("span", { class: warningOf(post) ? "thumb veiled" : "thumb" }, picture);
}

/** @param {Post} post @param {...Child} facts */
export const postRow = (post, ...facts) =>
  h(
    "div",
    { class: "post-row" },
    thumb(post),
    h("a", { class: "target", href: `/p/${post.id}`, dir: "auto" }, titleOf(post)),
    h("p", { class: "muted" }, ...facts),
  );
