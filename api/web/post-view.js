// One post, with the way to its neighbours.

import { getPost } from "./api.js";
import { shownMedia } from "./best-copy.js";
import { fill, h, whileShown } from "./dom.js";
import { titleOf } from "./format.js";
import { gallery } from "./gallery.js";
import { icon } from "./icons.js";
import { onKeys } from "./keys.js";
import { loaded } from "./notice.js";
import { postDetails } from "./post-details.js";
import { showsNsfw } from "./query.js";
import { relatedPosts, similarPath } from "./related.js";
import { goBack, navigate } from "./router.js";
import { Walk } from "./walk.js";

const PRELOAD_BYTES = 2e6;

/** @param {import("./router.js").Visit} visit */
export function postView({ path: [id], walk, setTitle, showsOnlyPosts }) {
  showsOnlyPosts();
  const filters = walk?.filters ?? new URLSearchParams();
  /** @param {Post} post */
  const draw = (post) => {
    setTitle(titleOf(post));
    return [
      // From a shared link, "next" goes on through the feed from this post.
      stepper(post, walk ?? new Walk(`/feed?after=${post.id}`, { known: [post] })),
      h("article", { class: "post" }, gallery(post), postDetails(post, filters)),
      relatedPosts(similarPath(post, post.nsfw || showsNsfw(filters)), filters),
    ];
  };
  const known = !walk?.isOutdated() && walk?.posts.find((post) => post.id === id);
  return known ? h("div", {}, ...draw(known)) : loaded("post", getPost(id), draw);
}

/** Steps replace the history entry, so one Back leads to the grid. @param {Post} post @param {Walk} walk */
function stepper(post, walk) {
  const index = walk.posts.findIndex(({ id }) => id === post.id);
  // Fetched now, the next picture is there when it is asked for.
  const coming = walk.posts[index + 1] && shownMedia(walk.posts[index + 1])[0];
  if (coming?.contentType === "IMAGE" && coming.bytes < PRELOAD_BYTES)
    h("img", { fetchpriority: "low", src: coming.url });
  const status = h("span", { role: "status" });
  /** @param {number} to */
  const go = async (to) => {
    try {
      while (to >= walk.posts.length && !walk.isDone && status.isConnected) await walk.more();
    } catch (error) {
      return fill(status, /** @type {Error} */ (error).message);
    }
    if (!walk.posts[to]) fill(status, to < 0 ? "This is the first post." : "This is the last post.");
    else if (status.isConnected) navigate(`/p/${walk.posts[to].id}`, { replace: true, walk });
  };
  const [previous, next] = [() => go(index - 1), () => go(index + 1)];
  const button = { class: "button", type: "button" };
  return h(
    "nav",
    { class: "stepper", "aria-label": "Posts" },
    h("button", { ...button, click: goBack }, icon("back"), "Back"),
    status,
    h("button", { ...button, id: "previous", click: previous, disabled: index === 0 }, icon("left"), "Previous"),
    h("button", { ...button, id: "next", click: next }, "Next", icon("right")),
    whileShown((signal) =>
      onKeys({ j: next, ArrowRight: next, k: previous, ArrowLeft: previous, Escape: goBack }, signal),
    ),
  );
}
