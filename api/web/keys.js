// Single-key shortcuts.

/**
 * Keys keep their usual meaning in a field, a video player, a dialog or a menu, and with a modifier.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions By `KeyboardEvent.key`.
 * @param {AbortSignal} [signal]
 */
export function onKeys(actions, signal) {
  /** @param {KeyboardEvent} event */
  const listener = (event) => {
    const isTaken = event.target instanceof Element && event.target.closest("input, select, textarea, video, dialog");
    if (document.querySelector(":popover-open")) return;
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  };
  addEventListener("keydown", listener, { signal });
}
