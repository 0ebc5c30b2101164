// A list of anything but posts, with a button for its next page.

import { getItems } from "./api.js";
import { button } from "./button.js";
import { fill, h } from "./dom.js";
import { failure, spinner } from "./notice.js";

const PAGE_SIZE = 50;

/** @template T @param {string} path @param {string} className @param {(item: T) => Child} row @param {Child} empty */
export function pagedList(path, className, row, empty) {
  const [list, footer] = [h("ul", { class: `items ${className}` }), h("div", { class: "items-footer" })];
  /** @param {string | null} after */
  async function read(after) {
    fill(footer, spinner());
    try {
      const { items, nextAfter } = /** @type {Page<T>} */ (await getItems(path, PAGE_SIZE, after));
      list.append(...items.map((item) => h("li", {}, row(item))));
      fill(footer, nextAfter ? button("Show more", () => read(nextAfter)) : !list.children.length && empty);
    } catch (error) {
      const retry = () => read(after);
      fill(footer, failure("The list did not load", error, retry));
    }
  }
  read(null);
  return h("div", {}, list, footer);
}
