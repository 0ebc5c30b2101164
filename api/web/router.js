// Shows the view for the address. The views of recent history entries are kept whole, so Back and Forward return to
// the same posts, scroll position and focus without a request. A view that a write may have outdated is built again.

import { address, here, pathOf } from "./address.js";
import { h, part } from "./dom.js";
import { imported } from "./notice.js";
import { watchWrites } from "./writes.js";

/**
 * @typedef {object} Handover What one view passes to the next.
 * @property {import("./walk.js").Walk} [walk] The list that the reader came from.
 * @property {File[]} [files] What the reader dropped or pasted.
 *
 * @typedef {object} Place
 * @property {string[]} path What the route's pattern captured.
 * @property {URLSearchParams} query
 * @property {(title: string) => void} setTitle
 * @property {() => void} showsOnlyPosts Lets the view outlast saves, follows and the like. Others outlast no write.
 *
 * @typedef {Place & Handover} Visit
 * @typedef {[pattern: RegExp, view: (visit: Visit) => HTMLElement]} Route
 *
 * @typedef {object} Entry
 * @property {HTMLElement} element
 * @property {string} title
 * @property {number} scroll
 * @property {Element | null} focus
 * @property {Handover} handover
 * @property {() => boolean} isOutdated
 */

const ENTRIES_KEPT = 20;

/** @type {Route[]} */
let routes = [];
/** By the key in `history.state`, the longest unused first. @type {Map<number, Entry>} */
const entries = new Map();
/** @type {Entry | undefined} */
let current;

/** @param {Route[]} table */
export function startRouter(table) {
  routes = table;
  history.scrollRestoration = "manual";
  history.replaceState(history.state, "", address(here()) + location.search + location.hash);
  addEventListener("popstate", () => show());
  // A page that the browser brings back whole has missed all that happened meanwhile, such as logging out.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || !isPlainClick(event) || link.origin !== location.origin || link.target || link.download) return;
    const path = pathOf(link);
    if (link.hash && path === here()) {
      // A fragment would add a history entry without a key.
      event.preventDefault();
      const target = document.getElementById(link.hash.slice(1));
      target?.scrollIntoView();
      target?.focus({ preventScroll: true });
      history.replaceState(history.state, "", link.hash);
    } else if (path && routes.some(([pattern]) => pattern.test(path))) {
      event.preventDefault();
      navigate(link.href);
    }
  });
  show();
}

/** A view whose code is fetched when it is first shown. @param {() => Promise<Route[1]>} load @returns {Route[1]} */
export function lazy(load) {
  /** @type {Route[1] | undefined} */
  let view;
  return (visit) =>
    view?.(visit) ??
    imported(load(), (loaded) => {
      view = loaded;
      return view(visit);
    });
}

/** Whether a click asks to follow a link in this tab. @param {Event} event */
export const isPlainClick = (event) =>
  event instanceof MouseEvent &&
  !(event.defaultPrevented || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** @param {string} url */
const isCurrent = (url) => new URL(address(url), location.href).href === location.href;

/** @param {string} url @param {Handover & { replace?: boolean }} [options] */
export function navigate(url, { replace = false, ...handover } = {}) {
  if (replace || isCurrent(url)) {
    entries.delete(history.state?.key);
    history.replaceState({ ...history.state, key: Math.random() }, "", address(url));
  } else {
    history.pushState({ key: Math.random(), hasPrevious: true }, "", address(url));
  }
  show(handover);
}

/** Builds the current view afresh, from its top. */
export const reload = () => navigate(location.href);

/** Shows what a write did: in the current view, at the same place, or in the view that replaces it. @param {string} url */
export function afterChange(url = location.href) {
  if (!current || !isCurrent(url)) return navigate(url, { replace: true });
  current.isOutdated = () => true;
  show();
}

/** Whether a write may have outdated the current view. */
export const isOutdated = () => Boolean(current?.isOutdated());

/** Back, or to the feed where Back would leave the site. */
export const goBack = () => (history.state?.hasPrevious ? history.back() : navigate("/"));

/** @param {Handover} handover */
function show(handover = {}) {
  const [main, focus, isFirst] = [part("view"), document.activeElement, !current];
  if (current) Object.assign(current, { scroll: scrollY, focus });
  if (!history.state) history.replaceState({ key: Math.random() }, "");
  const { key } = history.state;
  const kept = entries.get(key);
  current = kept && !kept.isOutdated() ? kept : build(kept?.handover ?? handover, kept?.scroll ?? 0);
  entries.delete(key);
  entries.set(key, current);
  for (const old of [...entries.keys()].slice(0, -ENTRIES_KEPT)) entries.delete(old);

  document.title = current.title;
  // While a view loads, base.css keeps it this tall, so a grid that is built again reads on to the old place.
  main.style.setProperty("--reach", `${current.scroll && current.scroll + innerHeight}px`);
  main.replaceChildren(current.element);
  scrollTo(0, current.scroll);
  // A control that rebuilt its own view finds its successor by id.
  const wanted = current.focus?.isConnected ? current.focus : focus?.id && document.getElementById(focus.id);
  if (!isFirst) (wanted instanceof HTMLElement ? wanted : main).focus({ preventScroll: true });
  dispatchEvent(new Event("navigated"));
}

/** @param {Handover} handover @param {number} scroll */
function build(handover, scroll) {
  const [hasAnyChanged, havePostsChanged] = [watchWrites("anything"), watchWrites("posts")];
  /** @type {Entry} */
  const entry = { element: h("div"), title: "Bowerbird", scroll, focus: null, handover, isOutdated: hasAnyChanged };
  /** @param {string} title */
  const setTitle = (title) => {
    entry.title = `${title} · Bowerbird`;
    if (entry === current) document.title = entry.title;
  };
  const showsOnlyPosts = () => {
    entry.isOutdated = havePostsChanged;
  };
  for (const [pattern, view] of routes) {
    const match = pattern.exec(here());
    if (!match) continue;
    const query = new URLSearchParams(location.search);
    entry.element = view({ ...handover, path: match.slice(1), query, setTitle, showsOnlyPosts });
    break;
  }
  return entry;
}
