// Bringing a feed reader's subscriptions in, each with its own result, and taking ours out.

import { address } from "./address.js";
import { ApiError, call, readOpml, sentence } from "./api.js";
import { button, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, field, form } from "./form.js";
import { counted } from "./format.js";

/** The server asks this many sites at a time. */
const AT_ONCE = 3;

/** @param {() => Promise<void>} refresh */
export const opmlButton = (refresh) => button("OPML", () => openDialog("Feeds as OPML", () => content(refresh)));

/** @param {() => Promise<void>} refresh */
function content(refresh) {
  const [file, url] = [h("input", { type: "file", name: "file" }), h("input", { name: "url", inputmode: "url" })];
  const [status, results] = [h("p", { role: "status" }), h("ul", { class: "feed-results" })];

  async function send() {
    const chosen = file.files?.[0] ?? url.value.trim();
    if (!chosen) throw new ApiError(422, { detail: "choose a file, or give its address", parameter: "file" });
    const rows = (await readOpml(chosen)).map((feed) => feedRow(feed, refresh));
    fill(results, ...rows.map((row) => row.element));
    const waiting = rows.values();
    let [done, added] = [0, 0];
    const work = async () => {
      for (const row of waiting) {
        if (await row.add()) added += 1;
        fill(status, `${++done} of ${counted(rows.length, "feed")} tried, ${added} added.`);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    await refresh();
  }

  const download = h("a", { href: address("/api/v1/sources/opml"), download: "" }, "Download the feeds added here");
  return [
    form(
      { label: "Import", send },
      field("OPML file", file, "As a feed reader exports it. Its folders become tags."),
      field("Or its address", url),
    ),
    status,
    results,
    h("p", {}, download),
  ];
}

/** @param {ListedFeed} feed @param {() => Promise<void>} refresh */
function feedRow({ title, keys, error }, refresh) {
  const result = h("p", { class: "muted" }, error ? sentence(error) : "Waiting.");

  /** @param {object} fields @param {Child} [offer] Shown beside a refusal. */
  async function add(fields, offer) {
    try {
      const { id } = /** @type {Source} */ (await call("POST", "sources", fields));
      fill(result, `Added as ${id}.`);
      return true;
    } catch (refusal) {
      const isListed = refusal instanceof ApiError && refusal.status === 409;
      fill(result, ...explain(refusal), " ", !isListed && offer);
      return false;
    }
  }

  const { id: _, ...withoutId } = keys ?? {};
  const anyway = button("Add anyway", () => add(withoutId).then(refresh));
  return {
    element: h("li", {}, h("b", { dir: "auto" }, title), result),
    add: async () => keys !== null && add({ url: keys.url, tags: keys.tags }, anyway),
  };
}
