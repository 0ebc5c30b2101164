// Boards as tiles, and the fields that make or change one.

import { h } from "./dom.js";
import { checkbox, field, form } from "./form.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { pagedList } from "./paged-list.js";

/** @param {Board} board */
export const boardFacts = (board) => `${counted(board.postsCount, "post")}${board.private ? " · private" : ""}`;

/** @param {string | null} url */
export const cover = (url) => h("span", { class: "cover" }, url ? h("img", { src: url, alt: "" }) : icon("save"));

/** @param {string} path @param {Child} empty */
export function boardList(path, empty) {
  /** @param {Board} board */
  const tile = (board) =>
    h(
      "a",
      { href: `/b/${board.id}` },
      cover(board.coverUrl),
      h("b", { dir: "auto" }, board.name),
      h("span", { class: "muted" }, boardFacts(board)),
    );
  return pagedList(path, "boards", tile, empty);
}

/** @param {string} label @param {(fields: { name: string, private: boolean }) => Promise<unknown>} send @param {Board} [board] */
export const boardForm = (label, send, board) =>
  form(
    { label, blame: { 409: "name" }, send: (values) => send({ name: values.name, private: "private" in values }) },
    field(board ? "Name" : "New board", h("input", { name: "name", value: board?.name, required: true })),
    checkbox("Private: only you see it", "private", board?.private),
  );
