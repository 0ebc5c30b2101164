// Trying a delivery out: what it would send, and whether the service takes a message.

import { call } from "./api.js";
import { h } from "./dom.js";
import { titleOf, warningOf } from "./format.js";
import { thumb } from "./post-row.js";

/** @param {DeliveryKeys} fields An `id` alone stands for that delivery. @param {number | undefined} best */
export async function preview(fields, best) {
  const { items } = /** @type {{ items: Post[] }} */ (await call("POST", "deliveries/preview", fields));
  if (!items.length)
    return [h("p", {}, "No post would be sent now: none matches that is new enough and still unsent.")];
  const meaning = best ? "These would be sent now." : "These are the newest that match. It sends only later ones.";
  return [h("p", {}, meaning), h("ul", { class: "samples" }, ...items.map(sample))];
}

/** Not a link, since following one would close the form. @param {Post} post */
function sample(post) {
  const warning = warningOf(post);
  return h(
    "li",
    {},
    thumb(post),
    h("span", { class: "target", dir: "auto" }, warning && `${warning}: `, titleOf(post)),
  );
}

/** @param {object} keys With an `id`, those left out are that delivery's. */
export async function sendTest(keys) {
  await call("POST", "deliveries/test", keys);
  return [h("p", { class: "done" }, "The test message was accepted. See that it shows where it should.")];
}
