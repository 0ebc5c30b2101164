// Who is logged in. The server writes it into the shell, so logging in or out loads the page anew.

import { here } from "./address.js";
import { h } from "./dom.js";
import { notice } from "./notice.js";

/** @param {string} name */
const fromShell = (name) => document.querySelector(`meta[name="${name}"]`)?.getAttribute("content");

/** @type {Profile | null} */
export const viewer = JSON.parse(fromShell("viewer") ?? "null");

export const isRegistrationOpen = fromShell("registration") === "open";

export const isPrivate = fromShell("access") === "private";

/** Whether the site still waits for its first admin. */
export const isSetupOpen = fromShell("setup") === "open";

/** @param {Partial<Profile>} changes */
export function updateViewer(changes) {
  Object.assign(viewer ?? {}, changes);
  dispatchEvent(new Event("viewer-changed"));
}

/** The login page, which leads back here. */
export const loginAddress = () =>
  /^\/(login|register)/.test(here())
    ? `/login${location.search}`
    : `/login?${new URLSearchParams({ next: here() + location.search })}`;

/** @param {string} username */
export const profileAddress = (username) => `/u/${encodeURIComponent(username)}`;

/**
 * A view that asks a visitor to log in.
 * @param {string} purpose @param {(visit: import("./router.js").Visit, me: Profile) => HTMLElement} view
 * @returns {(visit: import("./router.js").Visit) => HTMLElement}
 */
export const needsLogin = (purpose, view) => (visit) =>
  viewer
    ? view(visit, viewer)
    : notice(`Log in to ${purpose}`, h("a", { class: "button primary", href: loginAddress() }, "Log in"));
