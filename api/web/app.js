// The routes, and the masthead that all views share.

import { fillSiteLinks } from "./account-menu.js";
import { address, here } from "./address.js";
import { part } from "./dom.js";
import { feedView } from "./feed-view.js";
import { icon } from "./icons.js";
import { onKeys } from "./keys.js";
import { postView } from "./post-view.js";
import { feedAddress, pictureAddress, withFilter, wordsOf } from "./query.js";
import { lazy, navigate, startRouter } from "./router.js";
import { isPrivate, needsLogin, viewer } from "./session.js";
import { siteRoutes } from "./site-routes.js";
import { receiveFiles } from "./stray-files.js";
import { completeTags } from "./tag-completion.js";

const words = /** @type {HTMLInputElement} */ (part("q"));
const showKeys = () => /** @type {HTMLDialogElement} */ (part("keys")).showModal();
const currentQuery = () => new URLSearchParams(location.search);

/** The search box's text as the words to keep, and the start of a tag. */
function splitTyped() {
  const [typed, searched] = [words.value, wordsOf(currentQuery())];
  const hash = typed.lastIndexOf("#");
  if (hash >= 0) return { q: typed.slice(0, hash).trim() || searched, prefix: typed.slice(hash + 1) };
  return { q: searched, prefix: typed.startsWith(`${searched} `) ? typed.slice(searched.length) : typed };
}

for (const slot of document.querySelectorAll("[data-icon]"))
  slot.replaceWith(icon(slot.getAttribute("data-icon") ?? ""));

part("search").addEventListener("submit", (event) => {
  event.preventDefault();
  words.blur();
  const [query, q] = [currentQuery(), words.value.trim()];
  // A search starts with the best matches, whatever order the feed was in.
  navigate(feedAddress(query, wordsOf(query) || !q ? { q } : { q, sort: "" }));
});
if (viewer || !isPrivate) {
  completeTags(words, {
    prefix: () => splitTyped().prefix,
    pick: (tag) => {
      const query = currentQuery();
      query.set("q", splitTyped().q);
      words.blur();
      navigate(withFilter(query, "tag", tag));
    },
  });
  receiveFiles();
}
fillSiteLinks(part("site"));
part("show-keys").addEventListener("click", showKeys);
onKeys({ "/": () => words.select(), "?": showKeys });

addEventListener("navigated", () => {
  words.value = currentQuery().get("q") ?? "";
  part("by-picture").setAttribute("href", address(pictureAddress(currentQuery())));
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.getAttribute("href") === address(here()) ? "page" : null;
  }
});

const pictureView = lazy(() => import("./picture-view.js").then((m) => m.pictureView));
const profileView = lazy(() => import("./profile-view.js").then((m) => m.profileView));
const boardView = lazy(() => import("./board-view.js").then((m) => m.boardView));
const uploadView = lazy(() => import("./upload-view.js").then((m) => m.uploadView));
const savedView = lazy(() => import("./saved-view.js").then((m) => m.savedView));
const followingView = lazy(() => import("./following-view.js").then((m) => m.followingView));
const forYouView = lazy(() => import("./for-you-view.js").then((m) => m.forYouView));

// The server has to answer each of these with the shell: see routes/pages.rs.
startRouter([
  // These come first, since on a private site they end in a route that shows visitors the login.
  ...siteRoutes,
  [/^\/$/, feedView],
  [/^\/p\/([^/]+)\/?$/, postView],
  [/^\/picture\/?$/, pictureView],
  [/^\/u\/([^/]+)\/?$/, profileView],
  [/^\/b\/([^/]+)\/?$/, boardView],
  [/^\/upload\/?$/, needsLogin("upload a pin", uploadView)],
  [/^\/saved\/?$/, needsLogin("see what you saved", savedView)],
  [/^\/following\/?$/, needsLogin("follow people, sources and tags", followingView)],
  [/^\/for-you\/?$/, needsLogin("get recommendations", forYouView)],
]);

// On a slow line, the first posts come before these.
setTimeout(() => Promise.allSettled([import("./install.js"), viewer && import("./save-dialog.js")]), 3000);
