// What a reader sees of a post's copies, and of the posts that resemble it.

import assert from "node:assert/strict";
import { after } from "node:test";
import { SMALL_PHONE, startWithAdmin } from "./admin.js";
import { assertUsable, drop, heading, press, startBrowser } from "./browser.js";
import { until } from "./server.js";
import { edited, picture } from "./user.js";

const { test, stop: stopBrowser } = await startBrowser();
const { origin, api, open, pin, stop } = await startWithAdmin();
after(() => Promise.all([stopBrowser(), stop()]));

const sharp = picture(1, "960:720:flags=neighbor");
const small = await pin(edited(sharp, "scale=240:180"), { title: "Small" });
const large = await pin(sharp, { title: "Large" });
const [retold, recaptioned, alike] = [
  await pin(picture(2), { title: "Retold" }),
  await pin(picture(3), { title: "Recaptioned" }),
  await pin(picture(4, "300:600"), { title: "Alike" }),
];
await until("the best copy", async () => (await api("GET", `/feed/${small.id}`)).bestCopy?.id === large.id);
const [best] = large.media;

test("the card, the post's page and the share sheet all take the best copy", async (page) => {
  await page.addInitScript(() => {
    navigator.canShare = () => true;
    navigator.share = async ({ files = [] } = {}) => void Reflect.set(window, "shared", files[0].size);
  });
  /** @type {string[]} */
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  await page.goto(origin);
  assert.equal(await page.locator(`[data-post="${small.id}"] img`).getAttribute("src"), best.thumbnailUrl);

  await page.locator(`[data-post="${retold.id}"]`).click();
  await until("the next post's picture", () => fetched.includes(best.url));
  await press(page, "Next");
  await heading(page, "Small");
  assert.equal(await page.locator(".files img").getAttribute("src"), best.url);
  await page.locator(".files").getByText("960 × 720").waitFor();

  await press(page, "Share");
  await press(page, "Send the picture");
  assert.equal(await until("the sheet", () => page.evaluate(() => Reflect.get(window, "shared"))), best.bytes);
  assert(!fetched.includes(small.media[0].url));
});

test("a best copy gives the card its shape, and keeps the post's text and alt text", async (page) => {
  const media = [{ ...retold.media[0], alt: "A blue maze", text: "No way out" }];
  const post = { ...retold, media, bestCopy: { id: alike.id, media: alike.media } };
  await page.route("**/feed?*", (route) => route.fulfill({ json: { items: [post], nextAfter: null } }));
  await page.goto(`${origin}/?sort=hot`);
  const box = await page.getByAltText("A blue maze").boundingBox();
  assert.equal(box && Math.round(box.height / box.width), 2);
  await page.locator(".card").click();
  assert.equal(await page.locator(".files").getByAltText("A blue maze").getAttribute("src"), alike.media[0].url);
  await page.locator(".picture-text").getByText("No way out").waitFor();
});

test(
  "the list of copies has each one's own file and size",
  async (page) => {
    await page.goto(`${origin}/p/${small.id}`);
    /** @param {string} size */
    const row = (size) => page.locator(".sighting", { hasText: size });
    for (const [size, { media }] of Object.entries({ "960 × 720": large, "240 × 180": small })) {
      assert.equal(await row(size).getByRole("link", { name: size }).getAttribute("href"), media[0].url);
      assert.equal(await row(size).locator("img").getAttribute("src"), media[0].thumbnailUrl);
    }
    assert.match(await row("shown here").innerText(), /960 × 720/);
    await assertUsable(page);
  },
  SMALL_PHONE,
);

test(
  "similar posts stand under a heading for each relation, and an admin selects across them",
  async (page) => {
    const items = [
      { ...retold, relation: "retelling" },
      { ...recaptioned, relation: "template" },
      { ...alike, relation: "alike" },
    ];
    await page.route("**/similar?*", (route) => route.fulfill({ json: { items, nextAfter: null } }));
    await open(page, `/p/${small.id}`);
    await heading(page, "The same joke, retold");
    const groups = [];
    for (const section of await page.locator(".more-like-this section").all()) {
      await section.scrollIntoViewIfNeeded();
      groups.push([await section.locator("h2").innerText(), await section.locator(".card-title").innerText()]);
    }
    assert.deepEqual(groups, [
      ["The same joke, retold", "Retold"],
      ["The same template, with other captions", "Recaptioned"],
      ["More like this", "Alike"],
    ]);
    await assertUsable(page);
    await press(page, "Select");
    for (const name of ["Alike", "Retold"]) await page.getByRole("checkbox", { name }).check();
    await page.getByText("2 selected").waitFor();
  },
  SMALL_PHONE,
);

test(
  "similar posts that did not load can be asked for again",
  async (page) => {
    await page.route("**/similar?*", (route) => route.fulfill({ status: 503 }));
    await page.goto(`${origin}/p/${alike.id}`);
    await heading(page, "Similar posts did not load");
    await page.route("**/similar?*", (route) => route.fulfill({ json: { items: [], nextAfter: null } }));
    await press(page, "Try again");
    await page.getByText("Nothing else in the collection is like this.").waitFor();
  },
  { expected: /status of 503/ },
);

test("a screenshot finds its post, which is marked and shows the best copy", async (page) => {
  await page.goto(origin);
  await drop(page, [edited(sharp, "scale=540:405,pad=540:1170:0:300:white")]);
  await heading(page, "This picture is in the collection");
  const match = page.locator(".card", { hasText: "Same picture" });
  assert.equal(await match.getAttribute("data-post"), small.id);
  assert.equal(await match.locator("img").getAttribute("src"), best.thumbnailUrl);
});
