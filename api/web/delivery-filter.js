// A delivery's filter, which is a query string of the feed's, as fields.

import { ApiError, getSources } from "./api.js";
import { plainInput } from "./delivery-target.js";
import { h } from "./dom.js";
import { checkbox, field } from "./form.js";
import { parseTags, tagsField } from "./tags-field.js";

const WORDS_HINT = "With commas between them. With the text model installed, words in the picture count too.";
const REST_HINT = "As in the feed's address, such as contentType=image&withoutTag=politics&withoutAuthor=bob.";

/** Whether a field can show this value so that it reads back the same. @type {Record<string, (value: string) => boolean>} */
const FITS_FIELD = {
  source: () => true,
  tag: (value) => !/[,#]/.test(value),
  without: (value) => !value.includes(","),
  minRating: (value) => /^-?\d+$/.test(value),
  nsfw: (value) => value === "show",
};

/** `main` and `rare` are fields, and `read` gives the filter that they hold. @param {string} filter */
export function filterFields(filter) {
  const [own, rest] = [new URLSearchParams(), new URLSearchParams()];
  for (const [name, value] of parse(filter)) {
    (Object.hasOwn(FITS_FIELD, name) && FITS_FIELD[name](value) ? own : rest).append(name, value);
  }
  const main = [
    sourceChoice(own.getAll("source")),
    tagsField("Only with all these tags", "tag", own.getAll("tag")),
    field("Muted words", plainInput("without", own.getAll("without").join(", ")), WORDS_HINT),
    field("Least rating", h("input", { name: "minRating", type: "number", value: own.get("minRating") })),
    checkbox("Send NSFW posts too", "nsfw", own.has("nsfw")),
  ];
  const rare = field("Further filters", plainInput("filter", String(rest)), REST_HINT);

  /** @param {FormData} values */
  function read(values) {
    /** @param {string} name */
    const text = (name) => String(values.get(name) ?? "").trim();
    const lists = {
      source: values.getAll("source").map(String),
      tag: parseTags(text("tag")),
      without: text("without").split(","),
      minRating: [text("minRating")],
      nsfw: [text("nsfw") && "show"],
    };
    const query = new URLSearchParams();
    for (const [name, list] of Object.entries(lists)) {
      for (const value of list) if (value.trim()) query.append(name, value.trim());
    }
    for (const [name, value] of parse(text("filter"))) query.append(name, value);
    // Another order or spelling of the same filter is no change.
    return sorted(String(query)) === sorted(filter) ? filter : String(query);
  }
  return { main, rare, read };
}

/** The server blames `filter`, also for what was typed into another field. @param {unknown} error @param {Record<string, string>} values */
export function atOwnField(error, values) {
  const [, detail, parameter] = (error instanceof ApiError && /^`filter`: (`(\w+)`.*)/.exec(error.detail)) || [];
  return parameter && values[parameter] ? new ApiError(422, { detail, parameter }) : error;
}

/** @param {string} filter A query string, or a whole address of the feed. */
const parse = (filter) => new URLSearchParams(filter.trim().replace(/^(\/|https?:\/\/)[^?]*/, ""));

/** @param {string} filter */
const sorted = (filter) => String(parse(filter)).split("&").sort().join("&");

/** The chosen ones are there at once, so that saving early loses none. @param {string[]} chosen */
function sourceChoice(chosen) {
  /** @param {string} id */
  const box = (id) =>
    h(
      "label",
      { class: "checkbox" },
      h("input", { type: "checkbox", name: "source", value: id, checked: chosen.includes(id) }),
      id,
    );
  const [boxes, hint] = [h("div", {}, ...chosen.map(box)), h("p", { class: "hint" }, "With none ticked, all of them.")];
  getSources().then(
    (sources) => boxes.append(...sources.flatMap(({ id }) => (chosen.includes(id) ? [] : box(id)))),
    () => hint.append(" The list of sources did not load."),
  );
  return h("fieldset", { class: "source-choice" }, h("legend", { class: "caption" }, "Sources"), boxes, hint);
}
