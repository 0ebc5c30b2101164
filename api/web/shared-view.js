// One post, for an outsider who was given its link.

import { ApiError, call } from "./api.js";
import { fill, h, outboundLink } from "./dom.js";
import { titleOf } from "./format.js";
import { gallery } from "./gallery.js";
import { failure, notice, spinner } from "./notice.js";
import { reload } from "./router.js";

/** @param {import("./router.js").Visit} visit */
export function sharedView({ path: [token], setTitle }) {
  setTitle("A shared post");
  const element = h("div", { class: "page shared" }, spinner());
  /** @param {Post} post */
  function draw(post) {
    setTitle(titleOf(post));
    fill(
      element,
      h("h1", { dir: "auto" }, titleOf(post)),
      gallery(post),
      post.description && h("p", { class: "description", dir: "auto" }, post.description),
      outboundLink(post.permalink, "button", (host) => [h("span", {}, `Open on ${host}`)]),
    );
  }
  /** @param {unknown} error */
  const refuse = (error) =>
    fill(
      element,
      error instanceof ApiError && [404, 410].includes(error.status)
        ? notice("This link no longer works", h("p", {}, "It was taken back, or the post was removed."))
        : failure("The post did not load", error, reload),
    );
  /** @type {Promise<Post>} */ (call("GET", `shares/${token}/post`)).then(draw, refuse);
  return element;
}
