// The search without models. What only they would give is put into the server's replies.

import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { request } from "playwright-core";
import { assertUsable, heading, loaded, PHONE, press, SCREENS, search, startBrowser } from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { PASSWORD, picture } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

const { test, stop: stopBrowser } = await startBrowser();
const { origin, posts, run, stop } = await startBowerbird("serve");
after(() => Promise.all([stopBrowser(), stop()]));
run(["user", "add", "root", "--admin"], PASSWORD);

const admin = await request.newContext({ baseURL: `${origin}/api/v1/`, failOnStatusCode: true });
await admin.post("sessions", { data: { username: "root", password: PASSWORD } });
/** @type {Record<string, string>[]} */
const fields = [
  { title: "The penguin goes to the office", tags: "monday" },
  { title: "A penguin on holiday", description: "It left the office for good" },
  { title: "Penguin soup" },
  { title: "A walrus" },
];
const pins = [];
for (const [seed, pin] of fields.entries())
  pins.push(await (await admin.post("pins", { multipart: { file: picture(seed + 1), ...pin } })).json());
const board = await (await admin.post("boards", { data: { name: "Birds" } })).json();
await admin.put(`me/saved/${pins[0].id}`, { data: { boardId: board.id } });
await admin.put(`me/saved/${pins[1].id}`, { data: { boardId: null } });
const { cookies } = await admin.storageState();
await admin.dispose();
await until("the index", async () => (await (await fetch(`${origin}/search?q=walrus`)).json()).items.length);

/** @param {Page} page */
const titles = async (page) => {
  await page.getByText("There are no more matches").waitFor();
  return page.locator(".card-title").allInnerTexts();
};

/** @param {Page} page */
const logInAsAdmin = (page) => page.context().addCookies(cookies);

test(
  "a search can be limited to what was saved, or to a board",
  async (page) => {
    await logInAsAdmin(page);
    for (const [path, label, chip, count] of /** @type {const} */ ([
      ["/saved", "Search what you saved", "In what you saved", 2],
      [`/b/${board.id}`, "Search this board", "On Birds", 1],
    ])) {
      await page.goto(origin + path);
      await page.getByRole("searchbox", { name: label }).fill("penguin");
      await assertUsable(page);
      await page.keyboard.press("Enter");
      const wanted = fields.slice(0, count).map(({ title }) => title);
      assert.deepEqual((await titles(page)).sort(), wanted.sort());
      assert.deepEqual(await page.locator(".tabs a").allInnerTexts(), ["Best"]);
      await search(page, "walrus");
      await heading(page, "Nothing matches “walrus”");
      await page.getByRole("link", { name: chip }).click();
      assert.deepEqual(await titles(page), ["A walrus"]);
    }
  },
  PHONE,
);

test("the best matches forgive a typo and say why, and the other orders are exact", async (page) => {
  await page.goto(`${origin}/?sort=hot`);
  await search(page, "pengiun office");
  await page.waitForURL(`${origin}/?q=pengiun+office`);
  assert.equal((await titles(page))[0], "The penguin goes to the office");
  assert.deepEqual(await page.locator(".card").first().locator("mark").allInnerTexts(), ["penguin", "office"]);
  await page.locator(".card", { hasText: "on holiday" }).getByText("left the office for good").waitFor();

  await page.getByRole("link", { name: "New", exact: true }).click();
  await heading(page, "Nothing matches “pengiun office”");
  await page.getByRole("link", { name: "Show the best matches" }).click();
  await page.getByLabel("Kind of media").selectOption("VIDEO");
  await page.getByRole("link", { name: "Search all posts" }).click();
  assert.equal((await titles(page))[0], "The penguin goes to the office");
});

test(
  "a refused search says why",
  async (page) => {
    await page.goto(origin);
    await search(page, "a ".repeat(101));
    await page.getByText("A search may have 100 words at most.").waitFor();
    await page.goto(`${origin}/?q=penguin&saved=true`);
    await heading(page, "Log in to search what you saved");
    await page.goto(`${origin}/?q=penguin&board=nothing`);
    await heading(page, "This board is not here");

    await page.route("**/search?*", (route) => route.fulfill({ status: 429, json: { detail: "too many requests" } }), {
      times: 1,
    });
    await page.goto(`${origin}/?q=walrus`);
    await page.getByText("too many requests").waitFor();
    await press(page, "Try again");
    assert.deepEqual(await titles(page), ["A walrus"]);
  },
  { expected: /Failed to load resource/ },
);

test(
  "a result quotes its picture's text as text, unless it is veiled",
  async (page) => {
    const [post] = await posts("");
    const text = `${"and so on\n".repeat(20)}a <b>cat</b> (c++) in a catalogue 我的猫很好`;
    const found = { ...post, title: "", media: [{ ...post.media[0], text }], matched: ["text"] };
    const items = [
      { ...found, id: "plain", matchedWords: ["cat", "(c++)", "猫"] },
      { ...found, matchedWords: ["cat"], spoiler: true },
      { ...found, id: "scene", title: "A scene", matched: ["text", "meaning"], matchedWords: ["a"] },
      { ...found, id: "tagged", tags: ["cats"], matched: ["text", "tags"], matchedWords: ["a", "cats"] },
    ];
    await page.route("**/search?*", (route) => route.fulfill({ json: { items, nextAfter: null } }));
    await page.goto(`${origin}/?q=a+cat`);
    const [plain, veiled, scene, tagged] = items.map(({ id }) => page.locator(`a[href="/p/${id}"]`));
    assert.match(await plain.locator("q").innerText(), /^….{0,12}<b>cat<\/b>/);
    assert.deepEqual(await plain.locator("mark").allTextContents(), ["cat", "(c++)", "猫"]);
    assert.match(await plain.locator(".card-title").innerText(), /^and so on and/);
    assert.equal(await plain.locator("img").getAttribute("alt"), "");
    assert.match((await scene.locator("img").getAttribute("alt")) ?? "", /^and so on.{0,80}…$/);
    await scene.getByText("Looks like what you describe").waitFor();
    await tagged.getByText("#cats").waitFor();
    await veiled.getByText("Found in the picture's text").waitFor();
    assert.doesNotMatch(await veiled.innerHTML(), /so on|catalogue/);

    await veiled.click();
    const shown = page.locator(".picture-text p");
    assert(await shown.isHidden());
    await press(page, "Spoiler: show it");
    const height = () => shown.evaluate((element) => element.clientHeight);
    const folded = await height();
    await assertUsable(page);
    await press(page, "Show all");
    assert((await height()) > 2 * folded);

    // As over plain HTTP.
    const clipboard = await page.evaluateHandle(() => navigator.clipboard);
    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
    await press(page, "Copy");
    await page.getByText("Copied").waitFor();
    assert.equal(await clipboard.evaluate((it) => it.readText()), text);
  },
  { permissions: ["clipboard-read"] },
);

for (const [name, screen] of Object.entries(SCREENS)) {
  test(
    `on ${name}, a visitor is told what the models would add`,
    async (page) => {
      for (const [path, selector] of [
        ["/?q=penguin", ".card"],
        ["/?q=qqqzzz", ".notice"],
        ["/status", ".jobs"],
      ]) {
        await page.goto(origin + path);
        await page.locator(selector).first().waitFor();
        for (const words of ["by the words in it", "by what it shows", "bowerbird models install"])
          await page.getByText(words).waitFor();
        assert.equal(await page.locator(".models-offer button").count(), 0);
        await assertUsable(page);
      }
    },
    screen,
  );
}

test(
  "an admin installs the models, after a failure, and sees the posts being read",
  async (page) => {
    await logInAsAdmin(page);
    /** @type {SearchStatus} */
    const absent = await until("the whole index", async () => {
      const status = await (await fetch(`${origin}/api/v1/search/status`)).json();
      return status.indexing ? null : status;
    });
    let [status, polls] = [absent, 0];
    /** @param {string} state @param {Partial<SearchStatus>} changes @param {string | null} error */
    const become = (state, changes = {}, error = null) => {
      status = { ...absent, models: absent.models.map(({ name }) => ({ name, state, error })), ...changes };
    };
    await page.route("**/search/status", (route) => {
      polls++;
      return route.fulfill({ json: status });
    });
    // This must never reach the server, which would download the models.
    await page.route("**/search/models", (route) => {
      become("installing", { download: { doneBytes: 0, totalBytes: 400e6 } });
      return route.fulfill({ status: 202, json: status });
    });
    const size = `${(absent.downloadBytes / 1e6).toFixed(1)} MB download`;

    await page.goto(`${origin}/?q=penguin`);
    await press(page, `Install (${size})`);
    await page.getByRole("progressbar").waitFor();
    become("installing", { download: { doneBytes: 100e6, totalBytes: 400e6 } });
    await page.getByText("100.0 MB of 400.0 MB").waitFor();
    await assertUsable(page);
    become("failed", {}, "the disk is full");
    await page.getByRole("alert").getByText("the disk is full").waitFor();
    await press(page, `Try again (${size})`);
    await page.getByRole("progressbar").waitFor();
    become("installed", { unreadCount: 1200, indexing: true });
    await page.getByText(/index is still being built.*1,200 posts are still unread/).waitFor();
    assert(await page.locator(".models-offer").isHidden());

    const assertNoPolls = async () => {
      const before = polls;
      await sleep(3000);
      assert.equal(polls, before);
    };
    await page.locator(".card").first().click();
    await heading(page, "More like this");
    // A poll that left just before the click has been counted by then.
    await loaded(page);
    await assertNoPolls();
    await page.goBack();
    await page.getByText("1,200 posts are still unread").waitFor();
    become("installed");
    await page.getByText("Search has caught up").waitFor();
    await assertNoPolls();
  },
  PHONE,
);
