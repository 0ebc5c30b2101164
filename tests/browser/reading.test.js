// Reading on a slow line, on a phone, and with filters.

import assert from "node:assert/strict";
import { after } from "node:test";
import { request } from "playwright-core";
import {
  assertUsable,
  cardsInView,
  drop,
  heading,
  loaded,
  phone,
  press,
  scrollBy,
  search,
  slowDown,
  startBrowser,
  titles,
} from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { join, PASSWORD, picture } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

const { test, stop: stopBrowser } = await startBrowser();
const { origin, stop } = await startBowerbird("serve", "", { REGISTRATION: "open" });
after(() => Promise.all([stopBrowser(), stop()]));

const maker = await request.newContext({ baseURL: `${origin}/api/v1/`, failOnStatusCode: true });
for (const path of ["users", "sessions"]) await maker.post(path, { data: { username: "maker", password: PASSWORD } });
/** @param {ReturnType<typeof picture>} file @param {Record<string, string>} fields @returns {Promise<Post>} */
const pin = async (file, fields) => (await maker.post("pins", { multipart: { file, ...fields } })).json();
const all = await pin(picture(1), { title: "Otter with all", tags: "river, sleepy" });
await pin(picture(2), { title: "Otter with one", tags: "river" });
await pin(picture(3), { title: "Heron with both", tags: "river, sleepy" });
const rude = await pin(picture(4), { title: "Rude badger", nsfw: "true" });
const comic = await pin(picture(5, "800:1590"), { title: "A comic" });
const board = await (await maker.post("boards", { data: { name: "Mixed" } })).json();
for (const { id } of [all, rude]) await maker.put(`me/saved/${id}`, { data: { boardId: board.id } });
await maker.dispose();
await until("the index", async () => (await (await fetch(`${origin}/search?q=comic`)).json()).items.length);

/** @param {number} from @param {number} count */
const madeUp = (from, count) =>
  Array.from({ length: count }, (_, at) => ({ ...all, id: `n${from + at}`, publishTime: 1e9 - from - at }));

test(
  "at the end of what has loaded, the feed stands still while more arrives, also after Back",
  async (page) => {
    let allowed = 1;
    await page.route("**/feed?*", async (route) => {
      const at = Number(new URL(route.request().url()).searchParams.get("after"));
      await until("its turn", () => at < allowed || page.isClosed());
      await route.fulfill({ json: { items: madeUp(at * 40, 40), nextAfter: String(at + 1) } });
    });
    await page.goto(`${origin}/?sort=hot`);
    await page.locator(".card").first().waitFor();
    const height = () => page.locator(".grid").evaluate((grid) => grid.clientHeight);
    await scrollBy(page, 1e6);
    const [place, before] = [await page.evaluate(() => scrollY), await height()];
    allowed = Infinity;
    await until("the next page", async () => (await height()) > before);
    await scrollBy(page, 0);
    assert.equal(await page.evaluate(() => scrollY), place);

    const cards = await cardsInView(page);
    await page.locator(`a[href="${cards.find(({ top }) => top > 100).href}"]`).click({ position: { x: 9, y: 9 } });
    await heading(page, all.title);
    await page.goBack();
    await scrollBy(page, 0);
    assert.deepEqual(await cardsInView(page), cards);
  },
  { expected: /status of 404/ },
);

test(
  "on a slow line, the feed and a post load without the code of other views, which follows when needed",
  async (page) => {
    await slowDown(page);
    /** @type {string[]} */
    const views = [];
    page.on("request", (sent) => views.push(...(/[\w-]+(?=-view\.js)/.exec(sent.url()) ?? [])));
    await page.goto(origin);
    await page.getByText(all.title).click();
    await heading(page, all.title);
    assert.deepEqual(views.sort(), ["feed", "post"]);
    await page.locator(".details").getByRole("link", { name: "maker" }).click();
    await heading(page, "maker");
  },
  phone(390),
);

test(
  "a view whose code did not arrive says so, and comes with the next try",
  async (page) => {
    await page.route("**/picture-view.js", (route) => route.abort(), { times: 1 });
    await page.goto(`${origin}/picture`);
    await press(page, "Try again");
    await heading(page, "Search by picture");
  },
  { expected: /ERR_FAILED/ },
);

test("words and tags add up, in the search box and on a post's page", async (page) => {
  /** @param {string} typed @param {string} tag */
  const pick = async (typed, tag) => {
    await page.getByRole("combobox", { name: "Search" }).fill(typed);
    await page.getByRole("option", { name: tag }).click();
  };
  await page.goto(`${origin}/?nsfw=show`);
  await search(page, "otter");
  await pick("riv", "#river");
  await pick("otter slee", "#sleepy");
  assert.equal(new URL(page.url()).search, "?nsfw=show&q=otter&tag=river&tag=sleepy");
  assert.deepEqual(await titles(page), [all.title]);

  await page.getByRole("link", { name: "#sleepy" }).click();
  await page.locator(`a[href="/p/${all.id}"]`).click();
  await page.locator(".details").getByRole("link", { name: "#sleepy" }).click();
  assert.equal(new URL(page.url()).search, "?nsfw=show&q=otter&tag=river&tag=sleepy");
});

test("a new post that is dated before the top one is announced, and old history is not", async (page) => {
  await page.route("**/feed?*", (route) => route.fulfill({ json: { items: madeUp(0, 40), nextAfter: null } }));
  const arrivals = [1e6, 60].map((age) => `data: ${JSON.stringify(madeUp(age, 1)[0])}\n\n`);
  await page.route("**/stream", (route) =>
    route.fulfill({ contentType: "text/event-stream", body: arrivals.join("") }),
  );
  await page.goto(origin);
  await page.getByRole("button", { name: "1 new post", exact: true }).waitFor();
});

test("an empty result names what hides its matches", async (page) => {
  for (const query of ["q=badger", "q=badger&sort=new"]) {
    await page.goto(`${origin}/?${query}`);
    await heading(page, "The posts that match are marked NSFW");
    await page.getByRole("link", { name: "Show them, blurred" }).click();
    assert.deepEqual(await titles(page), [rude.title]);
  }
  await page.route(/period=week/, (route) =>
    route.request().isNavigationRequest() ? route.continue() : route.fulfill({ json: { items: [], nextAfter: null } }),
  );
  await page.goto(`${origin}/?q=badger&sort=top&period=week`);
  await heading(page, "The posts that match are marked NSFW and older than the past week");
  await page.goto(`${origin}/?q=heron&sort=top&period=week`);
  await heading(page, "The posts that match are older than the past week");
  await page.getByRole("link", { name: "Show the top of all time" }).click();
  assert.deepEqual(await titles(page), ["Heron with both"]);
});

test("every copy of a post can be seen", async (page) => {
  await page.route(`**/feed/${all.id}`, (route) => route.fulfill({ json: { ...all, repostCount: 48 } }));
  await page.route("**/reposts?*", (route) => {
    const isFirst = !route.request().url().includes("after=");
    return route.fulfill({
      json: { items: isFirst ? madeUp(0, 40) : madeUp(40, 8), nextAfter: isFirst ? "more" : null },
    });
  });
  await page.goto(`${origin}/p/${all.id}`);
  await press(page, "Show more");
  await page.locator('.sightings a[href="/p/n47"]').waitFor();
  assert.equal(await page.locator(".sightings li").count(), 48);
});

test(
  "on a phone a comic fills the width, and a tap enlarges it",
  async (page) => {
    await page.goto(`${origin}/p/${comic.id}`);
    const [image, enlarged] = [page.locator(".files img"), page.getByRole("dialog").getByRole("img")];
    await until("the comic", () => image.evaluate((it) => Reflect.get(it, "naturalWidth")));
    assert.equal((await image.boundingBox())?.width, 390 - 2 * 12);
    await image.tap();
    assert.equal((await enlarged.boundingBox())?.width, 800);
    await page.touchscreen.tap(100, 300);
    await enlarged.waitFor({ state: "detached" });
  },
  phone(390),
);

for (const width of [320, 390]) {
  test(
    `at ${width} pixels, every control is within the screen`,
    async (page) => {
      await join(page, origin, `narrow${width}`);
      const paths = [
        "/",
        "/?q=otter&tag=river&sort=top&period=week",
        `/p/${all.id}`,
        `/b/${board.id}`,
        "/saved",
        "/upload",
      ];
      for (const path of paths) {
        await page.goto(origin + path);
        await page.locator(".card, .post, .notice, .drop").first().waitFor();
        await loaded(page);
        await assertUsable(page);
        const outside = await page
          .locator("a, button, select")
          .evaluateAll(
            (controls, width) =>
              controls
                .filter((it) => it.getBoundingClientRect().right > width || it.getBoundingClientRect().left < 0)
                .map((it) => it.outerHTML),
            width,
          );
        assert.deepEqual(outside, []);
      }
    },
    phone(width),
  );
}

test("a picture dropped on any page is searched for, and its match is marked", async (page) => {
  await page.route("**/search/image*", async (route) => {
    const found = await page.request.post(route.request().url(), { multipart: { file: picture(1) } });
    const items = [(await found.json()).items[0], { ...comic, relation: "alike" }];
    await route.fulfill({ json: { items, nextAfter: null } });
  });
  await page.goto(`${origin}/u/maker`);
  await drop(page, [picture(1)]);
  await heading(page, "This picture is in the collection");
  assert.deepEqual(await titles(page), [all.title, comic.title]);
  assert.deepEqual(await page.locator(".card", { hasText: "Same picture" }).locator(".card-title").allInnerTexts(), [
    all.title,
  ]);
  await assertUsable(page);
});

test("with NSFW off, neither a search by picture nor someone's board lists such a post", async (page) => {
  const ways = [
    () => page.goto(origin).then(() => drop(page, [picture(4)])),
    () => page.goto(`${origin}/b/${board.id}`),
  ];
  for (const open of ways) {
    await open();
    await page.locator(".heading").waitFor();
    assert(!(await titles(page)).includes(rude.title));
    await press(page, "NSFW");
    await page.getByText(rude.title).waitFor();
  }
});

test(
  "a file that is no picture is refused in a sentence",
  async (page) => {
    await page.goto(origin);
    await drop(page, [{ name: "a.png", mimeType: "image/png", buffer: Buffer.from("no picture at all, ".repeat(9)) }]);
    await page.getByText(/^The file must be a JPEG[^`]*\.$/).waitFor();
  },
  { expected: /status of 422/ },
);

/** @param {Page} page */
async function openShare(page) {
  await page.goto(`${origin}/p/${all.id}`);
  await press(page, "Share");
}

test("the picture itself goes to the share sheet", async (page) => {
  await page.addInitScript(() => {
    navigator.canShare = () => true;
    navigator.share = async ({ files = [] } = {}) =>
      void Reflect.set(window, "shared", `${files[0].name} ${files[0].size}`);
  });
  await openShare(page);
  await press(page, "Send the picture");
  const shared = await until("the sheet", () => page.evaluate(() => Reflect.get(window, "shared")));
  assert.equal(shared, `Otter with all.png ${all.media[0].bytes}`);
});

test(
  "without a share sheet the picture is copied, and without a clipboard it is downloaded",
  async (page) => {
    await openShare(page);
    await press(page, "Copy the picture");
    await page.getByText("Copied. Paste it anywhere.").waitFor();
    const width = await page.evaluate(async () => {
      const [item] = await navigator.clipboard.read();
      return (await createImageBitmap(await item.getType("image/png"))).width;
    });
    assert.equal(width, 480);

    await page.addInitScript(() => Reflect.deleteProperty(window, "ClipboardItem"));
    await openShare(page);
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download the picture")]);
    assert.equal(download.suggestedFilename(), "Otter with all.png");
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);
