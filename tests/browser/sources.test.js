// Managing the sources, and what the status page says of them.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { dialog, feedSource, REFUSALS, SMALL_PHONE, startSite, startWithAdmin } from "./admin.js";
import { assertUsable, press, refusal, startBrowser, submit } from "./browser.js";
import { until } from "./server.js";

const site = await startSite();
const FILE = `${feedSource("listed", site.publish("listed", { "A listed post": 1 }))}
[[source]]\nid = "album"\ntype = "folder"\npath = "album"\n`;
const { test, stop: stopBrowser } = await startBrowser();
const { origin, folder, api, open, posts, stop } = await startWithAdmin(FILE, { ALLOW_PRIVATE_HOSTS: "true" });
after(() => Promise.all([stopBrowser(), stop(), site.stop()]));

/** @param {import("./browser.js").Page} page @param {string} name */
const panel = (page, name) => page.getByRole("region", { name, exact: true });
/** @param {import("./browser.js").Page} page @param {string} id @param {string} state */
const reaches = (page, id, state) => panel(page, id).locator(".state", { hasText: state }).waitFor();
/** @param {string} id @returns {Promise<Source | undefined>} */
const stored = async (id) =>
  (await api("GET", "/api/v1/sources")).items.find((/** @type {Source} */ it) => it.id === id);
/** @param {string} id @param {string} url */
const add = (id, url) => api("POST", "/api/v1/sources", { id, type: "feed", url, every: "1h" });

test(
  "a source is previewed, added, edited, paused and deleted with its posts",
  async (page) => {
    await open(page, "/status");
    await submit(page, { Address: `${site.origin}/nothing` }, "Preview");
    await refusal(page, "Address", /404/);
    await submit(page, { Address: site.publish("cats", { "<b>A cat</b>": 2, "Another cat": 3 }) }, "Preview");
    await page.getByText("<b>A cat</b>").waitFor();
    await until("a thumbnail", () =>
      page
        .locator(".samples img")
        .first()
        .evaluate((it) => Reflect.get(it, "naturalWidth")),
    );
    await assertUsable(page);
    await submit(page, { Name: "no spaces" }, "Add this source");
    await refusal(page, "Name", /^Name /);
    await submit(page, { Name: "cats" }, "Add this source");
    await until("its posts", async () => (await posts("source=cats")).length === 2);

    await press(panel(page, "cats"), "Edit");
    await submit(page, { "Check every": "often", "Tags for its new posts": "#cats #funny" }, "Save changes");
    await refusal(page, "Check every", /^Check every.* unit/);
    await submit(page, { "Check every": "2h", "Further keys": "{" }, "Save changes");
    await refusal(page, "Further keys", /must be JSON/);
    await assertUsable(page);
    await submit(page, { "Further keys": '{"refresh_pages": 2}' }, "Save changes");
    await dialog(page).waitFor({ state: "detached" });
    const keys = (await stored("cats"))?.keys;
    assert.deepEqual([keys?.every, keys?.tags, keys?.refresh_pages], ["2h", ["cats", "funny"], 2]);

    await press(panel(page, "cats"), "Pause");
    await reaches(page, "cats", "Paused");
    await press(panel(page, "cats"), "Resume");
    await reaches(page, "cats", "Healthy");

    await press(panel(page, "cats"), "Delete");
    await page.getByRole("radio", { name: /^Delete its posts/ }).check();
    await assertUsable(page);
    await press(dialog(page), "Delete");
    await panel(page, "cats").waitFor({ state: "detached" });
    await until("its posts to go", async () => (await posts("source=cats")).length === 0);
  },
  { ...SMALL_PHONE, ...REFUSALS },
);

test("a failing source says why, is mended by its button, and leaves its posts when deleted", async (page) => {
  await add("late", `${site.origin}/late.json`);
  await open(page, "/status");
  await panel(page, "late").locator(".error", { hasText: "404" }).waitFor();
  site.publish("late", { "A late post": 4 });
  await press(panel(page, "late"), "Retry now");
  await reaches(page, "late", "Healthy");
  await until("its post", async () => (await posts("source=late")).length);

  await press(panel(page, "late"), "Delete");
  const [request] = await Promise.all([page.waitForRequest(/sources\/late/), press(dialog(page), "Delete")]);
  assert.match(request.url(), /posts=keep/);
  await panel(page, "late").waitFor({ state: "detached" });
  assert.equal((await posts("source=late")).length, 1);
});

test("a source of the file can be paused but not edited, and a visitor gets no button", async (page) => {
  await page.goto(`${origin}/status`);
  await reaches(page, "listed", "Healthy");
  assert.equal(await page.locator(".source button, main form").count(), 0);
  await open(page, "/status");
  await reaches(page, "listed", "Healthy");
  assert.deepEqual(await panel(page, "listed").getByRole("button").allInnerTexts(), ["Check now", "Pause"]);
});

test("a missing folder is named, and the page goes on updating around selected text", async (page) => {
  await page.goto(`${origin}/status`);
  await reaches(page, "album", "Cannot start");
  assert.match(await panel(page, "album").locator(".error").innerText(), /folder/);
  await panel(page, "album").getByRole("heading").selectText();
  await page.locator(".jobs > details").evaluate((it) => it.setAttribute("open", ""));
  mkdirSync(join(folder, "album"));
  await panel(page, "album").getByText("Cannot start").waitFor({ state: "detached" });
  assert.equal(await page.evaluate(() => getSelection()?.toString().trim()), "album");
  assert.equal(await page.locator(".jobs > details[open]").count(), 1);
});

test("a refused edit of the sources file is announced, with its cause for an admin", async (page) => {
  const announcement = page.locator(".error", { hasText: "The latest edit of the sources file was refused" });
  writeFileSync(join(folder, "sources.toml"), `${FILE}evrey = "1h"\n`);
  await page.goto(`${origin}/status`);
  assert.doesNotMatch(await announcement.innerText(), /evrey/);
  await open(page, "/status");
  assert.match(await announcement.innerText(), /evrey/);
  writeFileSync(join(folder, "sources.toml"), FILE);
  await announcement.waitFor({ state: "detached" });
});

test(
  "without an answer, the page says how old its news is, and recovers by itself",
  async (page) => {
    await page.goto(`${origin}/status`);
    await reaches(page, "listed", "Healthy");
    await page.route("**/sources", (route) => route.abort());
    await page.getByText(/The sources are shown as of .* cannot be reached/).waitFor();
    await page.unroute("**/sources");
    await page.getByText("are shown as of").waitFor({ state: "hidden" });
  },
  { expected: /ERR_FAILED/ },
);

test(
  "an OPML file is imported with a result for each feed, and what a source skips is shown",
  async (page) => {
    const outline = (/** @type {string} */ name) => `<outline text="${name}" xmlUrl="${site.origin}/${name}.json"/>`;
    const list = `<opml><body><outline text="Birds">${outline("owls")}${outline("down")}</outline></body></opml>`;
    const items = [{ id: "words", title: "Only words" }];
    site.files["/owls.json"] = JSON.stringify({ version: "https://jsonfeed.org/version/1.1", title: "Owls", items });
    await open(page, "/status");
    await press(page, "OPML");
    await page.getByLabel("OPML file").setInputFiles({ name: "a.txt", mimeType: "", buffer: Buffer.from("cats") });
    await press(page, "Import");
    await refusal(page, "OPML file", /not OPML/);
    await page.getByLabel("OPML file").setInputFiles({ name: "a.opml", mimeType: "", buffer: Buffer.from(list) });
    await press(page, "Import");
    await page.getByText("2 of 2 feeds tried, 1 added.").waitFor();
    await assertUsable(page);
    await press(page.getByRole("listitem").filter({ hasText: "404" }), "Add anyway");
    await page.getByText("Added as 127-0-0-1-down.").waitFor();
    assert.deepEqual((await stored("127-0-0-1-owls"))?.keys?.tags, ["Birds"]);
    const link = await page.getByRole("link", { name: "Download the feeds added here" }).getAttribute("href");
    assert.match(await (await page.request.get(origin + link)).text(), /text="Birds">\n.*down\.json.*\n.*owls\.json/);

    await page.keyboard.press("Escape");
    await panel(page, "127-0-0-1-owls").getByText("1 skipped").click();
    await panel(page, "127-0-0-1-owls").getByText("1: without a picture or video").waitFor();
  },
  { ...REFUSALS, ...SMALL_PHONE },
);
