// The feed's address holds its search, filters and sort, under the API's own parameter names.

const MUTES = ["without", "withoutTag", "withoutAuthor", "withoutSource"];
export const FILTERS = ["q", "source", "tag", "author", "contentType", "maxAge", "minRating", ...MUTES];
const SWITCHES = ["nsfw", "reposts"];
const ORDER = ["sort", "period"];
/** What a search is limited to. Only `/search` knows these, so they allow no order but "best". */
const SCOPES = ["saved", "board"];

/** @param {URLSearchParams} query @param {string[]} names */
const only = (query, names) => new URLSearchParams([...query].filter(([name, value]) => value && names.includes(name)));

/** @param {string} path @param {URLSearchParams} query */
const address = (path, query) => (query.size ? `${path}?${query}` : path);

/** @param {URLSearchParams} query @param {Record<string, string | string[]>} changes An empty value removes. */
export function feedAddress(query, changes) {
  const next = new URLSearchParams(query);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) next.append(name, value);
  }
  if (sortOf(next) === defaultSort(next)) for (const name of ORDER) next.delete(name);
  return address("/", only(next, [...FILTERS, ...SWITCHES, ...ORDER, ...(wordsOf(next) ? SCOPES : [])]));
}

/** The feed under one more filter. Tags add up, and any other takes the place of its like. @param {URLSearchParams} query @param {string} name @param {string} value */
export const withFilter = (query, name, value) =>
  feedAddress(query, { [name]: name === "tag" ? [...new Set(query.getAll(name)).add(value)] : value });

/** @param {URLSearchParams} query */
export const showsNsfw = (query) => query.get("nsfw") === "show";

/** The search by picture, with the reader's choice about NSFW. @param {URLSearchParams} query */
export const pictureAddress = (query) => address("/picture", only(query, ["nsfw"]));

/** The feed under one filter. @param {string} name @param {string} value */
export const filteredBy = (name, value) => feedAddress(new URLSearchParams(), { [name]: value });

/** @param {URLSearchParams} query */
export const wordsOf = (query) => query.get("q")?.trim() ?? "";

/** @param {URLSearchParams} query */
export const isScoped = (query) => Boolean(wordsOf(query)) && only(query, SCOPES).size > 0;

/** @param {URLSearchParams} query */
const defaultSort = (query) => (wordsOf(query) ? "best" : "new");

/** @param {URLSearchParams} query */
export function sortOf(query) {
  const sort = query.get("sort")?.toLowerCase();
  return !sort || sort === "best" || isScoped(query) ? defaultSort(query) : sort;
}

/** An API route with the feed's filters. @param {string} path @param {URLSearchParams} query */
export const withFilters = (path, query) => address(path, only(query, [...FILTERS, ...SWITCHES]));

/** An API route with the feed's filters and order. @param {string} path @param {URLSearchParams} query */
export const withOrder = (path, query) =>
  ["best", "new", "random"].includes(sortOf(query))
    ? withFilters(path, query)
    : address(path, only(query, [...FILTERS, ...SWITCHES, ...ORDER]));

/** The API route that lists the posts for this address. @param {URLSearchParams} query */
export function postsUrl(query) {
  if (sortOf(query) === "best") return address("/search", only(query, [...FILTERS, ...SWITCHES, ...SCOPES]));
  return withOrder(sortOf(query) === "random" ? "/random" : "/feed", query);
}
