// The sources, kept up to date, with an admin's controls.

import { send } from "./api.js";
import { h, prose } from "./dom.js";
import { patch } from "./patch.js";
import { poll } from "./poll.js";
import { viewer } from "./session.js";
import { sourceActions } from "./source-actions.js";
import { addSource } from "./source-add.js";
import { byUrgency, sourceFacts } from "./source-facts.js";

export function sourceList() {
  const [overview, list] = [h("div", { class: "sources-overview" }), h("div")];
  /** By id. A panel keeps its place, so that no button moves from under a finger. @type {Map<string, ReturnType<typeof sourcePanel>>} */
  const panels = new Map();
  const read = () => /** @type {Promise<SourceList>} */ (send("GET", viewer?.admin ? "/api/v1/sources" : "/sources"));

  /** @param {SourceList} sources */
  function draw(sources) {
    patch(overview, ...summary(sources));
    const ids = new Set(sources.items.map(({ id }) => id));
    for (const [id, { element }] of panels) {
      if (ids.has(id)) continue;
      element.remove();
      panels.delete(id);
    }
    for (const source of sources.items.toSorted(byUrgency).reverse()) {
      const panel = panels.get(source.id) ?? sourcePanel(source.id, refresh);
      if (!panels.has(source.id)) list.prepend(panel.element);
      panels.set(source.id, panel);
      panel.draw(source);
    }
  }

  const { status, refresh } = poll("The sources", read, draw);
  return h("div", {}, viewer?.admin && addSource(refresh), status, overview, list);
}

/** @param {string} id @param {() => Promise<void>} refresh */
function sourcePanel(id, refresh) {
  const [facts, actions] = [h("div", { class: "source-facts" }), viewer?.admin ? sourceActions(refresh) : null];
  /** @param {Source} source */
  function draw(source) {
    patch(facts, ...sourceFacts(source));
    actions?.draw(source);
  }
  return { element: h("section", { class: "panel source", "aria-label": id }, facts, actions?.element), draw };
}

/** @param {SourceList} sources */
function summary({ items, fileErrors = [], fileRefused = fileErrors.length > 0 }) {
  const enabled = items.filter(({ state }) => state !== "disabled");
  const healthy = enabled.filter(({ state }) => state === "ok");
  const none = items.length ? "No source is switched on." : "There are no sources yet.";
  const refusal = h(
    "div",
    { class: "error" },
    h("b", {}, "The latest edit of the sources file was refused."),
    " The last good list goes on running until the file is mended.",
    ...fileErrors.map((error) => h("p", {}, ...prose(error))),
  );
  return [
    h("p", { class: "lead" }, enabled.length ? `${healthy.length} of ${enabled.length} healthy.` : none),
    fileRefused && refusal,
  ];
}
