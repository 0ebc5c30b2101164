// Numbers and times, for people.

import { shownMedia } from "./best-copy.js";
import { h } from "./dom.js";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} number */
export const compact = (number) => COMPACT.format(number);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bytes */
export const fileSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** "PNG · 800 × 600 · 52 kB" @param {Media} media */
export const fileFacts = ({ mime, width, height, bytes }) =>
  [mime.split("/")[1].toUpperCase(), width && `${width} × ${height}`, fileSize(bytes)].filter(Boolean).join(" · ");

/** "3h ago" or "in 5m", with the full date as its tooltip. @param {number} seconds Unix time. */
export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const ahead = seconds - Date.now() / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(ahead) >= length);
  const near = ahead > 1 ? "in a moment" : "just now";
  const text = unit ? RELATIVE.format(Math.trunc(ahead / unit[1]), unit[0]) : near;
  return h("time", { datetime: date.toJSON(), title: date.toLocaleString() }, text);
}

/** @param {string} text */
export const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** On one line, and cut after a word if it is longer than `most`. @param {string} text @param {number} most */
export function clipped(text, most) {
  const characters = [...oneLine(text)];
  if (characters.length <= most) return characters.join("");
  const space = characters.lastIndexOf(" ", most);
  return `${characters.slice(0, space > most / 2 ? space : most).join("")}…`;
}

/** The start of the text in a post's first picture, unless that is veiled. @param {Post} post */
export const openingOf = (post) => (warningOf(post) ? "" : clipped(shownMedia(post)[0].text ?? "", 80));

/** @param {Post} post */
export const titleOf = (post) =>
  post.title || post.description.slice(0, 120) || shownMedia(post)[0].alt || openingOf(post) || "Untitled";

/** Why the post is blurred, if it is. @param {Post} post */
export const warningOf = (post) => (post.nsfw && "NSFW") || (post.spoiler && "Spoiler") || null;
