// The fields of a short link.

import { h } from "./dom.js";
import { checkbox, field, form } from "./form.js";

const EXPIRY_WARNING = "Optional. The link then stops working, and its clicks are erased.";
export const PERMANENT_WARNING =
  "This link is permanent, so the browser of an earlier visitor may keep going to the old address for a day.";

/** As a datetime-local field has it. @param {number} seconds */
function localTime(seconds) {
  const offset = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return new Date((seconds - offset) * 1000).toISOString().slice(0, 16);
}

/** @param {string} label @param {(fields: object) => Promise<unknown>} save @param {Link} [link] The one to edit. */
export function linkForm(label, save, link) {
  const expiry = link?.expiresAt ? localTime(link.expiresAt) : "";
  /** @param {Record<string, string>} values */
  function send({ longUrl, alias, expiresAt, permanent }) {
    // The field drops the seconds, so an untouched expiry is not sent back.
    const change = expiresAt !== expiry && { expiresAt: expiresAt ? Date.parse(expiresAt) / 1000 : null };
    return save({ longUrl, alias: alias?.trim() || undefined, permanent: Boolean(permanent), ...change });
  }
  const target = { name: "longUrl", value: link?.longUrl, required: true, inputmode: "url", placeholder: "https://" };
  return form(
    { label, send, blame: { 409: "alias" } },
    link?.permanent && h("p", { class: "warning" }, PERMANENT_WARNING),
    field("Long address", h("input", target)),
    h(
      "div",
      { class: "pair" },
      !link &&
        field("Alias", h("input", { name: "alias", autocapitalize: "none" }), "Optional, in place of a random code."),
      field("Expiry", h("input", { name: "expiresAt", type: "datetime-local", value: expiry }), EXPIRY_WARNING),
    ),
    checkbox(
      "Permanent (301): browsers remember where it leads, so they may miss an edit and go uncounted",
      "permanent",
      link?.permanent,
    ),
  );
}
