// The posts that outsiders were given a link to: one's own, or for an admin everyone's.

import { call, getPost } from "./api.js";
import { dangerButton } from "./dialog.js";
import { fill, h } from "./dom.js";
import { moment } from "./format.js";
import { pagedList } from "./paged-list.js";
import { postRow } from "./post-row.js";

/** @param {string} empty */
export function shareList(empty) {
  const list = h("div");
  /** @type {() => void} */
  const refresh = () => fill(list, pagedList("shares", "rows", row, empty));
  /** @param {Share} share */
  function row({ token, postId, username, createdAt }) {
    const facts = () => [`Shared by ${username} `, moment(createdAt)];
    const about = h("div", { class: "muted" }, ...facts());
    getPost(postId).then(
      (post) => fill(about, postRow(post, ...facts())),
      () => about.append(". The post cannot be shown."),
    );
    const takeBack = dangerButton("Take back", "Take this link back?", "It stops working at once.", () =>
      call("DELETE", `shares/${token}`).then(refresh),
    );
    return h("div", { class: "row share" }, about, takeBack);
  }
  refresh();
  return list;
}
