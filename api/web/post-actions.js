// What a reader, a pin's maker or an admin can do with a post. Each dialog's code is fetched when it is asked for.

import { send } from "./api.js";
import { hasCopies } from "./best-copy.js";
import { button } from "./button.js";
import { fill, h, outboundLink } from "./dom.js";
import { icon } from "./icons.js";
import { afterChange } from "./router.js";
import { saveButton } from "./save.js";
import { viewer } from "./session.js";

/** @param {Post} post */
export function postActions(post) {
  const refusal = h("p", { class: "fault", role: "alert" });
  /** @param {string} label @param {() => Promise<unknown>} act @param {string} [iconName] */
  function action(label, act, iconName) {
    /** @param {Error} error */
    const refuse = ({ name, message }) =>
      fill(refusal, name === "TypeError" ? "That did not load. Check your connection, and reload the page." : message);
    return button(label, () => act().then(() => fill(refusal), refuse), iconName);
  }
  const toggle = () => send("PATCH", `/feed/${post.id}`, { hidden: !post.hidden }).then(() => afterChange());
  const hide = Object.assign(action(post.hidden ? "Bring back" : "Hide", toggle), { id: "hide" });
  const mayEdit = viewer?.admin || post.userId === viewer?.id;
  return [
    post.hidden && h("p", { class: "warning" }, "This post is hidden. Only admins see it."),
    h(
      "p",
      { class: "actions" },
      !post.hidden && saveButton(post),
      !post.hidden && action("Share", () => import("./share.js").then((m) => m.openShare(post)), "link"),
      outboundLink(post.permalink, "button", (host) => [h("span", {}, `Open on ${host}`), icon("out")]),
      outboundLink(post.link, "button", (host) => [h("span", {}, `Visit ${host}`), icon("out")]),
    ),
    h(
      "p",
      { class: "actions" },
      viewer && action("Mute", () => import("./mutes.js").then((m) => m.openMutes(post))),
      mayEdit && action("Edit", () => import("./post-edit.js").then((m) => m.editPost(post))),
      viewer?.admin && hide,
      viewer?.admin && action("Join", () => import("./join.js").then((m) => m.askForOriginal(post))),
      viewer?.admin &&
        hasCopies(post) &&
        action("Copies", () => import("./copies-dialog.js").then((m) => m.openCopies(post))),
      mayEdit && post.userId && action("Delete", () => import("./post-edit.js").then((m) => m.askToDeletePin(post))),
      viewer?.admin && action("Take down", () => import("./takedown.js").then((m) => m.askToTakeDown(post))),
    ),
    refusal,
  ];
}
