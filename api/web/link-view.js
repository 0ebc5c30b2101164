// One short link, with its QR code and its clicks.

import { call } from "./api.js";
import { copyable } from "./copyable.js";
import { button, dangerButton, openDialog } from "./dialog.js";
import { h, outboundLink } from "./dom.js";
import { moment } from "./format.js";
import { linkForm, PERMANENT_WARNING } from "./link-form.js";
import { linkStats } from "./link-stats.js";
import { loaded } from "./notice.js";
import { afterChange } from "./router.js";

/** @param {import("./router.js").Visit} visit */
export function linkView({ path: [code], setTitle }) {
  setTitle(`/s/${code}`);
  const path = `links/${code}`;
  const both = call("GET", path).then(async (link) => [link, await call("GET", `${path}/stats`)]);
  return loaded("link", /** @type {Promise<[Link, Stats]>} */ (both), ([link, stats]) => [
    h("div", { class: "page" }, h("a", { href: "/links" }, "All your links"), summary(link, path), ...linkStats(stats)),
  ]);
}

/** @param {Link} link @param {string} path */
function summary(link, path) {
  /** @param {object} fields */
  const change = (fields) => call("PATCH", path, fields).then(() => afterChange());
  const qr = `/api/v1/${path}/qr`;
  const erased = "Its clicks are erased, and its code cannot be used again.";
  const consequence = link.permanent ? `${erased} ${PERMANENT_WARNING}` : erased;
  const facts = h(
    "div",
    { class: "form" },
    h("h1", {}, `/s/${link.code}`),
    copyable("Short link", link.shortUrl),
    h(
      "p",
      { class: "target" },
      "Leads to ",
      outboundLink(link.longUrl, "", () => [link.longUrl]),
    ),
    h(
      "p",
      { class: "byline" },
      h("span", {}, "Made ", moment(link.createdAt)),
      link.expiresAt === null
        ? h("span", {}, "Never ends")
        : h("span", {}, "Ends ", moment(link.expiresAt), ", and its clicks are then erased"),
      link.permanent && h("span", {}, "Permanent"),
    ),
    h(
      "div",
      { class: "actions" },
      button("Edit", () => openDialog("Edit the link", () => [linkForm("Save changes", change, link)])),
      dangerButton("Delete", "Delete this link?", consequence, () =>
        call("DELETE", path).then(() => afterChange("/links")),
      ),
    ),
  );
  const picture = h("img", { src: qr, alt: "", width: 180, height: 180 });
  const download = h("a", { class: "qr", href: qr, download: `${link.code}.svg` }, picture, "Download the QR code");
  return h("div", { class: "link-summary" }, facts, download);
}
