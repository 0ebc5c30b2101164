// Dialogs that exist only while they are open.

import { button } from "./button.js";
import { h } from "./dom.js";
import { explain, form } from "./form.js";
import { icon } from "./icons.js";

export { button };

/** Any navigation closes it too. @param {string} title @param {(close: () => void) => Child[]} content */
export function openDialog(title, content) {
  const close = () => dialog.close();
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "sheet", "aria-label": title },
    h("h2", {}, title),
    ...content(close),
    h("button", { class: "round", type: "button", "aria-label": "Close", click: close }, icon("close")),
  );
  addEventListener("navigated", close);
  dialog.addEventListener("close", () => {
    removeEventListener("navigated", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** For an action that has no form to show its failure in. @param {unknown} error */
export const showFailure = (error) => openDialog("That did not work", () => [h("p", {}, ...explain(error))]);

/**
 * A button for what cannot be undone, which asks first.
 * @param {string} label @param {string} question @param {string} consequence @param {() => Promise<unknown>} act
 */
export const dangerButton = (label, question, consequence, act) =>
  button(label, () =>
    openDialog(question, (close) => [
      // The focus starts on the text, so that a second Enter does not confirm.
      h("p", { class: "muted", tabindex: -1, autofocus: true }, consequence),
      form({ label, isDangerous: true, send: () => act().then(close) }),
    ]),
  );
