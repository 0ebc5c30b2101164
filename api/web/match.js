// Why a search found a post.

import { h } from "./dom.js";
import { clipped, oneLine, warningOf } from "./format.js";

/** About what the two lines of a card hold on a phone. */
const VISIBLE_CHARS = 44;
const LEAD_CHARS = 12;
const EXCERPT_CHARS = 110;

/** @type {Record<string, string>} */
const PLACES = { text: "the picture's text", title: "the title", tags: "the tags", description: "the description" };
const LIST = new Intl.ListFormat("en");

/** Finds any of the words, but not inside a longer one. @param {string[]} words */
function pattern(words) {
  const choices = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      // Chinese and Japanese, which have no letter case, have no spaces between their words either.
      return /[\p{Cased}\d]/u.test(word) ? `(?<![\\p{Cased}\\d])${literal}(?![\\p{Cased}\\d])` : literal;
    });
  return new RegExp(`(${choices.join("|") || "(?!)"})`, "gu");
}

/** @param {string} text @param {string[]} words */
export const marked = (text, words) =>
  text.split(pattern(words)).map((piece, index) => (index % 2 ? h("mark", {}, piece) : piece));

/** From just before where the words stand closest together, and how much of them that is. @param {string} text @param {string[]} words */
function excerpt(text, words) {
  const hits = [...text.matchAll(pattern(words))];
  if (!hits.length) return { quote: "", score: 0 };
  // By length and without repeats, so that "the" counts for little.
  const scores = hits.map(({ index }, at) => {
    const near = hits.slice(at, at + VISIBLE_CHARS).filter((hit) => hit.index < index + VISIBLE_CHARS);
    return [...new Set(near.map(([word]) => word))].join("").length;
  });
  const score = Math.max(...scores);
  const best = hits[scores.indexOf(score)].index;
  if (best <= LEAD_CHARS) return { quote: clipped(text, EXCERPT_CHARS), score };
  const start = Math.min(text.indexOf(" ", best - LEAD_CHARS) + 1 || best, best);
  return { quote: `…${clipped(text.slice(start), EXCERPT_CHARS)}`, score };
}

/** @param {string} text */
const letters = (text) => [...new Set(text.toLowerCase().split(" "))].join("").length;

/** @param {Post} post A search result. @param {string} typed @returns {Child[]} */
export function whyMatched(post, typed) {
  const { matched = [], matchedWords = [] } = post;
  // "A dog on the moon" did not find a picture by the "the" in its caption.
  if (matched.includes("meaning") && 3 * letters(matchedWords.join(" ")) < letters(typed))
    return ["Looks like what you describe"];
  /** @type {Record<string, (string | null)[]>} */
  const quotable = {
    text: post.media.map(({ text }) => text),
    tags: post.tags.map((tag) => `#${tag}`),
    description: [post.description, ...post.media.map(({ alt }) => alt)],
  };
  // A quote would give away what the veil hides. And there is none if the words are in a repost.
  const [best] = (warningOf(post) ? [] : matched)
    .map((place) => ({ place, ...excerpt(oneLine(quotable[place]?.join(" ") ?? ""), matchedWords) }))
    .toSorted((a, b) => b.score - a.score);
  if (best?.quote) {
    const pieces = marked(best.quote, matchedWords);
    return best.place === "text" ? [h("q", {}, ...pieces)] : pieces;
  }
  const places = matched.flatMap((place) => PLACES[place] ?? []);
  return places.length ? [`Found in ${LIST.format(places)}`] : [];
}
