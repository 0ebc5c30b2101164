// How one source is doing.

import { h, outboundLink, prose } from "./dom.js";
import { counted, moment } from "./format.js";
import { viewer } from "./session.js";

/** Each state's name and what it means, the most urgent first. @type {Record<string, [string, string]>} */
const STATES = {
  failing: ["Failing", "It is tried again by itself."],
  paused: ["No room", "It goes on by itself once the disk takes files again, with `MIN_FREE_BYTES` to spare."],
  unclaimed: ["Not crawled", "No node has taken it up. If it stays so, start `bowerbird` or `bowerbird crawl`."],
  waiting: ["Starting", "Its first round has not ended yet."],
  ok: ["Healthy", ""],
  disabled: ["Off", "It is not crawled, and its posts stay."],
};

/** @param {Source} source */
const rank = ({ state }) => Object.keys(STATES).indexOf(state);

/** @param {Source} a @param {Source} b */
export const byUrgency = (a, b) => rank(a) - rank(b);

/** @param {Source} source */
function stateOf({ state, paused, inFile, cannotStart }) {
  if (paused) return ["Paused", STATES.disabled[1]];
  if (state === "unclaimed" && cannotStart) return ["Cannot start", "It starts once that is mended."];
  if (state === "disabled" && inFile) return ["Off", "Set `enabled = true` in the sources file to crawl it."];
  return STATES[state] ?? [state, ""];
}

/** Always the same elements, some of them empty, so that `patch` pairs each with its former self. @param {Source} source */
export function sourceFacts(source) {
  const [state, advice] = stateOf(source);
  /** @param {string} name @param {Child} value */
  const fact = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  const origin = source.keys?.url ?? source.keys?.path;
  const about = [source.type, origin, source.inFile && "from the sources file", source.owner && `on ${source.owner}`];
  const name = h(
    "div",
    {},
    h("h2", {}, h("a", { href: `/?${new URLSearchParams({ source: source.id })}` }, source.id)),
    h("p", { class: "muted" }, about.filter(Boolean).join(" · ")),
  );
  const facts = h(
    "dl",
    {},
    fact("Posts", source.postsCount.toLocaleString("en")),
    fact("Last success", source.lastSuccess ? moment(source.lastSuccess) : "never"),
    fact("Next round", nextRound(source.nextRound)),
  );
  const gap = ": the site's listing ended before it reached the known ones.";
  const missed = source.mayHaveMissed ? ["Posts may have been missed ", moment(source.mayHaveMissed), gap] : [];
  const label = h("span", { class: "state", "data-state": source.cannotStart ? "failing" : source.state }, state);
  return [
    h("div", { class: "source-summary" }, name, facts, label),
    h("p", { class: "error" }, source.lastError),
    h("p", { class: "muted" }, ...prose(advice)),
    h("p", { class: "muted" }, ...missed),
    h("div", {}, source.skipped.length > 0 && skippedEntries(source)),
    source.failedCount > 0 && failedDownloads(source),
  ];
}

/** @param {Source} source */
function skippedEntries({ skipped }) {
  const rows = skipped.map(({ count, description, examples }) =>
    h(
      "li",
      {},
      ...prose(`${count.toLocaleString("en")}: ${description}`),
      ...examples.map((example) => h("p", { class: "muted", dir: "auto" }, example)),
    ),
  );
  const total = skipped.reduce((sum, { count }) => sum + count, 0);
  return h("details", {}, h("summary", {}, `${total.toLocaleString("en")} skipped`), h("ul", {}, ...rows));
}

/** @param {Source} source */
function failedDownloads(source) {
  const givenUp = viewer?.admin ? "given up until you retry" : "given up";
  const rows = source.failedDownloads.map(({ title, url, cause, attempts, willRetry }) =>
    h(
      "li",
      {},
      outboundLink(url, "", () => [title || url]) ?? (title || url),
      h("p", { class: "muted" }, `${cause} (${counted(attempts, "attempt")}; ${willRetry ? "will retry" : givenUp})`),
    ),
  );
  return h("details", {}, h("summary", {}, counted(source.failedCount, "failed download")), h("ul", {}, ...rows));
}

/** @param {number | null} time */
function nextRound(time) {
  if (time === null) return "none planned";
  return time > Date.now() / 1000 + 1 ? moment(time) : "now";
}
