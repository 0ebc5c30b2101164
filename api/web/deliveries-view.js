// The admin's page for deliveries: posts sent to Discord, Telegram or a webhook.

import { adminPage } from "./admin-page.js";
import { call } from "./api.js";
import { deliveryActions } from "./delivery-actions.js";
import { deliveryFacts } from "./delivery-facts.js";
import { openDeliveryForm } from "./delivery-form.js";
import { h } from "./dom.js";
import { patch } from "./patch.js";
import { poll } from "./poll.js";

const PURPOSE = "Send the best posts, or all new ones, to Discord, Telegram or a webhook. No picture is sent twice.";

/** @param {import("./router.js").Visit} visit */
export function deliveriesView({ setTitle }) {
  setTitle("Deliveries");
  const [list, none] = [h("div"), h("p", { class: "lead", hidden: true }, "There are no deliveries yet.")];
  /** By id. A panel keeps its place, so that no button moves from under a finger. @type {Map<string, ReturnType<typeof deliveryPanel>>} */
  const panels = new Map();
  const read = () => /** @type {Promise<{ items: Delivery[] }>} */ (call("GET", "deliveries"));

  /** @param {{ items: Delivery[] }} deliveries */
  function draw({ items }) {
    none.hidden = items.length > 0;
    for (const [id, { element }] of panels) {
      if (items.some((delivery) => delivery.id === id)) continue;
      element.remove();
      panels.delete(id);
    }
    for (const delivery of items.toReversed()) {
      const panel = panels.get(delivery.id) ?? deliveryPanel(delivery.id, refresh);
      if (!panels.has(delivery.id)) list.prepend(panel.element);
      panels.set(delivery.id, panel);
      panel.draw(delivery);
    }
  }

  const { status, refresh } = poll("The deliveries", read, draw);
  const click = () => openDeliveryForm(null, refresh);
  const add = h("button", { class: "button primary", type: "button", click }, "Add a delivery");
  return adminPage("Deliveries", h("p", { class: "lead" }, PURPOSE), h("p", {}, add), status, none, list);
}

/** @param {string} id @param {() => Promise<void>} refresh */
function deliveryPanel(id, refresh) {
  const [facts, actions] = [h("div", { class: "source-facts" }), deliveryActions(id, refresh)];
  /** @param {Delivery} delivery */
  function draw(delivery) {
    patch(facts, ...deliveryFacts(delivery));
    actions.draw(delivery);
  }
  return { element: h("section", { class: "panel source", "aria-label": id }, facts, actions.element), draw };
}
