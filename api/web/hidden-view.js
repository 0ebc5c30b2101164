// The posts that admins have hidden.

import { adminPage } from "./admin-page.js";
import { h } from "./dom.js";
import { grid } from "./grid.js";
import { notice } from "./notice.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export function hiddenView({ setTitle }) {
  setTitle("Hidden posts");
  const empty = () => notice("Nothing is hidden", h("p", {}, "Press Hide on a post, or Select in any grid."));
  return adminPage(
    "Hidden",
    h("p", { class: "lead" }, "Only admins see these posts. Open one, or select several, to bring them back."),
    h("div", { class: "hidden-posts" }, grid(new Walk("/api/v1/hidden"), { empty, hasKeys: true })),
  );
}
