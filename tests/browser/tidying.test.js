// Editing, hiding and taking down posts, as an admin.

import assert from "node:assert/strict";
import { after } from "node:test";
import { dialog, feedSource, follow, SMALL_PHONE, startSite, startWithAdmin } from "./admin.js";
import { assertUsable, heading, loaded, press, scrollBy, startBrowser, submit } from "./browser.js";
import { until } from "./server.js";
import { picture } from "./user.js";

const site = await startSite();
const FEEDS = {
  single: { Misspelt: 1, Unwanted: 2 },
  many: Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`Post ${index}`, 10 + index])),
  twins: { Doomed: 3, "Its twin": 3, Bystander: 4 },
};
const sources = Object.entries(FEEDS).map(([id, items]) => feedSource(id, site.publish(id, items)));
const attachments = [54, 3].map((seed) => ({ url: `${site.origin}/${seed}.png`, mime_type: "image/png" }));
site.files["/54.png"] = picture(54).buffer;
site.files["/album.json"] = JSON.stringify({
  version: "https://jsonfeed.org/version/1.1",
  title: "album",
  items: [{ id: "album", title: "An album with it", attachments }],
});
sources.push(feedSource("album", `${site.origin}/album.json`));
const { test, stop: stopBrowser } = await startBrowser();
const { origin, api, addMember, open, posts, stop } = await startWithAdmin(sources.join(""));
after(() => Promise.all([stopBrowser(), stop(), site.stop()]));
const everything = () => posts("count=100&nsfw=show&reposts=show");
await until("every post", async () => (await everything()).length === 36);
await until("the twins to fold", async () => (await posts("source=twins")).length === 2);
const ids = Object.fromEntries((await everything()).map(({ title, id }) => [title, id]));

/** @param {import("./browser.js").Page} page @param {string} title */
const cardOf = (page, title) => page.locator(`[data-post="${ids[title]}"]`);
/** @param {string} query */
const idsOf = async (query) => (await posts(`count=100&${query}`)).map(({ id }) => id).sort();

test(
  "a crawled post is edited, and the feed behind it follows",
  async (page) => {
    await open(page, "/?source=single");
    await cardOf(page, "Misspelt").click();
    await press(page, "Edit");
    await page.getByLabel("Title").waitFor();
    await assertUsable(page);
    const [request] = await Promise.all([
      page.waitForRequest((it) => it.method() === "PATCH"),
      submit(page, { Title: "Corrected", Tags: "#cats #funny" }, "Save changes"),
    ]);
    assert.deepEqual(request.postDataJSON(), { title: "Corrected", tags: ["cats", "funny"] });
    await heading(page, "Corrected");
    await page.goBack();
    await cardOf(page, "Misspelt").getByText("Corrected").click();
    await press(page, "Edit");
    await page.getByLabel("Not safe for work").check();
    await press(page, "Save changes");
    await page.getByRole("button", { name: "NSFW: show it" }).waitFor();
  },
  SMALL_PHONE,
);

test("a hidden post is gone for others, and is brought back from the list", async (page) => {
  const status = async () => (await fetch(`${origin}/feed/${ids.Unwanted}`)).status;
  await open(page, "/?source=single");
  await cardOf(page, "Unwanted").click();
  await press(page, "Hide");
  await page.getByText("This post is hidden").waitFor();
  assert.equal(await status(), 404);
  await assertUsable(page);
  await press(page, "Account");
  await follow(page, "Admin");
  await follow(page, "Hidden");
  await cardOf(page, "Unwanted").click();
  await press(page, "Bring back");
  await page.getByRole("button", { name: "Hide" }).waitFor();
  assert.equal(await status(), 200);
  await page.goBack();
  await heading(page, "Nothing is hidden");
});

test(
  "cards that are far apart are selected, edited, hidden and brought back at once",
  async (page) => {
    await open(page, "/?source=many&nsfw=show");
    const feed = await posts("source=many&count=100");
    const [first, last] = [feed[0], feed[29]].map(({ title }) => cardOf(page, title));
    const both = [feed[0].id, feed[29].id].sort();
    async function chooseBoth() {
      await scrollBy(page, -1e6);
      await first.locator("a").click();
      await scrollBy(page, 1e6);
      await last.getByRole("checkbox").check();
      // The grid keeps the card that has the focus, and drops it only at the next scroll after the focus has left.
      await scrollBy(page, -1);
      await first.waitFor({ state: "detached" });
      await scrollBy(page, -1e6);
      assert(await first.getByRole("checkbox").isChecked());
    }
    await press(page, "Select");
    await chooseBoth();
    await assertUsable(page);
    await press(page, "Edit");
    await page.getByLabel("NSFW", { exact: true }).last().selectOption("Mark as NSFW");
    await submit(page, { "Add tags": "chosen", "Remove tags": "#crawled" }, "Save changes");
    await page.getByText("Edited: 2 posts").waitFor();
    const { tags, nsfw } = await api("GET", `/feed/${both[0]}`);
    assert.deepEqual([tags, nsfw], [["chosen"], true]);
    assert.deepEqual(await idsOf("tag=chosen&nsfw=show"), both);

    await chooseBoth();
    await press(page, "Hide");
    await press(page, "Undo");
    await page.getByText("Brought back: 2 posts").waitFor();
    assert.deepEqual(await idsOf("tag=chosen&nsfw=show"), both);
    await chooseBoth();
    await press(page, "Hide");
    await page.getByText("Hidden: 2 posts").waitFor();
    await press(page, "Done");
    await cardOf(page, feed[1].title).waitFor();
    assert.equal(await first.count(), 0);

    await page.goto(`${origin}/admin/hidden`);
    await press(page, "Select");
    await press(page, "All in view");
    await press(page, "Bring back");
    await page.getByText("Brought back: 2 posts").waitFor();
    await assertUsable(page);
    assert.deepEqual(await idsOf("tag=chosen&nsfw=show"), both);
  },
  SMALL_PHONE,
);

test("Shift selects a run of cards", async (page) => {
  await open(page, "/?source=many");
  await press(page, "Select");
  await page.locator(".card > a").first().click();
  await page
    .locator(".card > a")
    .nth(3)
    .click({ modifiers: ["Shift"] });
  await page.getByText("4 selected").waitFor();
});

test(
  "a takedown lists all that it will destroy, and says what it did",
  async (page) => {
    await open(page, `/p/${ids.Doomed}`);
    await page.request.put(`${origin}/api/v1/me/saved/${ids["Its twin"]}`, { failOnStatusCode: true });
    await page.request.put(`${origin}/api/v1/me/avatar`, { multipart: { file: picture(3) }, failOnStatusCode: true });
    await heading(page, "Doomed");
    // A request for its copies or its similar posts would fail once it is gone.
    await page.locator(".sighting", { hasText: "This post's own file" }).waitFor();
    await loaded(page);
    await press(page, "Take down");
    await page.getByText(/This destroys 3 posts and \d files, with 1 save/).waitFor();
    /** @param {string} name */
    const listed = async (name) => (await page.getByRole("region", { name }).getByRole("link").allInnerTexts()).sort();
    assert.deepEqual(await listed("This post and its reposts"), ["Doomed", "Its twin"]);
    assert.deepEqual(await listed("1 other post"), ["An album with it"]);
    await page.getByText("It also removes the avatar of admin.").waitFor();
    await assertUsable(page);
    await press(dialog(page), "Take down");
    await page.getByText(/3 posts and \d files are gone for good/).waitFor();
    await page.getByText("This also removed the avatar of admin.").waitFor();
    assert.deepEqual(await idsOf("source=twins&reposts=show"), [ids.Bystander]);
  },
  SMALL_PHONE,
);

test("a member is offered no tidying", async (page) => {
  addMember("member");
  await open(page, `/p/${ids.Bystander}`, "member");
  await heading(page, "Bystander");
  assert.equal(await page.getByRole("button", { name: /^(Edit|Hide|Join|Copies|Take down|Select)$/ }).count(), 0);
});
