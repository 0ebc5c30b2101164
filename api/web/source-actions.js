// An admin's buttons for one source.

import { call } from "./api.js";
import { radios } from "./choice.js";
import { button, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault, form } from "./form.js";
import { counted } from "./format.js";
import { sourceForm } from "./source-form.js";

/** @param {() => Promise<void>} refresh */
export function sourceActions(refresh) {
  /** As last drawn. @type {Source} */
  let source;
  const [refusal, done] = [fault(), h("span", { class: "muted", role: "status" })];
  const path = () => `sources/${encodeURIComponent(source.id)}`;

  /** @param {Promise<unknown>} request @param {string} [outcome] */
  async function act(request, outcome) {
    fill(refusal);
    fill(done);
    try {
      await request;
      await refresh();
      fill(done, outcome);
    } catch (error) {
      fill(refusal, ...explain(error));
    }
  }

  const retry = button("", () => act(call("POST", `${path()}/retry`), "A new round was asked for."));
  const pause = button("", () => act(call("PATCH", path(), { paused: !source.paused })));
  const edit = button("Edit", () =>
    openDialog(`Edit ${source.id}`, (close) => [
      source.keys && sourceForm(source.keys, (changes) => call("PATCH", path(), changes).then(close).then(refresh)),
    ]),
  );
  const remove = button("Delete", () =>
    askToDelete(source, (posts) => call("DELETE", `${path()}?posts=${posts}`).then(refresh)),
  );

  /** @param {Source} latest */
  function draw(latest) {
    if (latest.state !== source?.state || latest.lastSuccess !== source.lastSuccess) fill(done);
    source = latest;
    const [isOff, needsRetry] = [source.state === "disabled", source.state === "failing" || source.failedCount > 0];
    Object.assign(retry, { textContent: needsRetry ? "Retry now" : "Check now", hidden: isOff });
    Object.assign(pause, { textContent: source.paused ? "Resume" : "Pause", hidden: isOff && !source.paused });
    retry.classList.toggle("primary", needsRetry);
    pause.classList.toggle("primary", Boolean(source.paused));
    edit.hidden = remove.hidden = Boolean(source.inFile);
  }

  return { element: h("div", {}, h("div", { class: "actions" }, retry, pause, edit, remove, done), refusal), draw };
}

/** @param {Source} source @param {(posts: string) => Promise<unknown>} remove */
const askToDelete = ({ id, postsCount }, remove) =>
  openDialog(`Delete ${id}?`, (close) => [
    form(
      { label: "Delete", isDangerous: true, send: ({ posts }) => remove(posts).then(close) },
      radios("Its posts", "posts", "keep", {
        keep: [`Keep its ${counted(postsCount, "post")}`, "No new ones come."],
        delete: [
          "Delete its posts too",
          "They do not come back, even if you add the source again. Those that someone saved, or that another source lists, stay.",
        ],
      }),
    ),
  ]);
