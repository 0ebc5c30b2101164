// Saving a post, and choosing its boards.

import { call, getAll } from "./api.js";
import { boardForm, cover } from "./board-list.js";
import { button } from "./button.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault } from "./form.js";
import { spinner } from "./notice.js";
import { afterChange, isOutdated } from "./router.js";
import { noteSave } from "./save.js";

/** @param {Post} post */
export function openSaveDialog(post) {
  const dialog = openDialog("Save to", (close) => [picker(post, close)]);
  // A list of saves under the dialog has to show the change. Other lists stay still under the reader.
  dialog.addEventListener("close", () => isOutdated() && document.querySelector("[data-saves]") && afterChange());
}

/** @param {Post} post @param {() => void} close */
function picker(post, close) {
  const [element, problem] = [h("div", { class: "form" }, spinner()), fault()];
  let isSaved = false;
  /** One write at a time, so that quick ticks reach the server in their order. @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /** @param {string} method @param {string} path @param {boolean} leavesSaved */
  function write(method, path, leavesSaved) {
    fill(problem);
    const writing = queue.then(async () => {
      await call(method, path);
      noteSave(post, leavesSaved, isSaved);
      isSaved = leavesSaved;
    });
    queue = writing.catch(() => {});
    return writing;
  }
  /** @param {unknown} error */
  const fail = (error) => fill(problem, ...explain(error));
  /** @param {string | null} board */
  const pathTo = (board) => (board ? `boards/${board}/posts/${post.id}` : `me/saved/${post.id}`);

  /** For a post that is not saved, one press is all it takes. @param {{ id: string | null, name: string, coverUrl: string | null }} board */
  function choice({ id, name, coverUrl }) {
    const click = () => write("PUT", pathTo(id), true).then(close, fail);
    return h("button", { type: "button", click }, cover(coverUrl), h("b", { dir: "auto" }, name));
  }

  /** @param {Board} board @param {boolean} checked */
  function tick({ id, name, coverUrl }, checked) {
    const input = h("input", { type: "checkbox", checked });
    input.addEventListener("change", () => {
      const isWanted = input.checked;
      write(isWanted ? "PUT" : "DELETE", pathTo(id), true).catch((error) => {
        input.checked = !isWanted;
        fail(error);
      });
    });
    return h("label", {}, cover(coverUrl), h("b", { dir: "auto" }, name), input);
  }

  /** @param {object} fields */
  async function create(fields) {
    const { id } = /** @type {Board} */ (await call("POST", "boards", fields));
    await write("PUT", pathTo(id), true);
    close();
  }

  /** @param {[Board[], Save | null]} known */
  function show([boards, save]) {
    isSaved = save !== null;
    noteSave(post, isSaved, isSaved);
    const choices = save
      ? boards.map((board) => tick(board, save.boardIds.includes(board.id)))
      : [{ id: null, name: "No board", coverUrl: null }, ...boards].map(choice);
    const unsave = button("Remove from saved", () => write("DELETE", pathTo(null), false).then(close, fail));
    fill(
      element,
      save && h("p", { class: "muted" }, "It is saved.", boards.length > 0 && " Tick every board that it belongs on."),
      h("div", { class: "choices" }, ...choices),
      save &&
        h(
          "div",
          { class: "actions" },
          button("Done", () => queue.then(() => problem.textContent || close())),
          unsave,
        ),
      problem,
      boardForm("Create and save", create),
    );
    /** @type {HTMLElement} */ (element.querySelector("button, input")).focus();
  }

  Promise.all([getAll("boards"), call("GET", pathTo(null))]).then(show, (error) => {
    fail(error);
    fill(element, problem);
  });
  return element;
}
