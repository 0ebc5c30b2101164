// The "3 new posts" button. New posts wait behind it, so the grid never moves under the reader.

import { address } from "./address.js";
import { getPage } from "./api.js";
import { fill, h, whileShown } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { withFilters } from "./query.js";
import { reload } from "./router.js";
import { PAGE_SIZE } from "./walk.js";

const MOST_COUNTED = 99;
/** Sites list a post some time after its date, so one this much older than the newest still counts as new. */
const LATE_SECONDS = 3600;

/** @param {import("./walk.js").Walk} walk Newest first. @param {URLSearchParams} query */
export function newPosts(walk, query) {
  const button = h("button", { class: "button primary", type: "button", hidden: true, click: reload });
  /** @type {Set<string>} */
  const fresh = new Set();
  /** @type {EventSource | undefined} */
  let stream;

  /** @param {Post} post */
  function note(post) {
    const [newest] = walk.posts;
    if (!button.isConnected || walk.has(post.id) || fresh.size > MOST_COUNTED) return;
    if (!newest) return walk.isDone && reload();
    // History that is being filled in arrives too, but would not show on the first page.
    const isOnFirstPage = post.publishTime >= (walk.posts[PAGE_SIZE - 1]?.publishTime ?? 0);
    if (!isOnFirstPage && post.publishTime < newest.publishTime - LATE_SECONDS) return;
    fresh.add(post.id);
    const label = fresh.size > MOST_COUNTED ? `${MOST_COUNTED}+ new posts` : counted(fresh.size, "new post");
    fill(button, icon("up"), label);
    button.hidden = false;
  }

  /** What arrived while no stream was open. */
  async function catchUp() {
    const url = new URL(withFilters("/feed", query), location.href);
    url.searchParams.set("count", "20");
    const page = await getPage(url.pathname + url.search).catch(() => null);
    page?.items.forEach(note);
  }

  /** A browser has six connections to a host, so hidden tabs give theirs up. */
  function listen() {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(address(withFilters("/stream", query)));
    stream.addEventListener("open", catchUp);
    stream.addEventListener("message", (event) => note(JSON.parse(event.data)));
  }

  const listeners = whileShown(async (signal) => {
    await walk.started;
    if (signal.aborted) return;
    listen();
    document.addEventListener("visibilitychange", listen, { signal });
    signal.addEventListener("abort", () => stream?.close());
  });
  return h("div", { class: "new-posts" }, button, listeners);
}
