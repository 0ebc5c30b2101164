// The feed's sort and filters. Each control only changes the address.

import { here } from "./address.js";
import { call, getSources } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { feedAddress, isScoped, sortOf, withOrder, wordsOf } from "./query.js";
import { navigate } from "./router.js";
import { viewer } from "./session.js";

const SORTS = { best: "Best", new: "New", hot: "Hot", top: "Top", random: "Shuffle" };
const PERIODS = {
  hour: "Past hour",
  day: "Past day",
  week: "Past week",
  month: "Past month",
  year: "Past year",
  "": "All time",
};
const TYPES = { "": "All media", IMAGE: "Pictures", VIDEO: "Videos" };
/** The filters that have no control of their own, with the words before their value. */
const CHIPS = {
  q: "Search: ",
  tag: "#",
  author: "By ",
  minRating: "Rated at least ",
  maxAge: "Age in seconds up to ",
  without: "Without ",
  withoutTag: "Without #",
  withoutAuthor: "Not by ",
  withoutSource: "Not from ",
};

/** @param {URLSearchParams} query */
export function toolbar(query) {
  const sort = sortOf(query);
  const sorts = Object.entries(SORTS).filter(([name]) => (name === "best" ? wordsOf(query) : !isScoped(query)));
  const tabs = sorts.map(([name, label]) => {
    const href = feedAddress(query, { sort: name, period: name === "top" ? "week" : "" });
    return h("a", { id: `sort-${name}`, href, "aria-current": name === sort && "true" }, label);
  });
  const rss = {
    class: "round rss",
    href: withOrder("/feed.rss", query),
    "aria-label": "RSS",
    title: "This feed as RSS",
  };
  return h(
    "div",
    { class: "toolbar" },
    h("nav", { class: "tabs", "aria-label": "Sort" }, ...tabs),
    sort === "top" && menu(query, "period", "Period", PERIODS),
    isScoped(query) && scopeChip(query),
    ...chips(query),
    viewer && (query.has("tag") || query.has("source")) && followButtons(query),
    h(
      "div",
      { class: "filters" },
      sourceMenu(query),
      menu(query, "contentType", "Kind of media", TYPES),
      toggle(query, "reposts", "Reposts", "Show reposts as posts of their own"),
      nsfwSwitch(query),
    ),
    !isScoped(query) && h("a", rss, icon("rss")),
  );
}

/** @param {URLSearchParams} query */
function followButtons(query) {
  const element = h("span", { class: "actions" });
  import("./follow.js").then((m) => m.filterFollowButtons(query)).then((buttons) => fill(element, ...buttons));
  return element;
}

/** @param {URLSearchParams} query @param {string} name @param {string} label @param {Record<string, string>} choices */
function menu(query, name, label, choices) {
  const chosen = query.get(name) ?? "";
  const options = Object.entries({ ...choices, [chosen]: Object.hasOwn(choices, chosen) ? choices[chosen] : chosen });
  const select = h(
    "select",
    { id: `filter-${name}`, "aria-label": label, class: chosen ? "button chosen" : "button" },
    ...options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  select.addEventListener("change", () => {
    const address = feedAddress(query, { [name]: select.value });
    // Back brings this very element back, and it has to agree with its own address then.
    select.value = chosen;
    navigate(address);
  });
  return h("span", { class: "menu" }, select, icon("down"));
}

/** @param {URLSearchParams} query */
function sourceMenu(query) {
  const element = menu(query, "source", "Source", { "": "All sources" });
  /** @param {Source[]} sources */
  const offer = (sources) => {
    const others = sources.filter(({ id }) => id !== query.get("source"));
    element.querySelector("select")?.append(...others.map(({ id }) => h("option", { value: id }, id)));
  };
  // If the server is away, the grid says so.
  getSources().then(offer, () => {});
  return element;
}

/** For any view. @param {URLSearchParams} query @param {import("./router.js").Handover} [handover] */
export const nsfwSwitch = (query, handover) => toggle(query, "nsfw", "NSFW", "Show NSFW posts, blurred", handover);

/**
 * @param {URLSearchParams} query @param {string} name @param {string} label @param {string} title
 * @param {import("./router.js").Handover} [handover]
 */
function toggle(query, name, label, title, handover) {
  const isOn = query.get(name) === "show";
  const click = () => navigate(here() + feedAddress(query, { [name]: isOn ? "" : "show" }).slice(1), handover);
  const attributes = { id: `filter-${name}`, type: "button", title, "aria-pressed": String(isOn), click };
  return h("button", { class: isOn ? "button chosen" : "button", ...attributes }, label);
}

/** @param {string} href @param {Child} label */
const removable = (href, label) =>
  h("a", { class: "button chosen chip", href, title: "Remove this filter" }, h("span", {}, label), icon("close"));

/** @param {URLSearchParams} query */
function scopeChip(query) {
  const id = query.get("board");
  const label = h("span", {}, id ? "On a board" : "In what you saved");
  if (id) {
    // If the board is gone, the grid says so.
    /** @type {Promise<Board>} */ (call("GET", `boards/${encodeURIComponent(id)}`)).then(
      ({ name }) => fill(label, `On ${name}`),
      () => {},
    );
  }
  return removable(feedAddress(query, { saved: "", board: "" }), label);
}

/** A search box for one list of posts. @param {string} label @param {Record<string, string>} scope Its parameters. */
export function searchWithin(label, scope) {
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, enterkeyhint: "search" });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    const q = input.value.trim();
    if (q) navigate(feedAddress(new URLSearchParams(), { q, ...scope }));
  };
  return h("form", { class: "search within", role: "search", "aria-label": label, submit }, icon("search"), input);
}

/** @param {URLSearchParams} query */
function chips(query) {
  /** @param {string} name @param {string} value @param {string} text */
  const chip = (name, value, text) =>
    removable(feedAddress(query, { [name]: query.getAll(name).filter((other) => other !== value) }), text);
  return [
    ...Object.entries(CHIPS).flatMap(([name, prefix]) =>
      query.getAll(name).map((value) => value && chip(name, value, prefix + value)),
    ),
    ...query
      .getAll("source")
      .slice(1)
      .map((value) => chip("source", value, `And from ${value}`)),
  ];
}
