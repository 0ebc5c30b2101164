// Lets an admin choose which copy a group shows, and part a post that was wrongly folded into it.

import { send } from "./api.js";
import { compared } from "./comparison.js";
import { otherCopies } from "./copy-list.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { form } from "./form.js";
import { afterChange } from "./router.js";

/** @param {Post} post */
export function openCopies(post) {
  const shownId = post.bestCopy?.id ?? post.id;
  /** @param {Post} copy */
  const row = (copy) =>
    compared(
      copy,
      copy.id === shownId && h("b", { class: "shown" }, "Shown now"),
      change(copy.id === shownId ? "Always show this" : "Show this one", post, { bestCopy: copy.id }),
      copy.repostOf ? change("Not a copy", copy, { repostOf: null }) : h("p", { class: "muted" }, "Collected first"),
    );
  const { list, footer } = otherCopies(post, row);
  list.classList.add("side-by-side");
  list.prepend(h("li", {}, row(post)));
  const hint = "The feed shows these as one post. What you decide here lasts until an admin changes it.";
  openDialog("Copies of this post", () => [
    h("p", { class: "muted", tabindex: -1, autofocus: true }, hint),
    list,
    footer,
    change("Show the best one automatically", post, { bestCopy: null }),
  ]).classList.add("wide");
}

/** A button that edits a post, with room for a refusal. @param {string} label @param {Post} post @param {object} fields */
function change(label, post, fields) {
  const element = form({ label, send: () => send("PATCH", `/feed/${post.id}`, fields).then(() => afterChange()) });
  element.querySelector("button")?.classList.remove("primary");
  return element;
}
