// The frame around an admin's views.

import { h } from "./dom.js";

const TABS = {
  Sources: "/status",
  Deliveries: "/admin/deliveries",
  People: "/admin/people",
  Access: "/admin/access",
  Hidden: "/admin/hidden",
  Pairs: "/admin/pairs",
};

/** @param {keyof typeof TABS} title @param {...Child} content */
export function adminPage(title, ...content) {
  const tabs = Object.entries(TABS).map(([label, href]) =>
    h("a", { href, "aria-current": label === title && "page" }, label),
  );
  return h(
    "div",
    { class: "page admin" },
    h("h1", { class: "unseen" }, title),
    h("nav", { class: "admin-tabs", "aria-label": "Admin" }, ...tabs),
    ...content,
  );
}

/** @param {string} title @param {...Child} content */
export const panel = (title, ...content) => h("section", { class: "panel titled" }, h("h2", {}, title), ...content);
