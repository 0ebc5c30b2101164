// Says why the feed is empty, and what to do about it.

import { getPage, getSources, sentence } from "./api.js";
import { fill, h, prose } from "./dom.js";
import { failure, notice, spinner } from "./notice.js";
import { FILTERS, feedAddress, isScoped, postsUrl, showsNsfw, sortOf, wordsOf } from "./query.js";
import { reload } from "./router.js";
import { loginAddress, viewer } from "./session.js";

/** @param {URLSearchParams} query */
export function emptyFeed(query) {
  const element = h("div", {}, spinner());
  explain(query).then(
    (cause) => fill(element, cause),
    (error) => fill(element, failure("There are no posts to show", error, reload)),
  );
  return element;
}

/** @param {URLSearchParams} query */
async function explain(query) {
  const hidden = await whatHides(query);
  if (hidden) return hidden;
  if (wordsOf(query)) return sortOf(query) === "best" ? noResults(query) : noMatch(query);
  const sources = await getSources();
  const isFiltered = FILTERS.some((name) => query.get(name));
  return isFiltered || sources.some((source) => source.postsCount) ? noMatch(query) : noPosts(sources);
}

/** Asks again without the limits that have no chip to remove, and names those that hide posts. @param {URLSearchParams} query */
async function whatHides(query) {
  const period = sortOf(query) === "top" && query.get("period")?.replace(/^all$/, "");
  const nsfw = !showsNsfw(query) && { changes: { nsfw: "show" }, cause: "marked NSFW", label: "Show them, blurred" };
  const age = period
    ? { changes: { period: "" }, cause: `older than the past ${period}`, label: "Show the top of all time" }
    : sortOf(query) === "hot" && { changes: { sort: "new" }, cause: "too old to be hot", label: "Show the newest" };
  const both = nsfw &&
    age && { ...nsfw, changes: { ...nsfw.changes, ...age.changes }, cause: `${nsfw.cause} and ${age.cause}` };
  for (const limit of [age, nsfw, both]) {
    if (!limit) continue;
    const wider = feedAddress(query, /** @type {{}} */ (limit.changes));
    const url = postsUrl(new URL(wider, location.href).searchParams);
    const { items } = await getPage(`${url}${url.includes("?") ? "&" : "?"}count=1`);
    if (items.length) return notice(`The posts that match are ${limit.cause}`, action(wider, limit.label));
  }
  return null;
}

/** @param {string} text */
const advice = (text) => h("p", {}, ...prose(text));

/** @param {string} href @param {string} label */
const action = (href, label) => h("a", { class: "button primary", href }, label);

/** @param {string[]} names */
const without = (names) => Object.fromEntries(names.map((name) => [name, ""]));

/** @param {URLSearchParams} query */
function noResults(query) {
  const words = wordsOf(query);
  const filters = FILTERS.filter((name) => name !== "q" && query.get(name));
  const hasOperators = /["“”„«»]|(^|\s)-\S/.test(words);
  return notice(
    `Nothing matches “${words}”`,
    advice("Try other words: a few from its caption, its title or a tag. They need not be exact."),
    hasOperators && advice("Words in quotes must be there as written, and a word after a minus must not."),
    isScoped(query) || filters.length
      ? action(feedAddress(query, without([...filters, "saved", "board"])), "Search all posts")
      : action(feedAddress(query, { q: "" }), "Show everything"),
  );
}

/** @param {URLSearchParams} query @param {import("./api.js").ApiError} error */
export function refusedSearch(query, error) {
  if (error.status === 401) return notice("Log in to search what you saved", action(loginAddress(), "Log in"));
  if (error.status === 404)
    return notice("This board is not here", action(feedAddress(query, { board: "" }), "Search all posts"));
  return notice("This search cannot be run", h("p", {}, sentence(error.detail.replace("`q`", "a search"))));
}

/** @param {URLSearchParams} query */
function noMatch(query) {
  if (wordsOf(query)) {
    return notice(
      `Nothing matches “${wordsOf(query)}”`,
      advice("In this order a post needs every word, exactly as you typed it."),
      action(feedAddress(query, { sort: "" }), "Show the best matches"),
    );
  }
  if (FILTERS.some((name) => query.get(name))) {
    const everything = action(feedAddress(query, without(FILTERS)), "Show everything");
    return notice("Nothing matches these filters", advice("Try fewer of them."), everything);
  }
  return notice("No posts to show", advice("All that were gathered are hidden."));
}

/** @param {Source[]} sources */
function noPosts(sources) {
  const any = (/** @type {string} */ state) => sources.some((source) => source.state === state);
  const errors = sources.filter((source) => source.lastError).slice(0, 3);
  /** @param {string} heading @param {string} text */
  const because = (heading, text) =>
    notice(
      heading,
      advice(text),
      ...errors.map((source) => h("p", { class: "error" }, h("b", {}, source.id), ` ${source.lastError}`)),
      sources.length > 0 && action("/status", "See the sources"),
    );

  if (!sources.length) {
    return viewer?.admin
      ? notice("No sources yet", advice("Add a community, a channel or a feed."), action("/status", "Add a source"))
      : because("No sources yet", "An admin can add a community, a channel or a feed on the Sources page.");
  }
  if (any("paused")) {
    return because("The disk is nearly full", "Downloads are paused. Free some space, or lower `MIN_FREE_BYTES`.");
  }
  if (any("waiting")) return because("Gathering the first posts", "They appear here as soon as they are stored.");
  if (any("failing") || (any("unclaimed") && errors.length))
    return because("The sources are failing", "They are tried again by themselves. This is what went wrong:");
  if (any("unclaimed")) {
    return because("Nothing is crawling", "No node has taken up the sources. Start `bowerbird` or `bowerbird crawl`.");
  }
  if (any("ok")) {
    return because(
      "The sources have given no posts",
      "They answer, but nothing was kept. `bowerbird preview ID` shows what one of them lists.",
    );
  }
  return because(
    "Every source is switched off",
    "An admin can resume or add one on the Sources page, or set `enabled = true` in the sources file.",
  );
}
