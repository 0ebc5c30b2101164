// An admin's buttons for one delivery.

import { call } from "./api.js";
import { isOffInFile } from "./delivery-facts.js";
import { openDeliveryForm } from "./delivery-form.js";
import { preview, sendTest } from "./delivery-trial.js";
import { button, dangerButton } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, fault } from "./form.js";

const CONSEQUENCE = "Its messages stay in the chat. What it sent is forgotten, so a new delivery may send that again.";

/** @param {string} id @param {() => Promise<void>} refresh */
export function deliveryActions(id, refresh) {
  /** As last drawn. @type {Delivery} */
  let delivery;
  const [refusal, outcome] = [fault(), h("div", { class: "outcome", role: "status" })];
  const path = `deliveries/${encodeURIComponent(id)}`;
  const isHalted = () => delivery.state === "paused" || delivery.state === "stopped";

  /** A button that ignores presses while it waits. @param {string} label @param {string} meanwhile @param {() => Promise<Child[]>} act */
  function action(label, meanwhile, act) {
    const element = button(label, async () => {
      if (element.ariaDisabled) return;
      element.ariaDisabled = "true";
      fill(refusal);
      fill(outcome, meanwhile);
      try {
        fill(outcome, ...(await act()));
      } catch (error) {
        fill(outcome);
        fill(refusal, ...explain(error));
      }
      element.ariaDisabled = null;
    });
    return element;
  }

  const look = action("Preview", "Looking…", () => preview({ id }, delivery.keys.best));
  const test = action("Send a test", "Sending…", () => sendTest({ id }));
  const pause = action("", "", async () => {
    await call("PATCH", path, { paused: !isHalted(), ...(delivery.keys.enabled === false && { enabled: null }) });
    await refresh();
    return [];
  });
  const edit = button("Edit", () => {
    // They would speak of the keys as they were.
    for (const old of [refusal, outcome]) fill(old);
    openDeliveryForm(delivery, refresh);
  });
  const remove = dangerButton("Delete", `Delete ${id}?`, CONSEQUENCE, () => call("DELETE", path).then(refresh));

  /** @param {Delivery} latest */
  function draw(latest) {
    delivery = latest;
    pause.textContent = isHalted() ? "Resume" : "Pause";
    pause.classList.toggle("primary", isHalted());
    pause.hidden = isOffInFile(delivery);
    edit.hidden = remove.hidden = delivery.inFile;
  }

  const buttons = h("div", { class: "actions" }, look, test, pause, edit, remove);
  return { element: h("div", {}, buttons, refusal, outcome), draw };
}
