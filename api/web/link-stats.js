// A short link's clicks, by day and by where they came from.

import { fill, h } from "./dom.js";
import { counted } from "./format.js";

const DAY_MS = 86_400_000;
/** How many days the chart shows. The server keeps 400. */
const SPANS = { "30 days": 30, "90 days": 90, Year: 365 };
const DATE = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

/** @param {Stats} stats */
export function linkStats(stats) {
  const apart = `Not counted: ${counted(stats.bots, "bot")} and ${counted(stats.previews, "link preview")}.`;
  const { referrers: Referrers, browsers: Browsers, platforms: Platforms, countries: Countries } = stats;
  const breakdowns = Object.entries({ Referrers, Browsers, Platforms, Countries }).map(breakdown);
  const plot = h("div");
  const spans = Object.entries(SPANS).map(([label, length]) => {
    const click = () => {
      for (const other of spans) other.ariaPressed = String(other === choice);
      fill(plot, ...chart(stats.days, length));
    };
    const choice = h("button", { class: "button", type: "button", click }, label);
    return choice;
  });
  spans[0].click();
  const top = h(
    "div",
    { class: "row" },
    h("h2", {}, counted(stats.clicks, "click")),
    h("div", { class: "actions" }, ...spans),
  );
  return [
    h("section", { class: "panel" }, top, plot, h("p", { class: "muted" }, `Days are in UTC. ${apart}`)),
    h("div", { class: "breakdowns" }, ...breakdowns),
  ];
}

/** @template {HTMLElement} T @param {T} element @param {number} share */
function sized(element, share) {
  element.style.setProperty("--share", String(share));
  return element;
}

/** @param {Record<string, number>} counts By date. @param {number} length */
function chart(counts, length) {
  const days = Array.from({ length }, (_, index) => {
    const date = new Date(Date.now() - (length - 1 - index) * DAY_MS);
    const clicks = counts[date.toISOString().slice(0, 10)] ?? 0;
    return { date: DATE.format(date), clicks, text: `${DATE.format(date)}: ${counted(clicks, "click")}` };
  });
  const most = Math.max(1, ...days.map(({ clicks }) => clicks));
  const spoken = days.flatMap(({ clicks, text }) => (clicks ? text : [])).join("; ") || "none";
  const bars = days.map(({ clicks, text }) => sized(h("span", { title: text }), clicks / most));
  return [
    h("p", { class: "axis" }, most.toLocaleString("en")),
    h("div", { class: "chart", role: "img", "aria-label": `Clicks by day. ${spoken}` }, ...bars),
    h("p", { class: "axis" }, h("span", {}, days[0].date), h("span", {}, days[length - 1].date)),
  ];
}

/** @param {[title: string, counts: Record<string, number>]} entry */
function breakdown([title, counts]) {
  const rows = Object.entries(counts).sort(([, a], [, b]) => b - a);
  if (!rows.length) return null;
  const items = rows.map(([name, count]) =>
    sized(h("li", {}, h("span", {}, name), h("b", {}, count.toLocaleString("en"))), count / rows[0][1]),
  );
  return h("section", { class: "panel" }, h("h2", {}, title), h("ul", { tabindex: 0, "aria-label": title }, ...items));
}
