// Builds elements. Strings only ever become text nodes or attribute values, never markup.

import { address } from "./address.js";

const ADDRESSES = ["href", "src", "action"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} [attributes]
 *   A function listens to the event of that name; `false` and `null` leave the attribute out. Paths get the prefix.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (typeof value === "string" && ADDRESSES.includes(name)) element.setAttribute(name, address(value));
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** An element of shell.html. @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Text of our own, in which backticks mark code. @param {string} text */
export const prose = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));

/**
 * A link to an address that a stranger wrote, or null unless it is http(s).
 * @param {string | null} url @param {string} className @param {(host: string) => Child[]} label
 */
export function outboundLink(url, className, label) {
  if (!url || !URL.canParse(url)) return null;
  const { protocol, href, hostname } = new URL(url);
  if (protocol !== "http:" && protocol !== "https:") return null;
  const attributes = { class: className, href, target: "_blank", rel: "noopener noreferrer nofollow" };
  return h("a", attributes, ...label(hostname.replace(/^www\./, "")));
}

class WhileShown extends HTMLElement {
  #shown = new AbortController();

  /** @param {(signal: AbortSignal) => void} start */
  constructor(start) {
    super();
    this.start = start;
  }

  connectedCallback() {
    this.#shown = new AbortController();
    this.start(this.#shown.signal);
  }

  disconnectedCallback() {
    this.#shown.abort();
  }
}
customElements.define("while-shown", WhileShown);

/**
 * An invisible element that calls `start` whenever it enters the document, and aborts the signal when it leaves.
 * The router keeps old views for Back, and this is how they stop listening meanwhile.
 * @param {(signal: AbortSignal) => void} start
 */
export const whileShown = (start) => new WhileShown(start);
