// The fields for a password.

import { h } from "./dom.js";
import { checkbox, field } from "./form.js";

/** @param {string} name @param {"new" | "current"} age */
export const passwordInput = (name, age) =>
  h("input", { name, type: "password", required: true, autocomplete: `${age}-password`, autocapitalize: "none" });

/** Tells a password manager whose password a form is about. @param {string} username */
export const usernameHolder = (username) => h("input", { autocomplete: "username", value: username, hidden: true });

/** It is typed only once, so it can be looked at. @param {string} label */
export function newPassword(label) {
  const [input, show] = [passwordInput("password", "new"), checkbox("Show it", "")];
  show.addEventListener("change", () => {
    input.type = show.querySelector(":checked") ? "text" : "password";
  });
  return [field(label, input, "At least 8 characters."), show];
}
