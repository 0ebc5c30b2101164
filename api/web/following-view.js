// The posts of all that a user follows.

import { h } from "./dom.js";
import { followLabel } from "./follow.js";
import { grid } from "./grid.js";
import { notice } from "./notice.js";
import { pagedList } from "./paged-list.js";
import { filteredBy } from "./query.js";
import { profileAddress } from "./session.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export function followingView({ setTitle }) {
  setTitle("Following");
  /** @param {Follow} follow */
  const chip = (follow) => {
    const href = follow.type === "user" ? profileAddress(follow.name) : filteredBy(follow.type, follow.name);
    return h("a", { href }, followLabel(follow));
  };
  const empty = () =>
    notice(
      "Nothing to catch up on",
      h("p", {}, "Open a tag, a source or someone's profile, and press Follow. Their posts gather here."),
      h("a", { class: "button primary", href: "/?sort=hot" }, "Browse the hot feed"),
    );
  return h(
    "div",
    {},
    h("header", { class: "heading" }, h("h1", {}, "Following"), pagedList("me/following", "tags", chip, null)),
    grid(new Walk("/api/v1/me/feed"), { empty, end: "There are no more posts.", hasKeys: true }),
  );
}
