// The masthead's links, for a visitor or for a user.

import { address } from "./address.js";
import { ApiError, call } from "./api.js";
import { avatar } from "./avatar.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { isPrivate, loginAddress, profileAddress, viewer } from "./session.js";

/** @param {Record<string, string>} labels By address. */
const links = (labels) => Object.entries(labels).map(([href, label]) => h("a", { href }, label));

/** @param {HTMLElement} nav */
export function fillSiteLinks(nav) {
  if (viewer) {
    const upload = h("a", { class: "round", href: "/upload", "aria-label": "New pin", title: "New pin" }, icon("plus"));
    nav.prepend(...links({ "/following": "Following", "/for-you": "For you" }), upload);
    nav.append(...accountMenu(viewer));
    return;
  }
  const login = h("a", { class: "button primary", href: "/login" }, "Log in");
  addEventListener("navigated", () => login.setAttribute("href", address(loginAddress())));
  if (!isPrivate) nav.prepend(...links({ "/status": "Sources", "/docs": "API" }));
  nav.append(login);
}

/** @param {Profile} me */
function accountMenu(me) {
  const opener = h("button", { class: "round", type: "button", popovertarget: "account", "aria-label": "Account" });
  const draw = () => fill(opener, avatar(me));
  draw();
  const menu = h(
    "div",
    { id: "account", popover: true },
    h("b", {}, me.username),
    ...links({ [profileAddress(me.username)]: "Profile", "/saved": "Saved" }),
    ...links({ "/links": isPrivate ? "Shared links" : "Short links", "/settings": "Settings" }),
    ...links({ "/status": me.admin ? "Admin" : "Sources", "/docs": "API" }),
    h("button", { type: "button", click: logOut }, "Log out"),
  );
  addEventListener("viewer-changed", draw);
  addEventListener("navigated", () => menu.togglePopover(false));
  return [opener, menu];
}

async function logOut() {
  try {
    await call("DELETE", "sessions/current");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) return (await import("./dialog.js")).showFailure(error);
  }
  location.assign(address("/"));
}
