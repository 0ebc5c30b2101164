// Recommendations, under the interests that they come from.

import { getItems } from "./api.js";
import { fill, h } from "./dom.js";
import { grid } from "./grid.js";
import { notice } from "./notice.js";
import { filteredBy } from "./query.js";
import { Walk } from "./walk.js";

const MOST_INTERESTS = 8;

/** @param {import("./router.js").Visit} visit */
export function forYouView({ setTitle }) {
  setTitle("For you");
  const interests = h("p", { class: "tags" });
  /** @param {Interest} interest */
  const chip = ({ tag, weight }) => h("a", { href: filteredBy("tag", tag) }, `#${tag} ${Math.round(weight * 100)}%`);
  const advice = "This is the hot feed for now. Save a few posts, and it finds more like them.";
  /** @type {Promise<Page<Interest>>} */ (getItems("me/interests", MOST_INTERESTS)).then(
    ({ items }) => fill(interests, ...items.map(chip), !items.length && advice),
    // If the server is away, the grid says so.
    () => {},
  );
  const empty = () =>
    notice(
      "Nothing new for you yet",
      h("p", {}, "Picks come from what you save. Save posts on other subjects, or come back later."),
      h("a", { class: "button primary", href: "/" }, "Go to the feed"),
    );
  return h(
    "div",
    {},
    h("header", { class: "heading" }, h("h1", {}, "For you"), interests),
    grid(new Walk("/api/v1/me/recommendations"), { empty, end: "Save more posts to get more picks.", hasKeys: true }),
  );
}
