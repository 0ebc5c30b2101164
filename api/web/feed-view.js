// The feed, and the results of a search.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { grid } from "./grid.js";
import { newPosts } from "./new-posts.js";
import { imported } from "./notice.js";
import { isScoped, postsUrl, sortOf, wordsOf } from "./query.js";
import { toolbar } from "./toolbar.js";
import { Walk } from "./walk.js";

function searchNotice() {
  const element = h("div");
  import("./search-status.js").then((m) => element.append(m.searchNotice()));
  return element;
}

/** @param {import("./router.js").Visit} visit */
export function feedView({ query, setTitle, showsOnlyPosts }) {
  const words = wordsOf(query);
  const subject = words || query.get("tag") || query.get("author") || query.get("source");
  if (subject) setTitle(subject);
  if (!isScoped(query)) showsOnlyPosts();
  const walk = new Walk(postsUrl(query), { isRandom: sortOf(query) === "random", filters: query });
  /** @param {unknown} error Some searches would fail again as they are. */
  const refused = (error) =>
    error instanceof ApiError &&
    (error.parameter === "q" || (isScoped(query) && [401, 404].includes(error.status))) &&
    imported(import("./empty-feed.js"), (m) => m.refusedSearch(query, error));
  const empty = () => imported(import("./empty-feed.js"), (m) => m.emptyFeed(query));
  const end = words ? "There are no more matches." : "There are no more posts.";
  return h(
    "div",
    {},
    h("h1", { class: "unseen" }, subject || "The feed"),
    toolbar(query),
    words && searchNotice(),
    sortOf(query) === "new" && newPosts(walk, query),
    grid(walk, { empty, end, refused, hasKeys: true }),
  );
}
