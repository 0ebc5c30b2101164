// The posts that resemble a post, under a heading for each way in which they do.

import { fill, h } from "./dom.js";
import { grid, offerSelection } from "./grid.js";
import { failure, spinner } from "./notice.js";
import { Walk } from "./walk.js";

/** By `relation`, the closest first. */
const HEADINGS = {
  copy: "The same picture",
  retelling: "The same joke, retold",
  template: "The same template, with other captions",
  alike: "More like this",
};

/** @param {Post} post @param {boolean} withNsfw */
export const similarPath = (post, withNsfw) => `/feed/${post.id}/similar${withNsfw ? "?nsfw=show" : ""}`;

/** @param {string} path @param {URLSearchParams} filters */
export function relatedPosts(path, filters) {
  const [all, groups] = [new Walk(path, { filters }), h("div")];
  /** @param {string} heading @param {Child} content */
  const group = (heading, content) => h("section", {}, h("h2", {}, heading), content);

  /** @param {[relation: string, heading: string]} kind */
  function groupFor([relation, heading]) {
    // Under a heading, a card needs no badge for its relation.
    const known = all.posts.filter((post) => post.relation === relation).map(({ relation: _, ...post }) => post);
    const walk = Object.assign(new Walk(path, { known, filters }), { isDone: true });
    return known.length > 0 && group(heading, grid(walk, { empty: () => null, isSelectable: false }));
  }

  async function read() {
    fill(groups, group(HEADINGS.alike, spinner()));
    try {
      await all.more();
    } catch (error) {
      return fill(groups, failure("Similar posts did not load", error, read));
    }
    if (!all.posts.length)
      return fill(
        groups,
        group(HEADINGS.alike, h("p", { class: "muted" }, "Nothing else in the collection is like this.")),
      );
    fill(groups, ...Object.entries(HEADINGS).map(groupFor));
    offerSelection(groups);
  }
  read();
  return h("div", { class: "more-like-this" }, groups);
}
