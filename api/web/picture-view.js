// Search by picture.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { fileDrop } from "./file-drop.js";
import { grid } from "./grid.js";
import { notice } from "./notice.js";
import { showsNsfw } from "./query.js";
import { navigate } from "./router.js";
import { nsfwSwitch } from "./toolbar.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export function pictureView({ query, files, setTitle, showsOnlyPosts }) {
  setTitle("Search by picture");
  showsOnlyPosts();
  /** @param {File[]} chosen */
  const search = (chosen) => navigate(location.href, { files: chosen });
  const top = h(
    "div",
    { class: "page" },
    h("h1", {}, "Search by picture"),
    h("p", { class: "lead" }, "Find where a picture was posted, and others like it."),
    fileDrop(files?.[0].name ?? "Choose a picture", { accept: "image/*" }, search),
  );
  return h("div", { class: files && "picture-search" }, top, ...(files ? results(files[0], query) : []));
}

/** @param {File} file @param {URLSearchParams} query */
function results(file, query) {
  const body = new FormData();
  body.set("file", file);
  const path = `/api/v1/search/image${showsNsfw(query) ? "?nsfw=show" : ""}`;
  const walk = new Walk(path, { init: { method: "POST", body }, filters: query });
  const verdict = h("h2", { "aria-live": "polite" });
  walk.started.then(() => {
    if (walk.posts.some((post) => post.relation === "copy")) fill(verdict, "This picture is in the collection");
    else if (walk.posts.length) fill(verdict, "No match, only look-alikes");
  });
  const empty = () =>
    notice(
      "Not in the collection",
      h("p", {}, "No stored picture looks like this one.", !showsNsfw(query) && " NSFW posts were left out."),
    );
  /** @param {unknown} error */
  const refused = (error) =>
    error instanceof ApiError &&
    [413, 415, 422].includes(error.status) &&
    notice("This file cannot be searched for", h("p", {}, error.message));
  return [
    h("div", { class: "heading" }, verdict, h("div", { class: "actions" }, nsfwSwitch(query, { files: [file] }))),
    grid(walk, { empty, refused, hasKeys: true }),
  ];
}
