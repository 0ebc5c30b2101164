// Short links. All of them lead to servers of this test.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after } from "node:test";
import { assertUsable, heading, press, refusal, SCREENS, startBrowser, submit } from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { join } from "./user.js";

const site = createServer((_, reply) => reply.end("Arrived"));
await once(site.listen(0, "127.0.0.1"), "listening");
const target = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`;
const { test, stop: stopBrowser } = await startBrowser();
const { origin, posts, stop } = await startBowerbird("demo");
after(() => Promise.all([stopBrowser(), stop(), site.close()]));
const post = await until("a post", async () => (await posts("")).find(({ title }) => title));

/** Headless Chromium's own name would count as a bot's. */
const userAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/** @param {import("./browser.js").Page} page */
const showsQrCode = (page) =>
  until("the QR code", () => page.locator(".qr img").evaluate((it) => Reflect.get(it, "naturalWidth")));

test("a visitor shares the page's address", async (page) => {
  await page.goto(`${origin}/p/${post.id}`);
  await press(page, "Share");
  assert.equal(await page.getByLabel("Address").inputValue(), page.url());
});

for (const [index, [name, screen]] of Object.entries(SCREENS).entries()) {
  test(
    `a shared post's link leads to it, and the click shows on ${name}`,
    async (page) => {
      const api = await join(page, origin, `sharer${index}`);
      await page.goto(`${origin}/p/${post.id}`);
      await press(page, "Share");
      await press(page, "Copy");
      await page.getByText("Copied").waitFor();
      const link = await page.evaluate(() => navigator.clipboard.readText());
      assert.match(link, /\/s\/\w{7}$/);
      await page.goto(link);
      await heading(page, post.title);
      assert.equal(page.url(), `${origin}/p/${post.id}`);

      await until("the click", async () => (await api("GET", "links")).items[0].clicks);
      await page.goto(`${origin}/links`);
      await page.getByText("1 click").waitFor();
      await assertUsable(page);
      await page.getByText("1 click").click();
      await page.getByRole("img", { name: /Clicks by day.*: 1 click/ }).waitFor();
      await page.getByRole("list", { name: "Browsers" }).getByText("Firefox").waitFor();
      await showsQrCode(page);
      await assertUsable(page);
    },
    { ...screen, userAgent, permissions: ["clipboard-read", "clipboard-write"] },
  );
}

test(
  "any address is shortened, edited and deleted",
  async (page) => {
    const api = await join(page, origin, "shortener");
    await api("POST", "links", { data: { longUrl: target, alias: "taken" } });
    const follow = () => fetch(`${origin}/s/mine`, { redirect: "manual" });
    await page.goto(`${origin}/links`);
    await page.getByText("its clicks are erased").waitFor();
    await submit(page, { "Long address": `${target}/a`, Alias: "taken" }, "Shorten");
    await refusal(page, "Alias", /taken/);
    await submit(page, { Alias: "mine", Expiry: "2001-01-01T09:00" }, "Shorten");
    await refusal(page, "Expiry", /^Expiry lies in the past/);
    await page.getByLabel("Permanent").check();
    await submit(page, { Expiry: "2101-01-01T09:00" }, "Shorten");
    await heading(page, "/s/mine");
    assert.equal((await api("GET", "links/mine")).expiresAt, Date.UTC(2101, 0, 1) / 1000);

    const warning = page.getByRole("dialog").getByText("an earlier visitor may keep going to the old address");
    await press(page, "Edit");
    await warning.waitFor();
    assert.equal(await page.getByLabel("Expiry").inputValue(), "2101-01-01T09:00");
    await submit(page, { "Long address": `${target}/b?c#d`, Expiry: "" }, "Save changes");
    await page.getByText("Never ends").waitFor();
    assert.equal((await follow()).headers.get("location"), `${target}/b?c#d`);
    // Its request would fail once the link is gone.
    await showsQrCode(page);
    await press(page, "Delete");
    await warning.waitFor();
    await press(page.getByRole("dialog"), "Delete");
    await page.getByText("/s/taken").waitFor();
    assert.equal((await follow()).status, 410);
  },
  { expected: /status of 4(09|22)/, timezoneId: "Asia/Tokyo" },
);
