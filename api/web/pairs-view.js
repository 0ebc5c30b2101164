// Pairs of posts that may be copies, for an admin's yes or no.

import { adminPage } from "./admin-page.js";
import { send } from "./api.js";
import { sideBySide } from "./comparison.js";
import { fill, h, whileShown } from "./dom.js";
import { explain, fault } from "./form.js";
import { counted, titleOf } from "./format.js";
import { onKeys } from "./keys.js";
import { notice } from "./notice.js";
import { pagedList } from "./paged-list.js";

/** @param {import("./router.js").Visit} visit */
export function pairsView({ setTitle }) {
  setTitle("Doubtful pairs");
  const empty = notice("No doubtful pairs", h("p", {}, "Posts that may be copies of each other will wait here."));
  const list = pagedList("doubtful-pairs", "pairs", (pair) => pairRow(pair, () => step(1)), empty);
  const rows = () => [.../** @type {NodeListOf<HTMLElement>} */ (list.querySelectorAll(".doubtful"))];
  /** The pair with the focus, or else the first unanswered one. A key must not answer one that is out of sight. */
  function current() {
    const inView = rows().filter(isInView);
    const focused = inView.find((row) => row.contains(document.activeElement));
    return focused ?? inView.find((row) => !row.querySelector('[aria-pressed="true"]'));
  }
  /** After the last pair comes "Show more", if there are more. @param {1 | -1} direction */
  function step(direction) {
    const stops = [
      ...rows(),
      .../** @type {NodeListOf<HTMLElement>} */ (list.querySelectorAll(".items-footer button")),
    ];
    const from = current() ?? rows().find(isInView);
    const to = from?.contains(document.activeElement) ? stops[stops.indexOf(from) + direction] : from;
    to?.focus({ preventScroll: true });
    to?.scrollIntoView({ block: "start" });
  }
  /** A key that is held down answers only once. @param {string} answer @returns {(event: KeyboardEvent) => void} */
  const press = (answer) => (event) => {
    const button = !event.repeat && current()?.querySelector(`[value="${answer}"]`);
    if (!(button instanceof HTMLElement)) return;
    button.focus({ preventScroll: true });
    button.click();
  };
  /** @param {string} name */
  const key = (name) => h("kbd", {}, name);
  return adminPage(
    "Pairs",
    h(
      "p",
      { class: "lead" },
      "Is it the same meme twice? Yes folds the two into one post, and No keeps them apart. ",
      h("span", { class: "key-hint" }, key("y"), " and ", key("n"), " answer, ", key("j"), " and ", key("k"), " move."),
    ),
    list,
    whileShown((signal) => onKeys({ y: press("yes"), n: press("no"), j: () => step(1), k: () => step(-1) }, signal)),
  );
}

/** @param {HTMLElement} row */
function isInView(row) {
  const { top, bottom, height } = row.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) > Math.min(height, innerHeight) / 2;
}

/** It stays in its place once answered, so that a slip can be corrected. @param {DoubtfulPair} pair @param {() => void} goOn */
function pairRow({ post, other }, goOn) {
  const [outcome, refusal] = [h("span", { class: "done", role: "status" }), fault()];
  let [isSending, wasJoined] = [false, false];

  /** @param {boolean} isCopy @param {Event} click */
  async function answer(isCopy, click) {
    if (isSending) return;
    isSending = true;
    fill(refusal);
    fill(outcome, "Saving…");
    try {
      await send("PATCH", `/feed/${post.id}`, { repostOf: isCopy ? other.id : null });
      [yes.ariaPressed, no.ariaPressed] = [String(isCopy), String(!isCopy)];
      const left =
        wasJoined && post.repostCount > 0 && ` Check its ${counted(post.repostCount, "repost")} on the other post.`;
      fill(outcome, ...(isCopy ? ["Joined."] : ["Kept apart.", left]));
      wasJoined ||= isCopy;
      // Under a finger or a mouse, the page stands still.
      const isByKey = click instanceof MouseEvent && !click.detail;
      if (isByKey && element.contains(document.activeElement)) goOn();
    } catch (error) {
      fill(outcome);
      fill(refusal, ...explain(error));
    }
    isSending = false;
  }

  const button = { class: "button", type: "button", "aria-pressed": "false" };
  const yes = h("button", { ...button, value: "yes", click: (click) => answer(true, click) }, "Yes, the same");
  const no = h("button", { ...button, value: "no", click: (click) => answer(false, click) }, "No, different");
  const element = h(
    "div",
    { class: "doubtful", role: "group", "aria-label": `${titleOf(other)} and ${titleOf(post)}`, tabindex: -1 },
    sideBySide([other, post]),
    h("div", { class: "answers" }, yes, no, outcome),
    refusal,
  );
  return element;
}
