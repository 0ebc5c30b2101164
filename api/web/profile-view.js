// A user, with their pins, boards, followers and follows.

import { call } from "./api.js";
import { avatar } from "./avatar.js";
import { boardList } from "./board-list.js";
import { fill, h, outboundLink } from "./dom.js";
import { followButton } from "./follow.js";
import { grid } from "./grid.js";
import { loaded, notice } from "./notice.js";
import { pagedList } from "./paged-list.js";
import { profileAddress, viewer } from "./session.js";
import { Walk } from "./walk.js";

/** @param {import("./router.js").Visit} visit */
export const profileView = ({ path: [name], query, setTitle }) =>
  loaded("profile", call("GET", `users/${name}`), (/** @type {Profile} */ user) => {
    setTitle(user.username);
    const [isMine, path] = [user.id === viewer?.id, `users/${encodeURIComponent(user.username)}`];
    const followers = h("small", {}, String(user.followersCount));
    /** @type {Record<string, [label: string, count: Child, content: () => Child]>} */
    const tabs = {
      pins: ["Pins", h("small", {}, String(user.pinsCount)), () => pins(path, isMine)],
      boards: ["Boards", null, () => boardList(isMine ? "boards" : `${path}/boards`, "No boards yet.")],
      followers: ["Followers", followers, () => people(`${path}/followers`, "No followers yet.")],
      following: [
        "Following",
        h("small", {}, String(user.followingCount)),
        () => people(`${path}/following`, "Follows nobody yet."),
      ],
    };
    const chosen = Object.keys(tabs).find((tab) => tab === query.get("tab")) ?? "pins";
    const links = Object.entries(tabs).map(([tab, [label, count]]) => {
      const href = `${profileAddress(user.username)}?tab=${tab}`;
      return h("a", { id: `tab-${tab}`, href, "aria-current": tab === chosen && "true" }, label, " ", count);
    });
    /** @param {boolean} isFollowed */
    const recount = (isFollowed) => {
      fill(followers, String(user.followersCount - Number(user.followed) + Number(isFollowed)));
      if (chosen === "followers") fill(content, tabs.followers[2]());
    };
    const content = h("div", {}, tabs[chosen][2]());
    const action = isMine
      ? h("a", { class: "button", href: "/settings" }, "Edit profile")
      : followButton({ type: "user", name: user.username }, user.followed, recount);
    return [header(user, action), h("nav", { class: "tabs centred", "aria-label": "Profile" }, ...links), content];
  });

/** @param {Profile} user @param {Child} action */
function header(user, action) {
  const fullName = `${user.firstName} ${user.lastName}`.trim();
  return h(
    "header",
    { class: "profile" },
    avatar(user),
    h("h1", { dir: "auto" }, fullName || user.username),
    fullName && h("p", { class: "muted" }, user.username),
    user.description && h("p", { class: "description", dir: "auto" }, user.description),
    outboundLink(user.website, "", (host) => [host]),
    action,
  );
}

/** @param {string} path @param {boolean} isMine */
function pins(path, isMine) {
  const first = h("a", { class: "button primary", href: "/upload" }, "Upload a pin");
  const walk = new Walk(`/api/v1/${path}/pins${isMine ? "?nsfw=show" : ""}`);
  return grid(walk, { empty: () => notice("No pins yet", isMine && first), hasKeys: true });
}

/** @param {string} path @param {string} empty */
function people(path, empty) {
  /** @param {{ username: string }} user */
  const row = (user) => h("a", { href: profileAddress(user.username) }, avatar(user), user.username);
  return pagedList(path, "people", row, empty);
}
