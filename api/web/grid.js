// An endless grid of a walk's posts. Only the cards near the window are in the document.

import { card } from "./card.js";
import { fill, h, whileShown } from "./dom.js";
import { onKeys } from "./keys.js";
import { Masonry } from "./masonry.js";
import { failure, spinner } from "./notice.js";
import { viewer } from "./session.js";

/** About the masthead's height: what lies under it is not in view. */
const COVERED = 72;

/**
 * @param {import("./walk.js").Walk} walk
 * @param {object} options
 * @param {() => Child} options.empty What to show for no posts.
 * @param {string} [options.end] What to show after the last one.
 * @param {(error: unknown) => Child} [options.refused] What to show for an error that it knows better than the grid.
 * @param {boolean} [options.hasKeys] Whether j and k move through this grid.
 * @param {boolean} [options.isSelectable] False if the caller offers one selection for several grids.
 */
export function grid(walk, { empty, end, refused, hasKeys = false, isSelectable = true }) {
  const list = h("div", { class: "grid", role: "list" });
  const footer = h("div", { class: "grid-footer", role: "status" }, spinner());
  /** By index in the walk. @type {Map<number, HTMLElement>} */
  const cards = new Map();
  let layout = new Masonry(0);
  /** @type {"idle" | "reading" | "stopped"} */
  let state = "idle";

  const scrolled = () => -list.getBoundingClientRect().top;
  const focused = () => [...cards].find(([, element]) => element.contains(document.activeElement))?.[0];

  function update() {
    if (!list.clientWidth) return;
    arrange();
    const top = scrolled();
    const wanted = new Set(layout.between(top - innerHeight, top + 2 * innerHeight));
    const kept = focused();
    for (const [index, element] of cards) {
      if (wanted.has(index) || index === kept) continue;
      element.remove();
      cards.delete(index);
    }
    for (const index of wanted) mount(index);
    if (state === "idle" && layout.filled < top + 3 * innerHeight) read();
  }

  /** Places new posts. At a new width it places all of them, and keeps the reader at the same one. */
  function arrange() {
    const [old, top] = [layout, scrolled()];
    if (layout.width !== list.clientWidth) layout = new Masonry(list.clientWidth);
    for (const post of walk.posts.slice(layout.places.length)) layout.add(post);
    list.style.height = `${layout.height}px`;
    if (layout === old) return;
    for (const [index, element] of cards) position(index, element);
    const anchor = old.firstFrom(top);
    if (top > 0 && old.places[anchor])
      scrollBy(0, layout.places[anchor].top - old.places[anchor].top + top - scrolled());
  }

  /** @param {number} index @param {HTMLElement} element */
  function position(index, element) {
    const { left, top, picture } = layout.places[index];
    Object.assign(element.style, { left: `${left}px`, top: `${top}px`, width: `${layout.cardWidth}px` });
    element.style.setProperty("--picture", `${picture}px`);
  }

  /** The document keeps the walk's order, for Tab and for screen readers. @param {number} index */
  function mount(index) {
    if (cards.has(index)) return;
    const element = card(walk.posts[index], walk);
    position(index, element);
    const following = Math.min(...[...cards.keys()].filter((other) => other > index));
    list.insertBefore(element, cards.get(following) ?? null);
    cards.set(index, element);
  }

  async function read() {
    state = "reading";
    if (!footer.querySelector(".spinner")) fill(footer, spinner());
    try {
      if (!walk.isDone) await walk.more();
      state = walk.isDone ? "stopped" : "idle";
      if (walk.isDone) fill(footer, walk.posts.length ? end : empty());
    } catch (error) {
      state = "stopped";
      fill(footer, refused?.(error) || failure("The posts did not load", error, read));
    }
    update();
  }

  /** Moves the focus by one card, or to the first in view. @param {1 | -1} direction */
  function step(direction) {
    const [from, top] = [focused(), scrolled()];
    const isInView = from !== undefined && layout.between(top, top + innerHeight).includes(from);
    const index = isInView ? from + direction : layout.firstFrom(top + COVERED);
    if (!layout.places[index]) return;
    mount(index);
    cards.get(index)?.querySelector("a")?.focus({ preventScroll: true });
    cards.get(index)?.scrollIntoView({ block: "nearest" });
  }

  const listeners = whileShown((signal) => {
    for (const event of ["scroll", "resize"]) addEventListener(event, update, { signal });
    if (hasKeys) onKeys({ j: () => step(1), k: () => step(-1) }, signal);
    // By then the router has restored the scroll position.
    queueMicrotask(update);
  });
  if (isSelectable) offerSelection(list);
  return h("div", { class: "grid-frame" }, list, footer, listeners);
}

/** Lets an admin select the cards in an element. @param {HTMLElement} element */
export function offerSelection(element) {
  if (viewer?.admin) import("./selection.js").then(({ selectable }) => selectable(element));
}
