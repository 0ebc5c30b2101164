// A user's own profile, mutes, password, keys and account.

import { address } from "./address.js";
import { panel } from "./admin-page.js";
import { call, upload } from "./api.js";
import { apiKeys } from "./api-keys.js";
import { avatar } from "./avatar.js";
import { button, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault, field, form } from "./form.js";
import { muteList } from "./mutes.js";
import { passwordInput, usernameHolder } from "./password.js";
import { updateViewer } from "./session.js";

/** @param {import("./router.js").Visit} visit @param {Profile} me */
export function settingsView({ setTitle }, me) {
  setTitle("Settings");
  return h(
    "div",
    { class: "page settings" },
    h("h1", {}, "Settings"),
    panel("Profile", avatarPicker(me), profileForm(me)),
    panel("Muted", ...muteList()),
    panel("Password", passwordForm(me)),
    panel("API keys", ...apiKeys()),
    panel(
      "Account",
      button("Delete account", () => askToDelete(me)),
    ),
  );
}

/** @param {Profile} me */
function avatarPicker(me) {
  const [row, problem] = [h("div", { class: "actions avatar-picker" }), fault()];
  const input = h("input", { type: "file", accept: "image/*", hidden: true });
  const remove = () => apply(call("DELETE", "me/avatar").then(() => ({ avatarUrl: null })));
  const choose = button("Choose a picture", () => input.click());
  const draw = () => fill(row, avatar(me), choose, me.avatarUrl && button("Remove", remove));
  /** @param {Promise<Partial<Profile>>} change */
  async function apply(change) {
    fill(problem);
    await change.then(updateViewer, (error) => fill(problem, ...explain(error)));
    draw();
  }
  input.addEventListener("change", () => {
    if (!input.files?.length) return;
    const body = new FormData();
    body.set("file", input.files[0]);
    input.value = "";
    apply(upload("PUT", "me/avatar", body));
  });
  draw();
  return h("div", {}, row, input, problem);
}

/** @param {Profile} me */
const profileForm = (me) =>
  form(
    { label: "Save profile", done: "Saved", send: async (values) => updateViewer(await call("PATCH", "me", values)) },
    h(
      "div",
      { class: "pair" },
      field("First name", h("input", { name: "firstName", value: me.firstName, autocomplete: "given-name" })),
      field("Last name", h("input", { name: "lastName", value: me.lastName, autocomplete: "family-name" })),
    ),
    field("About you", h("textarea", { name: "description", rows: 3 }, me.description)),
    field("Web site", h("input", { name: "website", value: me.website, inputmode: "url", placeholder: "https://" })),
  );

/** @param {Profile} me */
const passwordForm = (me) =>
  form(
    {
      label: "Change password",
      done: "Changed. Your other sessions have ended.",
      send: (values, element) => call("PATCH", "me", values).then(() => element.reset()),
    },
    usernameHolder(me.username),
    h(
      "div",
      { class: "pair" },
      field("Current password", passwordInput("currentPassword", "current")),
      field("New password", passwordInput("password", "new"), "At least 8 characters."),
    ),
  );

/** @param {Profile} me */
function askToDelete({ username }) {
  /** @param {Record<string, string>} values */
  const send = ({ password }) => call("DELETE", "me", { password }).then(() => location.assign(address("/")));
  openDialog(`Delete ${username}?`, () => [
    h("p", { class: "muted" }, "Your pins, saves, boards, follows, keys and links go with it. This cannot be undone."),
    form(
      { label: "Delete account", isDangerous: true, send },
      usernameHolder(username),
      field("Your password", passwordInput("password", "current")),
    ),
  ]);
}
