// The routes for getting in, for one's account, and for running the site.

import { h } from "./dom.js";
import { notice } from "./notice.js";
import { lazy } from "./router.js";
import { isPrivate, needsLogin, viewer } from "./session.js";

/** @typedef {import("./router.js").Route} Route */

const login = lazy(() => import("./login-view.js").then((m) => m.loginView));
const status = lazy(() => import("./status-view.js").then((m) => m.statusView));
const settings = () => import("./settings-view.js").then((m) => needsLogin("change your settings", m.settingsView));
const links = () => import("./links-view.js").then((m) => needsLogin("shorten links", m.linksView));
const link = () => import("./link-view.js").then((m) => needsLogin("see this link's clicks", m.linkView));

const adminsOnly = needsLogin("run this site", () =>
  notice("This page is for admins", h("p", {}, "An admin can make you one.")),
);
/** @param {Route[1]} view */
const forAdmins = (view) => (viewer?.admin ? view : adminsOnly);

/** @type {Route[]} */
const entrances = [
  [/^\/login\/?$/, login],
  [/^\/register\/?$/, lazy(() => import("./register-view.js").then((m) => m.registerView))],
  [/^\/setup\/?$/, lazy(() => import("./register-view.js").then((m) => m.setupView))],
  [/^\/reset\/?$/, lazy(() => import("./reset-view.js").then((m) => m.resetView))],
  [/^\/shared\/([^/]+)\/?$/, lazy(() => import("./shared-view.js").then((m) => m.sharedView))],
];

/** @type {Route[]} */
const inside = [
  [/^\/status\/?$/, status],
  [/^\/docs\/?$/, lazy(() => import("./docs-view.js").then((m) => m.docsView))],
  [/^\/settings\/?$/, lazy(settings)],
  [/^\/links\/?$/, lazy(links)],
  [/^\/links\/([^/]+)\/?$/, lazy(link)],
  [/^\/admin\/start\/?$/, forAdmins(lazy(() => import("./start-view.js").then((m) => m.startView)))],
  [/^\/admin\/deliveries\/?$/, forAdmins(lazy(() => import("./deliveries-view.js").then((m) => m.deliveriesView)))],
  [/^\/admin\/people\/?$/, forAdmins(lazy(() => import("./people-view.js").then((m) => m.peopleView)))],
  [/^\/admin\/access\/?$/, forAdmins(lazy(() => import("./access-view.js").then((m) => m.accessView)))],
  [/^\/admin\/hidden\/?$/, forAdmins(lazy(() => import("./hidden-view.js").then((m) => m.hiddenView)))],
  [/^\/admin\/pairs\/?$/, forAdmins(lazy(() => import("./pairs-view.js").then((m) => m.pairsView)))],
  [/^\/admin(\/[^/]*)?$/, forAdmins(status)],
];

/** These come before all others, since a private site shows a visitor the login at every other address. @type {Route[]} */
export const siteRoutes = isPrivate && !viewer ? [...entrances, [/^/, login]] : [...entrances, ...inside];
