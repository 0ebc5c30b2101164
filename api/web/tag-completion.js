// Makes a text field a combobox that offers tags.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { compact } from "./format.js";

const MOST_OFFERED = 6;
const PAUSE_MS = 120;

/**
 * @param {HTMLInputElement} input It has an id and a parent.
 * @param {{ prefix: () => string, pick: (tag: string) => void }} options The text to complete, and what to do then.
 */
export function completeTags(input, { prefix, pick }) {
  const list = h("div", { id: `${input.id}-tags`, class: "offers", role: "listbox", "aria-label": "Suggestions" });
  /** @type {Tag[]} */
  let tags = [];
  let active = -1;
  /** Tells a late reply that it is no longer wanted. */
  let turn = 0;

  /** @param {Tag[]} offered @param {number} index */
  function show(offered, index = -1) {
    [tags, active] = [offered, index];
    const options = tags.map(({ tag, postsCount }, at) => {
      const state = { id: `${list.id}-${at}`, role: "option", "aria-selected": String(at === active) };
      return h("div", { ...state, click: () => choose(tag) }, `#${tag}`, h("small", {}, compact(postsCount)));
    });
    fill(list, ...options);
    list.hidden = !tags.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }

  function dismiss() {
    turn++;
    show([]);
  }

  /** @param {string} tag */
  function choose(tag) {
    dismiss();
    pick(tag);
  }

  input.addEventListener("input", async () => {
    const [mine, text] = [++turn, prefix().trim()];
    show(text ? tags : []);
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    if (!text || mine !== turn) return;
    const asking = call("GET", `tags?${new URLSearchParams({ prefix: text, count: `${MOST_OFFERED}` })}`);
    const page = await /** @type {Promise<Page<Tag>>} */ (asking).catch(() => null);
    if (mine === turn) show(page?.items ?? []);
  });
  input.addEventListener("keydown", (event) => {
    if (!tags.length || event.isComposing) return;
    if (event.key === "ArrowDown") show(tags, (active + 1) % tags.length);
    else if (event.key === "ArrowUp") show(tags, (active > 0 ? active : tags.length) - 1);
    else if (event.key === "Enter" && tags[active]) choose(tags[active].tag);
    else if (event.key === "Escape") dismiss();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", dismiss);
  // A click on the list must not take the focus, or the list would close under it.
  list.addEventListener("mousedown", (event) => event.preventDefault());

  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", autocomplete: "off" });
  input.setAttribute("aria-controls", list.id);
  input.after(h("div", { class: "offers-anchor" }, list));
  dismiss();
}
