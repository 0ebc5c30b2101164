// Where each card goes. Heights come from the sizes that the API gives, so nothing moves when a picture loads.

import { shownMedia } from "./best-copy.js";

/** The room under each picture, which grid.css fills. A search result has two lines for why it matched. */
const [CAPTION, RESULT_CAPTION] = [52, 68];
/** Height over width. A picture beyond these is cropped in the grid. */
const [FLATTEST, TALLEST] = [0.45, 2];

export class Masonry {
  /** Each goes to the shortest column, so `top` never decreases. @type {{ left: number, top: number, picture: number }[]} */
  places = [];
  #bottoms;
  #gap;

  /** @param {number} width */
  constructor(width) {
    const isPhone = width < 600;
    const columns = Math.max(2, Math.floor(width / (isPhone ? 180 : 260)));
    this.width = width;
    this.#gap = isPhone ? 10 : 20;
    this.#bottoms = Array.from({ length: columns }, () => 0);
    this.cardWidth = (width - this.#gap * (columns - 1)) / columns;
  }

  get height() {
    return Math.max(...this.#bottoms);
  }

  /** Down to here, every column has cards. */
  get filled() {
    return Math.min(...this.#bottoms);
  }

  /** @param {Post} post */
  add(post) {
    const [{ width, height }] = shownMedia(post);
    const ratio = width && height ? Math.min(Math.max(height / width, FLATTEST), TALLEST) : 1;
    const [top, picture] = [this.filled, Math.round(this.cardWidth * ratio)];
    const column = this.#bottoms.indexOf(top);
    this.places.push({ left: column * (this.cardWidth + this.#gap), top, picture });
    this.#bottoms[column] = top + picture + (post.matched ? RESULT_CAPTION : CAPTION) + this.#gap;
  }

  /** The index of the first card that starts at or below `y`. @param {number} y */
  firstFrom(y) {
    let [low, high] = [0, this.places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.places[middle].top < y) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The indexes of the cards that may reach between two heights. @param {number} top @param {number} bottom */
  between(top, bottom) {
    const first = this.firstFrom(top - this.cardWidth * TALLEST - RESULT_CAPTION);
    return Array.from({ length: this.firstFrom(bottom) - first }, (_, offset) => first + offset);
  }
}
