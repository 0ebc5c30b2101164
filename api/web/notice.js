// What stands in for content: waiting, nothing, or a failure.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { reload } from "./router.js";
import { loginAddress } from "./session.js";

export const spinner = () => h("div", { class: "spinner", role: "img", "aria-label": "Loading" });

/** @param {string} heading @param {...Child} body */
export const notice = (heading, ...body) =>
  h(
    "div",
    { class: "notice" },
    h("img", { src: "/assets/mark.svg", alt: "", width: 72, height: 72 }),
    h("h2", {}, heading),
    ...body,
  );

/** @param {string} heading @param {unknown} error @param {() => unknown} retry */
export const failure = (heading, error, retry) =>
  notice(
    heading,
    h("p", {}, error instanceof Error ? error.message : String(error)),
    error instanceof ApiError && error.status === 401
      ? h("a", { class: "button primary", href: loginAddress() }, "Log in")
      : h("button", { class: "button primary", type: "button", click: retry }, "Try again"),
  );

/** A view of one thing that has to be fetched. @template T @param {string} noun @param {Promise<T>} fetching @param {(thing: T) => Child[]} draw */
export function loaded(noun, fetching, draw) {
  const element = h("div", {}, spinner());
  fetching.then(
    (thing) => fill(element, ...draw(thing)),
    (error) => {
      const isGone = error instanceof ApiError && (error.status === 404 || error.status === 410);
      fill(element, isGone ? gone(noun) : failure(`The ${noun} did not load`, error, reload));
    },
  );
  return element;
}

/** A part of the page whose code has to be fetched. @template T @param {Promise<T>} importing @param {(code: T) => Child} draw */
export function imported(importing, draw) {
  const element = h("div", {}, spinner());
  importing.then(
    (code) => fill(element, draw(code)),
    // A browser may remember a failed import until the page is loaded anew.
    () =>
      fill(
        element,
        failure("This page did not load", new ApiError(0), () => location.reload()),
      ),
  );
  return element;
}

/** @param {string} noun */
const gone = (noun) =>
  notice(
    `This ${noun} is not here`,
    h("p", {}, "It was removed, or the address is incomplete."),
    h("a", { class: "button primary", href: "/" }, "Go to the feed"),
  );
