// The site's members, and what an admin can do with each.

import { adminPage, panel } from "./admin-page.js";
import { call } from "./api.js";
import { avatar } from "./avatar.js";
import { button, dangerButton, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault } from "./form.js";
import { moment } from "./format.js";
import { invitations, showOneTimeLink } from "./invitations.js";
import { pagedList } from "./paged-list.js";
import { profileAddress, viewer } from "./session.js";

/** @param {import("./router.js").Visit} visit */
export function peopleView({ setTitle }) {
  setTitle("People");
  return adminPage("People", invitations(), panel("Members", pagedList("users", "rows", row, null)));
}

/** @param {Member} member */
function row(member) {
  const facts = h("p", { class: "muted" });
  function draw() {
    const role = h("b", { class: member.suspended && "suspended" }, roleOf(member));
    fill(facts, role, ", joined ", moment(member.createdAt));
  }
  const opener = button("Manage", () => manage(member, draw, () => element.closest("li")?.remove()));
  opener.ariaLabel = `Manage ${member.username}`;
  const name = h("a", { href: profileAddress(member.username) }, member.username);
  /** @type {HTMLElement} */
  const element = h("div", { class: "member" }, avatar(member), h("div", {}, name, facts), opener);
  draw();
  return element;
}

/** @param {Member} member */
const roleOf = ({ admin, suspended }) => (suspended && "Suspended") || (admin ? "Admin" : "Member");

/** @param {Member} member Changed in place. @param {() => void} onChange @param {() => void} onDelete */
function manage(member, onChange, onDelete) {
  const { username, admin, suspended } = member;
  const [path, isMe] = [`users/${encodeURIComponent(username)}`, username === viewer?.username];
  /** @param {Partial<Member>} fields */
  async function change(fields) {
    Object.assign(member, await call("PATCH", path, fields));
    if (isMe) location.reload();
    onChange();
  }
  const reset = async () =>
    showOneTimeLink(`A new password for ${username}`, "Reset link", await call("POST", `${path}/password-reset`));

  openDialog(username, (close) => {
    const refusal = fault();
    /** @param {string} label @param {string} meaning @param {() => Promise<unknown>} act */
    const action = (label, meaning, act) => [
      button(label, () => act().then(close, (error) => fill(refusal, ...explain(error)))),
      h("p", { class: "muted" }, meaning),
    ];
    const role = admin
      ? action("Make a member", "No longer an admin.", () => change({ admin: false }))
      : action("Make an admin", "Can do all that you can.", () => change({ admin: true }));
    const suspension = suspended
      ? action("Let back in", "Can log in again.", () => change({ suspended: false }))
      : action("Suspend", "Cannot get in. Nothing is deleted.", () => change({ suspended: true }));
    const consequence = "Their pins, saves, boards, keys and links go too. This cannot be undone.";
    const deletion = [
      dangerButton("Delete", `Delete ${username}?`, consequence, () => call("DELETE", path).then(close).then(onDelete)),
      h("p", { class: "muted" }, "With all that they made."),
    ];
    const others = isMe
      ? []
      : [...action("Reset password", "Gives a link to send.", reset), ...suspension, ...deletion];
    // The focus starts on no button, so that a second Enter promotes nobody.
    return [h("div", { class: "member-actions", tabindex: -1, autofocus: true }, ...role, ...others), refusal];
  });
}
