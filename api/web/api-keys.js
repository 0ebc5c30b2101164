// A user's API keys.

import { address } from "./address.js";
import { call } from "./api.js";
import { copyable } from "./copyable.js";
import { dangerButton, openDialog } from "./dialog.js";
import { fill, h, prose } from "./dom.js";
import { checkbox, field, form } from "./form.js";
import { moment } from "./format.js";
import { pagedList } from "./paged-list.js";

const PURPOSE =
  "A program sends its key as `Authorization: Bearer` or `X-API-Key`, and acts as you. A feed reader needs a read-only one.";

export function apiKeys() {
  const list = h("div");
  /** @type {() => void} */
  const refresh = () => fill(list, pagedList("me/keys", "rows", row, null));
  /** @param {ApiKey} key */
  const row = ({ id, name, readOnly, createdAt }) =>
    h(
      "div",
      { class: "row" },
      h("span", {}, h("b", {}, name || "Unnamed"), readOnly && h("span", { class: "muted" }, " · read-only")),
      moment(createdAt),
      dangerButton("Revoke", "Revoke this key?", "Whatever uses it stops working at once.", () =>
        call("DELETE", `me/keys/${id}`).then(refresh),
      ),
    );
  /** @param {Record<string, string>} values @param {HTMLFormElement} element */
  async function send({ name, readOnly }, element) {
    const key = { name, readOnly: Boolean(readOnly) };
    const { token } = /** @type {{ token: string }} */ (await call("POST", "me/keys", key));
    const feed = `${location.origin}${address("/feed.rss")}?${new URLSearchParams({ key: token })}`;
    element.reset();
    refresh();
    openDialog("Your new key", () => [
      h("p", { class: "muted" }, "Copy it now: it is shown only this once."),
      copyable("Token", token),
      readOnly &&
        h("p", { class: "muted" }, "A feed reader takes this address. Whoever has it can read all that you can."),
      readOnly && copyable("Feed address", feed),
    ]);
  }
  refresh();
  return [
    h("p", { class: "muted" }, ...prose(PURPOSE)),
    list,
    form(
      { label: "Make a key", send },
      field("Key name", h("input", { name: "name", autocomplete: "off" })),
      checkbox("Read-only: it can change nothing", "readOnly"),
    ),
  ];
}
