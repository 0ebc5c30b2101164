// Making an account: by registering, by an invitation, or as the first admin.

import { call } from "./api.js";
import { h, prose } from "./dom.js";
import { field, form } from "./form.js";
import { aside, enter, NO_ADMIN, narrowPage, usernameInput } from "./login-view.js";
import { notice } from "./notice.js";
import { newPassword } from "./password.js";
import { isRegistrationOpen, isSetupOpen, viewer } from "./session.js";

/** @param {string} label @param {(values: Record<string, string>) => Promise<unknown>} send */
const accountForm = (label, send) =>
  form(
    { label, send, blame: { 409: "username" } },
    field("Username", usernameInput(), "Letters, digits, _ - and dots. It cannot be changed later."),
    ...newPassword("Password"),
  );

/** @param {import("./router.js").Visit} visit */
export function registerView({ query, setTitle }) {
  setTitle("Register");
  const [invitation, next] = [query.get("invitation") || undefined, query.get("next") ?? "/"];
  if (!invitation && !isRegistrationOpen) {
    const advice = isSetupOpen ? NO_ADMIN : "This site takes new members by invitation. Ask an admin for one.";
    return notice("You need an invitation", h("p", {}, ...prose(advice)));
  }
  let registered = "";
  /** @param {Record<string, string>} values */
  async function send(values) {
    // If only the login failed, the name is taken and the invitation used up by now.
    if (registered !== values.username) await call("POST", "users", { ...values, invitation });
    registered = values.username;
    await call("POST", "sessions", values);
    enter(next);
  }
  return narrowPage(
    invitation ? "You are invited" : "Register",
    invitation && aside("Choose a name and a password, and you are in."),
    accountForm(invitation ? "Join" : "Register", send),
    aside("Have an account? ", h("a", { href: `/login?${new URLSearchParams({ next })}` }, "Log in")),
  );
}

/** @param {import("./router.js").Visit} visit */
export function setupView({ query, setTitle }) {
  setTitle("Welcome");
  const token = query.get("token");
  if (!isSetupOpen) {
    const [href, label] = viewer ? ["/", "Go to the feed"] : ["/login", "Log in"];
    const onward = h("a", { class: "button primary", href }, label);
    return notice("This site has its admin", h("p", {}, "The setup address works only once."), onward);
  }
  if (!token) return notice("Use the address from the log", h("p", {}, ...prose(NO_ADMIN)));
  return narrowPage(
    "Welcome to Bowerbird",
    aside("First make your own account. As the admin, you choose the sources and who gets in."),
    accountForm("Make the admin", (values) =>
      call("POST", "setup", { ...values, token }).then(() => enter("/admin/start")),
    ),
  );
}
