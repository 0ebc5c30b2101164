// Handing a post on: its address, or the picture itself.

import { address } from "./address.js";
import { call } from "./api.js";
import { shownMedia } from "./best-copy.js";
import { copyable, sendable } from "./copyable.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, form } from "./form.js";
import { spinner } from "./notice.js";
import { thumb } from "./post-row.js";
import { isPrivate, viewer } from "./session.js";
import { sharePictureButton } from "./share-picture.js";

/** @param {string} title @param {...Child} content */
const section = (title, ...content) => h("section", { class: "share-part" }, h("h3", {}, title), ...content);

/** @param {Post} post */
export function openShare(post) {
  const plain = copyable("Address", location.origin + address(`/p/${post.id}`));
  const links = isPrivate
    ? [section("For members", plain), section("For someone outside", outsiderLink(post))]
    : [section("A link", viewer ? shortLink(post, plain) : plain)];
  const files = shownMedia(post).map((_, index) => h("li", {}, thumb(post, index), sharePictureButton(post, index)));
  openDialog("Share this post", () => [h("ul", { class: "share-files" }, ...files), ...links]);
}

/** @param {Post} post @param {HTMLElement} plain */
function shortLink(post, plain) {
  const element = h("div", { class: "form" }, spinner());
  /** @type {Promise<Link>} */ (call("POST", "links", { postId: post.id })).then(
    ({ shortUrl, code }) =>
      fill(element, copyable("Short link", shortUrl), h("a", { href: `/links/${code}` }, "Its clicks and QR code")),
    (error) => fill(element, h("p", { class: "error" }, "No short link was made. ", ...explain(error)), plain),
  );
  return element;
}

/** Looking makes no link: that takes a press. @param {Post} post */
function outsiderLink(post) {
  const element = h("div", { class: "form", tabindex: -1 }, spinner());
  /** @param {string} text */
  const note = (text) => h("p", { class: "muted" }, text);
  /** @param {...Child} content */
  function show(...content) {
    if (element.contains(document.activeElement)) element.focus();
    fill(element, ...content);
  }
  /** @param {string} text */
  function offer(text) {
    const send = async () => present(await call("POST", "shares", { postId: post.id }));
    show(note(text), form({ label: "Make a link", send }));
  }
  /** @param {Share} share */
  function present({ url, token }) {
    const send = () => call("DELETE", `shares/${token}`).then(() => offer("Your link no longer works."));
    const takeBack = form({ label: "Take it back", send });
    takeBack.querySelector("button")?.classList.remove("primary");
    show(sendable("Link for outsiders", url), note("Whoever has it sees this post, and nothing else."), takeBack);
  }
  /** @type {Promise<Page<Share>>} */ (call("GET", `shares?postId=${post.id}&count=1000`)).then(
    ({ items }) => {
      const mine = items.find(({ username }) => username === viewer?.username);
      if (mine) present(mine);
      else offer("A link that shows only this post, without a login. You can take it back.");
    },
    (error) => show(h("p", { class: "error" }, ...explain(error))),
  );
  return element;
}
