// Forms that show the server's refusal beside the field it names.

import { ApiError, sentence } from "./api.js";
import { fill, h } from "./dom.js";

let lastId = 0;

/** @param {string} label @param {HTMLElement} control Named as in the API. Refusals call it by its `data-noun` or label. @param {string} [hint] */
export function field(label, control, hint) {
  const id = `field-${++lastId}`;
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-notes`);
  const notes = h("div", { id: `${id}-notes` }, hint && h("p", { class: "hint" }, hint), fault());
  return h("div", { class: "field" }, h("label", { for: id }, label), control, notes);
}

/** @param {string} label @param {string} name @param {boolean} [checked] */
export const checkbox = (label, name, checked) =>
  h("label", { class: "checkbox" }, h("input", { type: "checkbox", name, checked }), label);

/** A further button that sends its form, with `action` among the values. @param {string} label @param {string} action */
export const actionButton = (label, action) =>
  h("button", { class: "button", type: "submit", name: "action", value: action }, label);

export const fault = () => h("p", { class: "fault", role: "alert" });

/** @param {unknown} error @returns {Child[]} */
export const explain = (error) => [error instanceof Error ? error.message : String(error)];

/**
 * @param {object} options
 * @param {string} options.label The button's.
 * @param {(values: Record<string, string>, form: HTMLFormElement) => Promise<unknown>} options.send
 * @param {string} [options.done] Shown after success.
 * @param {Record<number, string>} [options.blame] By status, the field at fault where the server names none.
 * @param {boolean} [options.isDangerous]
 * @param {...Child} fields
 */
export function form({ label, send, done, blame = {}, isDangerous }, ...fields) {
  const [general, status] = [fault(), h("span", { class: "done", role: "status" })];
  const button = h("button", { class: isDangerous ? "button danger" : "button primary", type: "submit" }, label);
  const element = h("form", { class: "form" }, ...fields, general, h("div", { class: "actions" }, button, status));

  /** @param {unknown} error */
  function refuse(error) {
    if (!(error instanceof ApiError)) return fill(general, ...explain(error));
    const name = error.parameter?.replace(/\[.*/, "") ?? blame[error.status];
    const control = name && element.elements.namedItem(name);
    const place = control instanceof HTMLElement && control.closest(".field")?.querySelector(".fault");
    if (!place) {
      fill(general, error.message);
      return general.scrollIntoView({ block: "nearest" });
    }
    const caption = control.dataset.noun ?? control.closest(".field")?.querySelector("label[for]")?.textContent;
    fill(place, caption ? sentence(error.detail.replace(`\`${error.parameter}\``, caption)) : error.message);
    control.ariaInvalid = "true";
    control.closest("details")?.setAttribute("open", "");
    control.focus();
  }

  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    // A disabled button would lose the focus.
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    for (const old of [status, ...element.querySelectorAll(".fault")]) fill(old);
    for (const old of element.querySelectorAll("[aria-invalid]")) old.ariaInvalid = null;
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(element, event.submitter)));
    try {
      await send(values, element);
      fill(status, done);
    } catch (error) {
      refuse(error);
    }
    button.ariaDisabled = null;
  });
  return element;
}
