// After a write, no view shows what is no longer so.

import assert from "node:assert/strict";
import { after } from "node:test";
import { request } from "playwright-core";
import {
  assertUsable,
  cardsInView,
  filled,
  heading,
  phone,
  press,
  scrollDownTo,
  startBrowser,
  submit,
  titles,
} from "./browser.js";
import { startBowerbird } from "./server.js";
import { join, PASSWORD, pictures } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

const { test, stop: stopBrowser } = await startBrowser();
const { origin, posts, run, stop } = await startBowerbird("serve", "", { REGISTRATION: "open" });
after(() => Promise.all([stopBrowser(), stop()]));
run(["user", "add", "root", "--admin"], PASSWORD);

const admin = await request.newContext({ baseURL: `${origin}/api/v1/`, failOnStatusCode: true });
await admin.post("sessions", { data: { username: "root", password: PASSWORD } });
for (const [index, file] of pictures(90).entries())
  await admin.post("pins", { multipart: { file, title: `Pin ${index}`, tags: "moss" } });
const { cookies } = await admin.storageState();
await admin.dispose();
const [first, second] = await posts("");

/** Scrolls to the second page of the feed, and gives a card that is wholly in view. @param {Page} page */
async function goDeep(page) {
  await page.goto(origin);
  await scrollDownTo(page, 3400);
  const { href } = (await cardsInView(page)).find(({ top }) => top > 100);
  return page.locator(`.card:has(a[href="${href}"])`);
}

test(
  "after a save, Back returns to the same feed, and the post reads Saved, also after a reload",
  async (page) => {
    await join(page, origin, "ann");
    const card = await goDeep(page);
    const before = await cardsInView(page);
    await card.getByRole("link").click();
    await page.locator(".details .save").click();
    await press(page, "No board");
    await page.getByText("1 save", { exact: true }).waitFor();
    await page.route("**/feed?*", (route) => route.abort());
    await page.goBack();
    await card.getByRole("button", { name: /^Saved/ }).waitFor();
    assert.deepEqual(await cardsInView(page), before);

    await page.unrouteAll();
    await goDeep(page);
    await card.getByRole("button", { name: /^Saved/ }).waitFor();
  },
  { expected: /ERR_FAILED/ },
);

test(
  "a post is on several boards, and lists and counts follow a move and an unsave",
  async (page) => {
    const api = await join(page, origin, "bea");
    const boards = [];
    for (const name of ["Green", "Soft"]) boards.push(await api("POST", "boards", { data: { name } }));
    for (const { id } of [first, second]) await api("PUT", `me/saved/${id}`, { data: { boardId: boards[0].id } });
    /** @param {string} name @param {string} count */
    const tile = (name, count) => page.locator(".boards a", { hasText: name }).getByText(count, { exact: true });

    await page.goto(`${origin}/saved`);
    await press(page, `Saved: ${first.title}`);
    await page.getByLabel("Soft").check();
    await assertUsable(page);
    await press(page, "Done");
    await tile("Soft", "1 post").waitFor();
    await tile("Green", "2 posts").click();
    await heading(page, "Green");
    await page.getByText(first.title, { exact: true }).click();
    await page.locator(".details .save").click();
    await page.getByLabel("Green").uncheck();
    await press(page, "Done");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.goBack();
    await heading(page, "Green");
    assert.deepEqual(await titles(page), [second.title]);

    await press(page, `Saved: ${second.title}`);
    await press(page, "Remove from saved");
    await heading(page, "This board is empty");
    await page.goBack();
    await tile("Green", "0 posts").waitFor();
    assert.deepEqual(await titles(page), [first.title]);
  },
  phone(390),
);

test("after an unfollow, Back shows neither the posts nor the old button", async (page) => {
  const api = await join(page, origin, "cy");
  await api("PUT", "me/following/tags/moss");
  await page.goto(`${origin}/?tag=moss`);
  await page.getByRole("button", { name: "Unfollow #moss" }).waitFor();
  await page.getByRole("link", { name: "Following" }).click();
  await page.locator(".card").first().waitFor();
  await page.getByRole("link", { name: "#moss" }).click();
  await press(page, "Unfollow #moss");
  const follow = page.getByRole("button", { name: "Follow #moss", exact: true });
  await follow.waitFor();
  await page.goBack();
  await heading(page, "Nothing to catch up on");
  await page.goBack();
  await follow.waitFor();
});

test("after an edit or a hiding, Back reads the feed again, down to the same place", async (page) => {
  await page.context().addCookies(cookies);
  const card = await goDeep(page);
  const place = await page.evaluate(() => scrollY);
  await card.getByRole("link").click();
  await press(page.locator(".details"), "Edit");
  await submit(page, { Title: "Edited" }, "Save changes");
  await heading(page, "Edited");
  await page.goBack();
  await card.getByText("Edited").waitFor();
  assert.equal(await page.evaluate(() => scrollY), place);

  await card.getByRole("link").click();
  await press(page.locator(".details"), "Hide");
  await page.getByText("This post is hidden").waitFor();
  await page.goBack();
  await page.locator(".toolbar").waitFor();
  await filled(page);
  assert((await cardsInView(page)).length);
  assert.equal(await card.count(), 0);
});
