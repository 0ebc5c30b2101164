// Keeps a part of a view up to date.

import { button } from "./dialog.js";
import { fill, h, whileShown } from "./dom.js";
import { explain } from "./form.js";

const PAUSE_MS = 4000;

/**
 * Calls `draw` with each answer of `read`, while `status` is shown. `status` says so when there is none.
 * @template T @param {string} what @param {() => Promise<T>} read @param {(answer: T) => void} draw
 */
export function poll(what, read, draw) {
  const message = h("span", { role: "alert" });
  const trouble = h("p", { class: "error stale", hidden: true }, message, button("Try again", refresh));
  /** @type {Date | undefined} */
  let readAt;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  /** Tells a late reply that it is no longer wanted. */
  let turn = 0;

  function later() {
    timer = setTimeout(() => status.isConnected && (document.hidden ? later() : refresh()), PAUSE_MS);
  }

  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn;
    try {
      const answer = await read();
      if (mine !== turn) return;
      readAt = new Date();
      trouble.hidden = true;
      draw(answer);
    } catch (error) {
      if (mine !== turn) return;
      const state = readAt ? `are shown as of ${readAt.toLocaleTimeString()}` : "did not load";
      fill(message, `${what} ${state}. `, ...explain(error));
      trouble.hidden = false;
    }
    later();
  }

  /** @type {HTMLElement} */
  const status = h("div", {}, trouble, whileShown(refresh));
  return { status, refresh };
}
