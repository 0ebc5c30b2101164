// Shortening an address, and a user's short links.

import { panel } from "./admin-page.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { counted, moment } from "./format.js";
import { linkForm } from "./link-form.js";
import { pagedList } from "./paged-list.js";
import { navigate } from "./router.js";
import { isPrivate } from "./session.js";
import { shareList } from "./share-list.js";

/** @param {import("./router.js").Visit} visit */
export function linksView({ setTitle }) {
  const title = isPrivate ? "Shared links" : "Short links";
  setTitle(title);
  /** @param {object} fields */
  async function shorten(fields) {
    const { code } = /** @type {Link} */ (await call("POST", "links", fields));
    navigate(`/links/${code}`);
  }
  return h(
    "div",
    { class: "page" },
    h("h1", {}, title),
    isPrivate && panel("Shared with outsiders", shareList("None yet. A post's Share button makes such a link.")),
    panel("Shorten any address, and see who came", linkForm("Shorten", shorten)),
    pagedList("links", "links", row, "You have no short links yet."),
  );
}

/** @param {Link} link */
const row = (link) =>
  h(
    "a",
    { class: "panel", href: `/links/${link.code}` },
    h("b", {}, `/s/${link.code}`),
    h("span", {}, counted(link.clicks, "click")),
    h("span", { class: "muted target" }, link.longUrl),
    h("span", { class: "muted" }, link.expiresAt !== null && "ends ", moment(link.expiresAt ?? link.createdAt)),
  );
