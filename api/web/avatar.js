// A user's picture, or else their initial.

import { h } from "./dom.js";

/** @param {{ username: string, avatarUrl?: string | null }} user */
export function avatar({ username, avatarUrl }) {
  // The page's policy allows its own origin, which need not be PUBLIC_URL.
  const url = avatarUrl && new URL(avatarUrl);
  return url
    ? h("img", { class: "avatar", src: location.origin + url.pathname + url.search, alt: "" })
    : h("span", { class: "avatar", "aria-hidden": "true" }, username[0].toUpperCase());
}
