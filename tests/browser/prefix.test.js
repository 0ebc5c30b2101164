// A reader's pages under a path prefix, behind a proxy that passes nothing else.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after } from "node:test";
import { drop, heading, press, search, startBrowser, submit } from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { join, picture } from "./user.js";

/** @type {string[]} */
const strays = [];
const proxy = createServer((asked, reply) => {
  const { url = "", method, headers } = asked;
  if (!url.startsWith("/memes/")) return strays.push(url) && reply.writeHead(404).end();
  const passed = request(origin + url, { method, headers }, (answer) => {
    reply.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    answer.pipe(reply);
  });
  passed.on("error", () => reply.destroy());
  reply.on("close", () => passed.destroy());
  return asked.pipe(passed);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const home = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (proxy.address()).port}/memes`;

const { test, stop: stopBrowser } = await startBrowser();
const { origin, stop } = await startBowerbird("serve", "", { PUBLIC_URL: home, REGISTRATION: "open" });
after(() => Promise.all([stopBrowser(), stop(), proxy.close()]));

test(
  "every link, request and worker stays under the prefix",
  async (page) => {
    const api = await join(page, home, "ann");
    await api("PUT", "me/avatar", { multipart: { file: picture(1) } });
    await page.goto(`${home}/upload`);
    await page.locator("input[type=file]").setInputFiles(picture(2));
    await submit(page, { Title: "A quince", Tags: "fruit" }, "Publish");
    await heading(page, "A quince");
    await press(page, "Save: A quince");
    await press(page, "No board");
    await page.locator(".details").getByRole("link", { name: "#fruit" }).click();
    await press(page, "NSFW");
    assert.equal(page.url(), `${home}/?tag=fruit&nsfw=show`);

    await page.getByRole("button", { name: "Saved: A quince" }).waitFor();
    await api("POST", "pins", { multipart: { file: picture(3), tags: "fruit" } });
    await press(page, "1 new post");
    await search(page, "zzz");
    await heading(page, "Nothing matches “zzz”");
    await drop(page, [picture(2)]);
    await page.getByText("Same picture").click();
    await page.reload();
    await heading(page, "A quince");
    await until("the avatar", () => page.locator("img.avatar").evaluate((it) => Reflect.get(it, "naturalWidth")));
    assert.equal(await page.evaluate(async () => (await navigator.serviceWorker.ready).scope), `${home}/`);
    const links = await page.locator("a:not(.skip)").evaluateAll((all) => all.map((it) => Reflect.get(it, "href")));
    assert.deepEqual([...links.filter((link) => !link.startsWith(`${home}/`)), ...strays], []);
  },
  { serviceWorkers: "allow" },
);

test("a page that is opened without the prefix moves under it", async (page) => {
  await page.goto(`${origin}/picture?nsfw=show`);
  await heading(page, "Search by picture");
  assert.equal(page.url(), `${origin}/memes/picture?nsfw=show`);
});
