// What is known about a post, and where else it was seen.

import { hasCopies, shownMedia } from "./best-copy.js";
import { sightings } from "./copy-list.js";
import { fill, h } from "./dom.js";
import { counted, moment, titleOf } from "./format.js";
import { icon } from "./icons.js";
import { pictureText } from "./picture-text.js";
import { postActions } from "./post-actions.js";
import { withFilter } from "./query.js";
import { onSaves, savesCountOf } from "./save.js";
import { profileAddress } from "./session.js";

/** @param {Post} post @param {URLSearchParams} filters Those of the feed that the reader came from. */
export function postDetails(post, filters) {
  const byline = h(
    "p",
    { class: "byline" },
    ...post.sourceIds.map((id) => h("a", { href: withFilter(filters, "source", id) }, id)),
    post.author &&
      h(
        "a",
        { href: post.userId ? profileAddress(post.author) : withFilter(filters, "author", post.author) },
        post.author,
      ),
    moment(post.publishTime),
  );
  const counts = h("p", { class: "counts" });
  const drawCounts = () =>
    fill(
      counts,
      post.rating !== 0 && h("span", {}, icon("up"), counted(post.rating, "point")),
      post.commentsCount > 0 && h("span", {}, icon("comment"), counted(post.commentsCount, "comment")),
      savesCountOf(post) > 0 && h("span", {}, icon("save"), counted(savesCountOf(post), "save")),
    );
  const files = shownMedia(post);
  const tags = post.tags.map((tag) => h("a", { href: withFilter(filters, "tag", tag) }, `#${tag}`));
  return h(
    "div",
    { class: "details" },
    byline,
    h("h1", { dir: "auto" }, titleOf(post)),
    post.description && h("p", { class: "description", dir: "auto" }, post.description),
    counts,
    onSaves(drawCounts),
    h("p", { class: "tags" }, ...tags),
    post.reason && h("p", { class: "muted" }, `${post.reason}.`),
    ...postActions(post),
    files.length === 1 && pictureText(files[0]),
    hasCopies(post) && sightings(post),
  );
}
