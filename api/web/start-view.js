// The first admin's steps, from an empty site to one with members.

import { accessChoice } from "./access-view.js";
import { h } from "./dom.js";
import { invitations } from "./invitations.js";
import { searchPanel } from "./search-status.js";
import { sourceList } from "./source-list.js";

/** @param {number} index */
const stepAddress = (index) => `/admin/start?step=${index + 1}`;

/** @type {{ name: string, title: string, lead: string, draw: () => Child }[]} */
const STEPS = [
  {
    name: "Access",
    title: "Who can see this site?",
    lead: "You can change this, and all that follows, under Admin in your account's menu.",
    draw: () => accessChoice("Save and go on", stepAddress(1)),
  },
  {
    name: "Sources",
    title: "Where do the pictures come from?",
    lead: "Add the places that you like, and their new posts arrive by themselves. Members can also upload their own.",
    draw: sourceList,
  },
  {
    name: "Search",
    title: "Search inside the pictures?",
    lead: "Titles and tags are searched either way. You need not wait here for the download.",
    draw: searchPanel,
  },
  {
    name: "People",
    title: "Who else gets in?",
    lead: "Make a link for each person, and send it to them any way you like.",
    draw: invitations,
  },
];

/** @param {import("./router.js").Visit} visit */
export function startView({ query, setTitle }) {
  const current = STEPS[Number(query.get("step")) - 1] ?? STEPS[0];
  const next = STEPS.indexOf(current) + 1;
  setTitle(current.title);
  const steps = STEPS.map((step, index) =>
    h("li", {}, h("a", { href: stepAddress(index), "aria-current": step === current && "step" }, step.name)),
  );
  const [href, label] = STEPS[next] ? [stepAddress(next), `Next: ${STEPS[next].name}`] : ["/", "Go to the feed"];
  return h(
    "div",
    { class: "page admin start" },
    h("nav", { "aria-label": "First steps" }, h("ol", {}, ...steps)),
    h("h1", {}, current.title),
    h("p", { class: "lead" }, current.lead),
    current.draw(),
    h("p", { class: "onward" }, h("a", { class: "button primary", href }, label)),
  );
}
