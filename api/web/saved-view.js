// A user's own boards, and all that they saved.

import { call } from "./api.js";
import { boardForm, boardList } from "./board-list.js";
import { button, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { grid } from "./grid.js";
import { notice } from "./notice.js";
import { afterChange } from "./router.js";
import { searchWithin } from "./toolbar.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export function savedView({ setTitle }) {
  setTitle("Saved");
  /** @param {object} fields */
  const create = (fields) => call("POST", "boards", fields).then(() => afterChange());
  const add = button("New board", () => openDialog("Make a board", () => [boardForm("Create", create)]), "plus");
  const empty = () =>
    notice(
      "Nothing saved yet",
      h("p", {}, "Press Save on any post. It stays here even when old posts are cleared away."),
      h("a", { class: "button primary", href: "/" }, "Go to the feed"),
    );
  return h(
    "div",
    { "data-saves": true },
    h(
      "header",
      { class: "heading" },
      h("h1", {}, "Saved"),
      h("div", { class: "actions" }, add),
      searchWithin("Search what you saved", { saved: "true", nsfw: "show" }),
    ),
    boardList("boards", null),
    grid(new Walk("/api/v1/me/saved"), { empty, hasKeys: true }),
  );
}
