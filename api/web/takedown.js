// Destroying a post for good: what would go, and then what went.

import { send } from "./api.js";
import { groupOf, withOwnFiles } from "./best-copy.js";
import { originOf } from "./copy-list.js";
import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { explain, form } from "./form.js";
import { counted } from "./format.js";
import { spinner } from "./notice.js";
import { postRow } from "./post-row.js";
import { afterChange } from "./router.js";

const LIST = new Intl.ListFormat("en");

/** @param {Post} post */
export function askToTakeDown(post) {
  // The focus starts on the text, so that a second Enter does not confirm.
  const content = h("div", { class: "form", tabindex: -1, autofocus: true }, spinner());
  async function takeDown() {
    const outcome = /** @type {Takedown} */ (await send("DELETE", `/feed/${post.id}`));
    afterChange("/");
    report(outcome);
  }
  /** @param {TakedownPlan} plan */
  function ask({ posts, filesCount, savesCount, avatars }) {
    const group = groupOf(posts.find(({ id }) => id === post.id) ?? post);
    const [own, others] = [posts.filter((it) => groupOf(it) === group), posts.filter((it) => groupOf(it) !== group)];
    fill(
      content,
      h(
        "p",
        {},
        "This destroys ",
        h("b", {}, `${counted(posts.length, "post")} and ${counted(filesCount, "file")}`),
        savesCount > 0 && `, with ${counted(savesCount, "save")} by members`,
        ".",
      ),
      doomed(own.length > 1 ? "This post and its reposts" : "This post", own),
      others.length > 0 &&
        doomed(
          counted(others.length, "other post"),
          others,
          "These are not its reposts, but they share a picture with it. Each goes whole, with all its other pictures.",
        ),
      avatars.length > 0 && h("p", { class: "warning" }, `It also removes ${avatarsOf(avatars)}.`),
      h(
        "p",
        { class: "muted" },
        "It cannot be undone, and this post's pictures can never be crawled or uploaded again. To be able to bring a post back, hide it instead.",
      ),
      form({ label: "Take down", isDangerous: true, send: takeDown }),
    );
  }
  openDialog("Take this post down?", () => [content]);
  /** @type {Promise<TakedownPlan>} */ (send("GET", `/feed/${post.id}/takedown`)).then(ask, (error) =>
    fill(content, h("p", { class: "error", role: "alert" }, "Nothing was taken down. ", ...explain(error))),
  );
}

/** @param {string} heading @param {Post[]} posts @param {string} [warning] */
const doomed = (heading, posts, warning) =>
  h(
    "section",
    { class: "doomed", "aria-label": heading },
    h("h3", {}, heading),
    warning && h("p", { class: "warning" }, warning),
    h("ul", { class: "items rows" }, ...posts.map(row)),
  );

/** @param {Post} post */
const row = (post) =>
  h("li", {}, postRow(withOwnFiles(post), `${originOf(post)}, ${counted(post.media.length, "file")}`));

/** @param {string[]} names */
const avatarsOf = (names) => `the ${names.length > 1 ? "avatars" : "avatar"} of ${LIST.format(names)}`;

/** @param {Takedown} outcome */
const report = ({ posts, filesCount, avatars, urls }) =>
  openDialog("Taken down", () => [
    h("p", {}, `${counted(posts.length, "post")} and ${counted(filesCount, "file")} are gone for good.`),
    avatars.length > 0 && h("p", {}, `This also removed ${avatarsOf(avatars)}.`),
    urls.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, "Addresses to purge, if you use a CDN"),
        h("pre", { class: "code", tabindex: 0 }, urls.join("\n")),
      ),
  ]);
