// The posts of any URL that answers with a PostPage, read a page at a time.

import { getPage } from "./api.js";
import { lookUpSaves } from "./save.js";
import { watchWrites } from "./writes.js";

export const PAGE_SIZE = 40;

export class Walk {
  /** In order, each once: ranked and random pages may repeat a post. @type {Post[]} */
  posts = [];
  isDone = false;
  /** Whether a write may have changed the posts since they were read. */
  isOutdated = watchWrites("posts");
  #start = () => {};
  /** Settles once the first page is read. @type {Promise<void>} */
  started = new Promise((resolve) => {
    this.#start = resolve;
  });
  /** @type {Set<string>} */
  #ids = new Set();
  /** @type {Promise<void> | null} */
  #reading = null;
  #url;
  #options;

  /**
   * @param {string} path
   * @param {object} [options]
   * @param {RequestInit} [options.init]
   * @param {Post[]} [options.known] These come first.
   * @param {boolean} [options.isRandom] Such a list has no cursor, and is asked again until it gives nothing new.
   * @param {URLSearchParams} [options.filters] The reader's, which the links on a post's page keep.
   * @param {(post: Post) => boolean} [options.isWanted]
   */
  constructor(path, options = {}) {
    this.#url = new URL(path, location.href);
    this.#url.searchParams.set("count", String(PAGE_SIZE));
    this.#options = options;
    this.filters = options.filters ?? new URLSearchParams();
    this.#add(options.known ?? []);
  }

  /** What was searched for, if anything. */
  get words() {
    return this.#url.searchParams.get("q") ?? "";
  }

  /** @param {string} id */
  has(id) {
    return this.#ids.has(id);
  }

  /** Reads one page, which may add nothing and still not be the last. After a failure it can be called again. */
  more() {
    this.#reading ??= this.#read().finally(() => {
      this.#reading = null;
    });
    return this.#reading;
  }

  async #read() {
    const { items, nextAfter } = await getPage(this.#url.pathname + this.#url.search, this.#options.init);
    const before = this.posts.length;
    this.#add(items);
    // In arrival order there is always a cursor, and at the end it stands still.
    const hasMoved = nextAfter !== null && nextAfter !== this.#url.searchParams.get("after");
    if (hasMoved) this.#url.searchParams.set("after", nextAfter);
    this.isDone = this.#options.isRandom ? this.posts.length === before : !hasMoved;
    this.#start();
  }

  /** @param {Post[]} posts */
  #add(posts) {
    for (const post of posts.filter(this.#options.isWanted ?? Boolean)) {
      if (!this.#ids.has(post.id)) this.posts.push(post);
      this.#ids.add(post.id);
    }
    lookUpSaves(posts);
  }
}
