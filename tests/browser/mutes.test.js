// Muting, from a phone.

import assert from "node:assert/strict";
import { after } from "node:test";
import { request } from "playwright-core";
import { assertUsable, heading, PHONE, press, refusal, startBrowser, submit, titles } from "./browser.js";
import { startBowerbird } from "./server.js";
import { join, PASSWORD, pictures } from "./user.js";

const { test, stop: stopBrowser } = await startBrowser();
const { origin, run, stop } = await startBowerbird("serve", "", { REGISTRATION: "open" });
after(() => Promise.all([stopBrowser(), stop()]));
run(["user", "add", "maker"], PASSWORD);

const LONG_TAG = "w".repeat(50);
const maker = await request.newContext({ baseURL: `${origin}/api/v1/`, failOnStatusCode: true });
await maker.post("sessions", { data: { username: "maker", password: PASSWORD } });
const files = pictures(3);
for (const [index, [title, tags]] of [
  ["A cat", `cats,${LONG_TAG}`],
  ["Election night", "news"],
  ["A dog", "dogs"],
].entries())
  await maker.post("pins", { multipart: { file: files[index], title, tags } });
await maker.dispose();

/** Waits for a card that has to be there, and gives all titles. @param {import("./browser.js").Page} page */
async function shown(page) {
  await page.locator(".card-title", { hasText: "A dog" }).waitFor();
  return (await titles(page)).toSorted();
}

test(
  "a tag is muted from a post, is gone after Back, and returns once it is unmuted in the settings",
  async (page) => {
    await join(page, origin, "ann");
    await page.goto(origin);
    await page.locator(".card > a", { hasText: "A cat" }).click();
    await press(page, "Mute");
    const dialog = page.getByRole("dialog");
    await press(dialog, "Mute author maker");
    await press(dialog, "Unmute author maker");
    await dialog.getByRole("button", { name: "Mute author maker", exact: true }).waitFor();
    await press(dialog, "Mute tag #cats");
    await dialog.getByRole("button", { name: "Unmute tag #cats" }).waitFor();
    await dialog.getByRole("button", { name: "Mute source pins" }).waitFor();
    await assertUsable(page);
    assert(await dialog.evaluate((element) => element.scrollWidth <= element.clientWidth));
    await press(dialog, "Close");
    await page.goBack();
    assert.deepEqual(await shown(page), ["A dog", "Election night"]);

    await page.goto(`${origin}/settings`);
    await press(page, "Unmute tag #cats");
    await page.getByText("Nothing is muted.").waitFor();
    await page.goto(origin);
    assert.deepEqual(await shown(page), ["A cat", "A dog", "Election night"]);
  },
  PHONE,
);

test(
  "a word is muted in the settings, and what is typed there stays text",
  async (page) => {
    await join(page, origin, "bea");
    await page.goto(`${origin}/settings`);
    await heading(page, "Muted");
    await submit(page, { "What to mute": "?!" }, "Mute");
    await refusal(page, "What to mute", /must have a letter/);
    await submit(page, { "What to mute": "ELECTION" }, "Mute");
    await page.getByRole("button", { name: "Unmute word ELECTION" }).waitFor();
    const name = `<i>${LONG_TAG}</i>`;
    await page.getByLabel("Kind").selectOption("Author");
    await submit(page, { "What to mute": name }, "Mute");
    await page.locator(".mutes").getByText(name, { exact: true }).waitFor();
    await assertUsable(page);
    await page.goto(origin);
    assert.deepEqual(await shown(page), ["A cat", "A dog"]);
  },
  { ...PHONE, expected: /422/ },
);

test(
  "a visitor's address takes the filters, and shows each as a chip",
  async (page) => {
    await page.goto(`${origin}/?without=election&withoutTag=cats`);
    assert.deepEqual(await shown(page), ["A dog"]);
    await page.locator(".chip", { hasText: "without #cats" }).click();
    await page.locator(".card-title", { hasText: "A cat" }).waitFor();
    assert.deepEqual(await shown(page), ["A cat", "A dog"]);
  },
  PHONE,
);
