// Chromium, and what every test asks of a page.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { PATIENCE_MS, until } from "./server.js";

/** @typedef {import("playwright-core").Page} Page */

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** @param {number} width */
export const phone = (width) => ({ ...PHONE, viewport: { width, height: 740 } });

/** @type {Record<string, import("playwright-core").BrowserContextOptions>} */
export const SCREENS = {
  "a light desktop": { colorScheme: "light" },
  "a dark phone": { colorScheme: "dark", ...PHONE },
};

/** @param {string} program */
export const onPath = (program) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

export async function startBrowser() {
  const executablePath = onPath("chromium");
  assert(executablePath, "chromium is not on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  return {
    stop: () => browser.close(),
    /**
     * A test in a fresh profile. An error in the console fails it, unless it is `expected`.
     * @param {string} name
     * @param {(page: Page) => Promise<void>} body
     * @param {import("playwright-core").BrowserContextOptions & { expected?: RegExp }} [options]
     */
    test: (name, body, { expected, ...options } = {}) =>
      test(name, async () => {
        const context = await browser.newContext({
          viewport: { width: 1280, height: 800 },
          serviceWorkers: "block",
          ...options,
        });
        context.setDefaultTimeout(PATIENCE_MS);
        const page = await context.newPage();
        /** @type {string[]} */
        const errors = [];
        page.on("pageerror", (error) => errors.push(error.message));
        page.on("console", (line) => line.type() === "error" && errors.push(`${line.text()} ${line.location().url}`));
        try {
          await body(page);
          assert.deepEqual(
            errors.filter((error) => !expected?.test(error)),
            [],
          );
        } finally {
          await context.close();
        }
      }),
  };
}

/** No serious axe finding, and nothing wider than the window. @param {Page} page */
export async function assertUsable(page) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${page.url()}: ${id}: ${nodes[0].html}`),
    [],
  );
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert(width <= (page.viewportSize()?.width ?? 0), `${page.url()} is ${width} pixels wide`);
}

/** 400 kbit/s, with 200 ms to each reply. @param {Page} page */
export async function slowDown(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  const line = { offline: false, latency: 200, downloadThroughput: 50_000, uploadThroughput: 50_000 };
  await session.send("Network.emulateNetworkConditions", line);
}

/** Drops files on the page. @param {Page} page @param {{ name: string, mimeType: string, buffer: Buffer }[]} files */
export const drop = (page, files) =>
  page.evaluate(
    (files) => {
      const dataTransfer = new DataTransfer();
      for (const { name, type, bytes } of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    files.map(({ name, mimeType, buffer }) => ({ name, type: mimeType, bytes: [...buffer] })),
  );

/** Waits until no part of the view is loading. A grid that has posts may have more to read. @param {Page} page */
export const loaded = (page) =>
  until("the whole view", () =>
    page
      .locator(".spinner")
      .evaluateAll((all) => all.every((it) => it.closest(".grid-frame")?.querySelector(".grid")?.clientHeight)),
  );

/** The titles of all cards, once the grid has read its last page. @param {Page} page */
export async function titles(page) {
  await page.locator(".grid-footer:not(:has(.spinner))").waitFor({ state: "attached" });
  return page.locator(".card-title").allInnerTexts();
}

/** The cards in the window, in document order, with where they are. @param {Page} page */
export const cardsInView = (page) =>
  page
    .locator(".card > a")
    .evaluateAll((links) =>
      links
        .map((link) => ({ href: link.getAttribute("href"), ...link.getBoundingClientRect().toJSON() }))
        .filter(({ top, bottom }) => bottom > 0 && top < innerHeight),
    );

/** Scrolls, and lets the grid follow. @param {Page} page @param {number} pixels */
export const scrollBy = (page, pixels) =>
  page.evaluate((by) => {
    window.scrollBy(0, by);
    return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  }, pixels);

/** Waits until the grid reaches so far below the window that no later page adds a card to it. @param {Page} page */
export const filled = (page) =>
  until("the cards for this place", () =>
    page
      .locator(".grid-footer")
      .evaluate((footer) => !footer.querySelector(".spinner") || footer.getBoundingClientRect().top > 2 * innerHeight),
  );

/** Scrolls to exactly this place, however many pages the grid must read for it. @param {Page} page @param {number} place */
export async function scrollDownTo(page, place) {
  await until("a deep place", async () => {
    await scrollBy(page, place - (await page.evaluate(() => scrollY)));
    return (await page.evaluate(() => scrollY)) === place;
  });
  await filled(page);
}

/** @param {Page} page @param {string} name */
export const heading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();

/** @param {Page | import("playwright-core").Locator} within @param {string | RegExp} name */
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

/** @param {Page} page @param {Record<string, string>} values By label. @param {string} button */
export async function submit(page, values, button) {
  for (const [label, value] of Object.entries(values)) await page.getByLabel(label, { exact: true }).fill(value);
  await press(page, button);
}

/** Waits for a message beside a field. @param {Page} page @param {string} label @param {RegExp} message */
export const refusal = (page, label, message) =>
  page
    .locator(".field", { has: page.getByLabel(label, { exact: true }) })
    .getByRole("alert")
    .getByText(message)
    .waitFor();

/** Presses a button, and its twin in the dialog that asks. @param {Page} page @param {string} name */
export async function confirm(page, name) {
  await press(page, name);
  await press(page.getByRole("dialog"), name);
}

/** @param {Page} page @param {string} words */
export async function search(page, words) {
  await page.getByRole("combobox", { name: "Search" }).fill(words);
  await page.keyboard.press("Enter");
}
