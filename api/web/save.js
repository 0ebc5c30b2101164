// Which posts the user has saved, and the button that shows it.

import { call } from "./api.js";
import { fill, h, whileShown } from "./dom.js";
import { titleOf } from "./format.js";
import { icon } from "./icons.js";
import { navigate } from "./router.js";
import { loginAddress, viewer } from "./session.js";

const MOST_ASKED = 100;

/** By post id. Null while the server is being asked. @type {Map<string, boolean | null>} */
const saved = new Map();
/** Of the posts that were saved or unsaved here, since lists hold them with their old count. @type {Map<string, number>} */
const counts = new Map();

/** Calls `draw` whenever it is shown or a save changes. @param {() => void} draw */
export const onSaves = (draw) =>
  whileShown((signal) => {
    draw();
    addEventListener("saves-changed", draw, { signal });
  });

/** @param {Post} post */
export const savesCountOf = (post) => counts.get(post.id) ?? post.savesCount;

/** @param {Post} post @param {boolean} isSaved @param {boolean} wasSaved */
export function noteSave(post, isSaved, wasSaved) {
  saved.set(post.id, isSaved);
  counts.set(post.id, savesCountOf(post) + Number(isSaved) - Number(wasSaved));
  dispatchEvent(new Event("saves-changed"));
}

/** Asks about those that it has not met yet. @param {Post[]} posts */
export async function lookUpSaves(posts) {
  const ids = posts.flatMap(({ id }) => (saved.has(id) ? [] : id)).slice(0, MOST_ASKED);
  if (!viewer || !ids.length) return;
  for (const id of ids) saved.set(id, null);
  const asking = call("GET", `me/saves?${new URLSearchParams(ids.map((id) => ["post", id]))}`);
  const page = await /** @type {Promise<Page<{ postId: string }>>} */ (asking).catch(() => null);
  const found = new Set(page?.items.map(({ postId }) => postId));
  // What the user did meanwhile is newer than the answer.
  for (const id of ids.filter((id) => saved.get(id) === null)) {
    if (page) saved.set(id, found.has(id));
    else saved.delete(id);
  }
  dispatchEvent(new Event("saves-changed"));
}

/** @param {Post} post */
export function saveButton(post) {
  const label = h("span");
  const open = () =>
    import("./save-dialog.js").then(
      (m) => m.openSaveDialog(post),
      () => alert("That did not load. Check your connection, and reload the page."),
    );
  const click = () => (viewer ? open() : navigate(loginAddress()));
  const draw = () => {
    const isSaved = saved.get(post.id);
    element.className = isSaved ? "button save chosen" : "button save primary";
    fill(label, isSaved ? "Saved" : "Save");
    element.ariaLabel = `${label.textContent}: ${titleOf(post)}`;
  };
  const element = h("button", { type: "button", click }, icon("save"), label, onSaves(draw));
  lookUpSaves([post]);
  return element;
}
