// The path prefix. All other code writes addresses as if the page were at the root of its host.

/** "" or, for instance, "/memes". */
export const base = document.querySelector('meta[name="base"]')?.getAttribute("content") ?? "";

/** Puts the prefix before a path, and leaves any other address as it is. @param {string} path */
export const address = (path) => (/^\/(?!\/)/.test(path) ? base + path : path);

/** A URL's path without the prefix, or null if it lies outside. @param {{ pathname: string }} url */
export const pathOf = ({ pathname }) =>
  `${pathname}/`.startsWith(`${base}/`) ? pathname.slice(base.length) || "/" : null;

/** The current path, without the prefix. */
export const here = () => pathOf(location) ?? location.pathname;
