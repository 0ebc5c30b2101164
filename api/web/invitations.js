// The links that let new people register.

import { panel } from "./admin-page.js";
import { call } from "./api.js";
import { sendable } from "./copyable.js";
import { dangerButton, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { field, form } from "./form.js";
import { moment } from "./format.js";
import { pagedList } from "./paged-list.js";

/** @param {string} title @param {string} label @param {OneTimeLink} link */
export const showOneTimeLink = (title, label, { url, expiresAt }) =>
  openDialog(title, () => [
    h("p", { class: "muted" }, "Copy it now: it is not shown again. It works once, and ends ", moment(expiresAt), "."),
    sendable(label, url),
  ]);

export function invitations() {
  const list = h("div");
  /** @type {() => void} */
  const refresh = () => fill(list, pagedList("invitations", "rows", row, null));
  /** @param {Invitation} invitation */
  const row = ({ id, note, expiresAt }) =>
    h(
      "div",
      { class: "row" },
      h("div", {}, h("b", {}, note || "Someone"), h("p", { class: "muted" }, "Not used yet, ends ", moment(expiresAt))),
      dangerButton("Withdraw", "Withdraw this invitation?", "Its link stops working at once.", () =>
        call("DELETE", `invitations/${id}`).then(refresh),
      ),
    );
  /** @param {Record<string, string>} values @param {HTMLFormElement} element */
  async function send({ note }, element) {
    const link = /** @type {OneTimeLink} */ (await call("POST", "invitations", { note }));
    element.reset();
    refresh();
    showOneTimeLink(note.trim() ? `An invitation for ${note.trim()}` : "An invitation", "Invitation link", link);
  }
  refresh();
  const note = h("input", { name: "note", autocomplete: "off" });
  return panel(
    "Invitations",
    form({ label: "Make an invitation", send }, field("Who it is for", note, "Optional. Only admins see this.")),
    list,
  );
}
