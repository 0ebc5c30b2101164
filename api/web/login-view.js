// Logging in, on a page of its own or over the view whose session has ended.

import { address, here } from "./address.js";
import { call } from "./api.js";
import { openDialog } from "./dialog.js";
import { h, prose, whileShown } from "./dom.js";
import { field, form } from "./form.js";
import { passwordInput, usernameHolder } from "./password.js";
import { isPrivate, isRegistrationOpen, isSetupOpen, viewer } from "./session.js";

export const NO_ADMIN =
  "This site has no admin yet. If it is yours, open the address with `/setup?token=` that Bowerbird wrote to its log as it started.";

/** Loads the page anew, as the user who just logged in. @param {string} next */
export function enter(next) {
  // Anyone can write `next` into a link, so it may lead only to this site.
  const isOurs = URL.canParse(next, location.href) && new URL(next, location.href).origin === location.origin;
  location.replace(address(isOurs ? next : "/"));
}

export const usernameInput = () =>
  h("input", { name: "username", required: true, autocomplete: "username", autocapitalize: "none" });

/** @param {string} title @param {...Child} content */
export const narrowPage = (title, ...content) => h("div", { class: "page narrow" }, h("h1", {}, title), ...content);

/** @param {...Child} text */
export const aside = (...text) => h("p", { class: "muted" }, ...text);

/** @param {import("./router.js").Visit} visit */
export function loginView({ query, setTitle }) {
  setTitle("Log in");
  const next = here().startsWith("/login") ? (query.get("next") ?? "/") : here() + location.search;
  const register = h("a", { href: `/register?${new URLSearchParams({ next })}` }, "Register");
  return narrowPage(
    "Log in",
    isPrivate && aside("This site is private. Only its members can see it."),
    form(
      { label: "Log in", send: (values) => call("POST", "sessions", values).then(() => enter(next)) },
      field("Username", usernameInput()),
      field("Password", passwordInput("password", "current")),
    ),
    isRegistrationOpen && aside("New here? ", register),
    isSetupOpen && aside(...prose(NO_ADMIN)),
    !isSetupOpen && !isRegistrationOpen && aside("New here? Ask an admin for an invitation."),
    !isSetupOpen && aside("Lost your password? An admin can send you a link to set a new one."),
  );
}

/** Logs the same user in again, and leaves the page as it is. False if they decline. @returns {Promise<boolean>} */
export const askToLogIn = () =>
  new Promise((resolve) => {
    const username = viewer?.username ?? "";
    openDialog("Your session has ended", (close) => {
      /** @param {Record<string, string>} values */
      async function send({ password }) {
        await call("POST", "sessions", { username, password });
        resolve(true);
        close();
      }
      return [
        aside("Log in again as ", h("b", {}, username), " to go on. Nothing that you typed is lost."),
        form(
          { label: "Log in", send },
          usernameHolder(username),
          field("Password", passwordInput("password", "current")),
        ),
        h("p", {}, h("a", { href: "/login", target: "_top" }, "Log in as someone else")),
        whileShown((signal) => signal.addEventListener("abort", () => resolve(false))),
      ];
    });
  });
