// Line icons, on a 24-unit square.

/** @type {Record<string, string>} */
const PATHS = {
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",
  picture: "M6 4h12q3 0 3 3v10q0 3-3 3H6q-3 0-3-3V7q0-3 3-3M3 16l5-5 8 9m-3-4 3-3 5 4m-5-8h.1",
  keys: "M5 6h14q3 0 3 3v6q0 3-3 3H5q-3 0-3-3V9q0-3 3-3m2 4h.1m5 0h.1m5 0h.1M8 14h8",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5",
  up: "M12 19V5m-6 6 6-6 6 6",
  down: "m6 9 6 6 6-6",
  left: "m15 6-6 6 6 6",
  right: "m9 6 6 6-6 6",
  back: "M19 12H5m6-6-6 6 6 6",
  out: "M7 17 17 7M8 7h9v9",
  close: "m6 6 12 12M18 6 6 18",
  play: "M7 5v14l12-7z",
  gallery: "M4 9h11v11H4zm5-5h11v11",
  hidden: "M2 12q10-13 20 0-10 13-20 0M4 3l16 18",
  comment: "M4 5h16v11h-9l-4 4v-4H4z",
  link: "M10 7H7a5 5 0 0 0 0 10h3m4-10h3a5 5 0 0 1 0 10h-3m-6-5h8",
  plus: "M12 5v14M5 12h14",
  check: "m5 13 4 4L19 7",
  save: "M6 4h12v17l-6-5-6 5z",
  rss: "M5 11a8 8 0 0 1 8 8M5 4a15 15 0 0 1 15 15M5.5 18.5h.1",
};
const SVG = "http://www.w3.org/2000/svg";

/** @param {string} name */
export function icon(name) {
  const [svg, path] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "path")];
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
