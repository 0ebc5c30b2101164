// The main path in Firefox. Playwright cannot drive a stock Firefox ESR, so this uses Puppeteer over WebDriver BiDi.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { onPath } from "./browser.js";
import { PATIENCE_MS, startBowerbird, until } from "./server.js";
import { PASSWORD, picture } from "./user.js";

const executablePath = onPath("firefox-esr") ?? onPath("firefox");
const skip = !executablePath && "Firefox is not on PATH";

test("in Firefox, a user registers, uploads, searches, enlarges, saves and goes back", { skip }, async (context) => {
  const { origin, folder, stop } = await startBowerbird("serve", "", { REGISTRATION: "open" });
  context.after(stop);
  const files = [1, 2].map((seed) => join(folder, `${seed}.png`));
  for (const [index, file] of files.entries()) writeFileSync(file, picture(index + 1).buffer);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: PATIENCE_MS });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.setViewport({ width: 1280, height: 800 });
    /** @type {unknown[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    const click = (/** @type {string} */ selector) => page.locator(selector).click();
    /** @param {string} selector @param {string} text */
    const type = (selector, text) => click(selector).then(() => page.keyboard.type(text));

    await page.goto(`${origin}/register?next=/upload`);
    await type("[name=username]", "ann");
    await Promise.all([page.waitForNavigation(), type("[name=password]", `${PASSWORD}\n`)]);
    await (await page.waitForSelector("input[type=file]"))?.uploadFile(...files);
    await type("[name=title]", "A quince\n");
    await page.waitForSelector("::-p-text(2 of 2 published)");
    await until("the index", async () => (await (await fetch(`${origin}/search?q=quince`)).json()).items.length);

    await type("#q", "quince\n");
    // The offer moves the cards down as it arrives, and Puppeteer does not check what its click hits.
    await page.waitForSelector(".models-offer", { visible: true });
    await click(".card > a");
    await click(".files img");
    await click(".enlarged .round");
    await click(".details .save");
    await type("dialog [name=name]", "Fruit\n");
    await page.waitForSelector("dialog.sheet", { hidden: true });
    await click(".stepper ::-p-text(Back)");
    await page.waitForSelector(".card .save.chosen");
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
});
