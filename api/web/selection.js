// Lets an admin choose many cards of a grid, and tidy them at once.

import { send } from "./api.js";
import { select } from "./choice.js";
import { button, openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault, field, form } from "./form.js";
import { counted } from "./format.js";
import { askToJoinAll } from "./join.js";
import { afterChange, isOutdated } from "./router.js";
import { parseTags, tagsField } from "./tags-field.js";

/** The most posts that the server changes at once. */
const BATCH = 1000;
/** More could not be compared before they are joined. */
const MOST_JOINED = 20;

/** @param {HTMLElement} grid It has a parent. Its cards come and go as the reader scrolls. */
export function selectable(grid) {
  /** @type {Set<string>} */
  const chosen = new Set();
  /** What has become of each post. Until Done, the grid shows them as they were, and so stands still. @type {Map<string, string>} */
  const outcomes = new Map();
  let [isOn, lastId] = [false, ""];
  const cards = () => [.../** @type {NodeListOf<HTMLElement>} */ (grid.querySelectorAll("[data-post]"))];
  /** @param {HTMLElement} card */
  const idOf = (card) => card.dataset.post ?? "";
  const isHiddenList = Boolean(grid.closest(".hidden-posts"));

  const [count, refusal] = [h("b", { role: "status" }), fault()];
  /** @param {unknown} error */
  const refuse = (error) => fill(refusal, ...explain(error));
  const start = button("Select", () => switchTo(true), "check");
  const hide = button(isHiddenList ? "Bring back" : "Hide", () => setHidden([...chosen], !isHiddenList));
  const edit = button("Edit", () =>
    openDialog(`Edit ${counted(chosen.size, "post")}`, (close) => [
      editForm((changes) => apply([...chosen], changes, "Edited").then(close)),
    ]),
  );
  const join = button("Join", () => askToJoinAll([...chosen], showJoined).catch(refuse));
  const all = button("All in view", () => choose(cards().filter(isInView), true));
  const undo = button("Undo", () => setHidden(undoable, isHiddenList));
  /** @type {string[]} */
  let undoable = [];
  const done = button("Done", () => (outcomes.size || isOutdated() ? afterChange() : switchTo(false)));
  const bar = h(
    "div",
    { class: "selection-bar", role: "group", "aria-label": "Selection", tabindex: -1, hidden: true },
    h("div", {}, count, undo, done),
    h("div", {}, all, edit, !isHiddenList && join, hide),
    refusal,
  );

  /** @param {boolean} on */
  function switchTo(on) {
    [isOn, start.hidden, bar.hidden] = [on, on, !on];
    grid.classList.toggle("selecting", on);
    chosen.clear();
    draw();
    (on ? bar : start).focus({ preventScroll: true });
  }

  /** @param {HTMLElement[]} some @param {boolean} isChosen */
  function choose(some, isChosen) {
    for (const card of some) chosen[isChosen ? "add" : "delete"](idOf(card));
    draw();
  }

  /** @param {string} [news] */
  function draw(news) {
    fill(count, news ?? `${chosen.size} selected`);
    fill(refusal);
    undo.hidden = !news || !undoable.length;
    edit.disabled = hide.disabled = !chosen.size;
    join.disabled = chosen.size < 2 || chosen.size > MOST_JOINED;
    cards().forEach(mark);
  }

  /** @param {HTMLElement} card */
  function mark(card) {
    const outcome = outcomes.get(idOf(card));
    if (outcome) card.dataset.outcome = outcome;
    else delete card.dataset.outcome;
    const box = /** @type {HTMLInputElement | null} */ (card.querySelector(".tick"));
    if (!isOn) box?.remove();
    else (box ?? card.appendChild(tick(card))).checked = chosen.has(idOf(card));
  }

  /** @param {string[]} ids @param {object} changes @param {string} outcome @param {boolean} [canUndo] */
  async function apply(ids, changes, outcome, canUndo = false) {
    let missingCount = 0;
    for (let from = 0; from < ids.length; from += BATCH) {
      const reply = await send("PATCH", "/feed", { ids: ids.slice(from, from + BATCH), ...changes });
      missingCount += /** @type {{ missing: string[] }} */ (reply).missing.length;
    }
    for (const id of ids) outcomes.set(id, outcome);
    undoable = canUndo ? ids : [];
    chosen.clear();
    const missing = missingCount ? `; ${missingCount} no longer there` : "";
    draw(`${outcome}: ${counted(ids.length - missingCount, "post")}${missing}`);
    bar.focus({ preventScroll: true });
  }

  /** @param {string[]} ids @param {boolean} hidden */
  const setHidden = (ids, hidden) =>
    apply(ids, { hidden }, hidden ? "Hidden" : "Brought back", hidden !== isHiddenList).catch(refuse);

  /** @param {Post[]} copies */
  function showJoined(copies) {
    for (const { id } of copies) outcomes.set(id, "Joined");
    undoable = [];
    chosen.clear();
    draw(`Joined: ${counted(copies.length + 1, "post")}`);
    bar.focus({ preventScroll: true });
  }

  /** With Shift, all from the card before to this one. @param {MouseEvent} event */
  function onClick(event) {
    const card = event.target instanceof Element && event.target.closest("[data-post]");
    if (!isOn || !(card instanceof HTMLElement)) return;
    if (!(event.target instanceof HTMLInputElement)) event.preventDefault();
    event.stopPropagation();
    const shown = cards();
    const [to, from] = [shown.indexOf(card), event.shiftKey ? shown.map(idOf).indexOf(lastId) : -1];
    choose(from < 0 ? [card] : shown.slice(Math.min(from, to), Math.max(from, to) + 1), !chosen.has(idOf(card)));
    lastId = idOf(card);
  }

  grid.addEventListener("click", onClick, { capture: true });
  new MutationObserver(() => cards().forEach(mark)).observe(grid, { childList: true, subtree: true });
  grid.before(h("div", { class: "selection" }, start, bar));
}

/** @param {HTMLElement} card */
const tick = (card) =>
  h("input", { class: "tick", type: "checkbox", "aria-label": card.querySelector(".card-title")?.textContent });

/** @param {HTMLElement} card */
function isInView(card) {
  const { top, height } = card.getBoundingClientRect();
  return top + height / 2 > 0 && top + height / 2 < innerHeight;
}

/** @param {(changes: object) => Promise<unknown>} apply */
const editForm = (apply) =>
  form(
    {
      label: "Save changes",
      send: ({ addTags, removeTags, nsfw }) =>
        apply({
          addTags: parseTags(addTags),
          removeTags: parseTags(removeTags),
          ...(nsfw && { nsfw: nsfw === "yes" }),
        }),
    },
    tagsField("Add tags", "addTags"),
    tagsField("Remove tags", "removeTags"),
    field("NSFW", select("nsfw", "", { "": "Leave as it is", yes: "Mark as NSFW", no: "Mark as safe" })),
  );
