// One board's posts.

import { call } from "./api.js";
import { boardFacts, boardForm } from "./board-list.js";
import { button, dangerButton, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { grid } from "./grid.js";
import { loaded, notice } from "./notice.js";
import { showsNsfw } from "./query.js";
import { afterChange } from "./router.js";
import { profileAddress, viewer } from "./session.js";
import { nsfwSwitch, searchWithin } from "./toolbar.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export const boardView = ({ path: [id], query, setTitle }) =>
  loaded("board", call("GET", `boards/${id}`), (/** @type {Board} */ board) => {
    setTitle(board.name);
    const isMine = board.username === viewer?.username;
    const owner = h("a", { href: profileAddress(board.username) }, board.username);
    // Its owner chose every post on it.
    const nsfw = isMine || showsNsfw(query) ? "show" : "hide";
    const isWanted = (/** @type {Post} */ post) => nsfw === "show" || !post.nsfw;
    const walk = new Walk(`/api/v1/boards/${id}/posts`, { isWanted });
    const empty = () =>
      nsfw === "hide" && board.postsCount
        ? notice("The posts on this board are marked NSFW", h("p", {}, "Switch NSFW on to see them, blurred."))
        : notice("This board is empty", isMine && h("p", {}, "Press Save on any post to put it here."));
    return [
      h(
        "header",
        { class: "heading", "data-saves": isMine },
        h("h1", { dir: "auto" }, board.name),
        h("p", { class: "byline" }, owner, boardFacts(board)),
        isMine ? ownerActions(board) : h("div", { class: "actions" }, nsfwSwitch(query)),
        board.postsCount > 0 && searchWithin("Search this board", { board: board.id, nsfw }),
      ),
      grid(walk, { empty, hasKeys: true }),
    ];
  });

/** @param {Board} board */
function ownerActions(board) {
  const path = `boards/${board.id}`;
  /** @param {object} fields */
  const change = (fields) => call("PATCH", path, fields).then(() => afterChange());
  return h(
    "div",
    { class: "actions" },
    button("Edit", () => openDialog("Edit the board", () => [boardForm("Save changes", change, board)])),
    dangerButton("Delete", "Delete this board?", "Its posts stay saved.", () =>
      call("DELETE", path).then(() => afterChange("/saved")),
    ),
  );
}
