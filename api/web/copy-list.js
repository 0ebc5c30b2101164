// Where else a post was seen, with each copy's own file.

import { withOwnFiles } from "./best-copy.js";
import { button } from "./button.js";
import { fill, h } from "./dom.js";
import { counted, fileFacts, moment } from "./format.js";
import { thumb } from "./post-row.js";
import { Walk } from "./walk.js";

/** @param {Post} post */
export function sightings(post) {
  const shownId = post.bestCopy?.id ?? post.id;
  /** @param {Post} copy @param {Child} name */
  const row = (copy, name) =>
    h(
      "div",
      { class: "sighting" },
      thumb(withOwnFiles(copy)),
      name,
      h(
        "p",
        {},
        h("a", { href: copy.media[0].url, target: "_blank", title: "Open this copy's file" }, fileFacts(copy.media[0])),
        copy.media.length > 1 && h("span", {}, counted(copy.media.length, "file")),
        copy.id === shownId && h("span", { class: "shown" }, "shown here"),
      ),
    );
  /** @param {Post} other */
  const link = (other) =>
    h(
      "a",
      { href: `/p/${other.id}` },
      h("b", {}, originOf(other)),
      other.id === post.repostOf && h("span", { class: "first" }, "collected first"),
      moment(other.publishTime),
    );
  const { list, footer, started } = otherCopies(post, (other) => row(other, link(other)));
  const section = h("section", { class: "sightings" }, h("h2", {}, "Also seen on"), list, footer);
  // Shown sooner, it would be pushed away from under a finger.
  started.then(() => section.append(row(post, h("b", {}, "This post's own file"))));
  return section;
}

/** @param {Post} post */
export const originOf = (post) => (post.userId ? `A pin by ${post.author}` : post.sourceId);

/** The rest of the group, a page at a time. @param {Post} post @param {(copy: Post) => Child} row */
export function otherCopies(post, row) {
  const [list, footer] = [h("ul", { class: "items" }), h("div", { class: "more-copies" })];
  const walk = new Walk(`/feed/${post.id}/reposts`);
  async function read() {
    fill(footer);
    try {
      const known = walk.posts.length;
      await walk.more();
      list.append(...walk.posts.slice(known).map((copy) => h("li", {}, row(copy))));
      fill(footer, !walk.isDone && button("Show more", read));
    } catch (error) {
      fill(footer, h("p", { class: "error" }, /** @type {Error} */ (error).message), button("Try again", read));
    }
  }
  read();
  return { list, footer, started: walk.started };
}
