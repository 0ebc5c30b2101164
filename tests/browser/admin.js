// A server with an admin, and a site for it to crawl.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { PATIENCE_MS, startBowerbird } from "./server.js";
import { PASSWORD, picture } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

export const SMALL_PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };

/** The browser logs every refusal. */
export const REFUSALS = { expected: /status of 4\d\d/ };

/** It serves `files`, by path, which a test may change. */
export async function startSite() {
  /** @type {Record<string, Buffer | string>} */
  const files = {};
  const server = createServer(({ url = "" }, reply) => reply.writeHead(files[url] ? 200 : 404).end(files[url]));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  return {
    origin,
    files,
    /** Gives the feed's address. @param {string} name @param {Record<string, number>} posts Each title's picture. */
    publish(name, posts) {
      const items = Object.entries(posts).map(([title, seed]) => {
        files[`/${seed}.png`] ??= picture(seed).buffer;
        return { id: title, title, tags: ["crawled"], image: `${origin}/${seed}.png` };
      });
      files[`/${name}.json`] = JSON.stringify({ version: "https://jsonfeed.org/version/1.1", title: name, items });
      return `${origin}/${name}.json`;
    },
    stop: () => server.close(),
  };
}

/** An entry of the sources file. @param {string} id @param {string} url */
export const feedSource = (id, url) => `[[source]]\nid = "${id}"\ntype = "feed"\nurl = "${url}"\nevery = "1h"\n`;

/** Its admin is named `admin`. @param {string} [sources] @param {Record<string, string>} [settings] */
export async function startWithAdmin(sources = "", settings = {}) {
  const server = await startBowerbird("run", sources, { RATE_LIMITS: "off", ...settings });
  server.run(["user", "add", "admin", "--admin"], PASSWORD);
  const key = server.run(["key", "add", "admin"], "").toString().trim();
  /** As the admin. @param {string} method @param {string} path @param {object} [fields] */
  async function api(method, path, fields) {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const reply = await fetch(server.origin + path, { method, headers, body: JSON.stringify(fields) });
    const text = await reply.text();
    assert(reply.ok, text);
    return text && JSON.parse(text);
  }
  return {
    ...server,
    key,
    api,
    /** The admin's. @param {{ buffer: Buffer }} file @param {Record<string, string>} fields @returns {Promise<Post>} */
    async pin(file, fields) {
      const body = new FormData();
      for (const [name, value] of Object.entries(fields)) body.set(name, value);
      body.set("file", new Blob([new Uint8Array(file.buffer)]), "file");
      const headers = { authorization: `Bearer ${key}` };
      const reply = await fetch(`${server.origin}/api/v1/pins`, { method: "POST", headers, body });
      assert(reply.ok, await reply.clone().text());
      return reply.json();
    },
    /** @param {string} username */
    addMember: (username) => server.run(["user", "add", username], PASSWORD),
    /** Opens a page, logged in. @param {Page} page @param {string} path */
    async open(page, path, username = "admin") {
      const data = { username, password: PASSWORD };
      await page.request.post(`${server.origin}/api/v1/sessions`, { data, failOnStatusCode: true });
      await page.goto(server.origin + path);
    },
  };
}

/** Someone else, on their own phone. It closes with `page`. @param {Page} page */
export async function anotherPhone(page) {
  const context = await page
    .context()
    .browser()
    ?.newContext({ ...SMALL_PHONE, serviceWorkers: "block" });
  assert(context);
  context.setDefaultTimeout(PATIENCE_MS);
  page.context().once("close", () => context.close().catch(() => {}));
  return context.newPage();
}

/** The topmost dialog. @param {Page} page */
export const dialog = (page) => page.getByRole("dialog").last();

/** @param {Page | import("playwright-core").Locator} within @param {string} name */
export const follow = (within, name) => within.getByRole("link", { name, exact: true }).click();
