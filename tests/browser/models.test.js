// The search with the real models, from `MODELS_DIR`, on a few of the demo's pictures.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test as nodeTest } from "node:test";
import { assertUsable, heading, PHONE, press, search, startBrowser } from "./browser.js";
import { demoHistory, startBowerbird, until } from "./server.js";

const NAME = "a meme is found by the words in it, and its text is shown";
/** The demo's title for the meme that says "I can see the bottom of my bowl". */
const WANTED = "Last fed nine minutes ago";

/** Under names that say nothing, the wanted one as 0. @param {string} folder */
async function drawMemes(folder) {
  const demo = await startBowerbird("demo");
  try {
    const all = await demoHistory(demo.posts);
    const originals = all.filter(({ repostOf }) => !repostOf).reverse();
    const wanted = originals.find(({ title }) => title === WANTED);
    assert(wanted, "the demo lacks the wanted meme");
    const others = originals.filter(({ title }) => title !== WANTED).slice(0, 4);
    for (const [index, { media }] of [wanted, ...others].entries()) {
      const bytes = await (await fetch(media[0].url)).arrayBuffer();
      writeFileSync(join(folder, `${index}.${media[0].mime.split("/")[1]}`), Buffer.from(bytes));
    }
  } finally {
    await demo.stop();
  }
}

if (process.env.MODELS_DIR) {
  const folder = mkdtempSync(join(tmpdir(), "bowerbird-memes-"));
  await drawMemes(folder);
  const sources = `[[source]]\nid = "memes"\ntype = "folder"\npath = ${JSON.stringify(folder)}\n`;
  const { test, stop: stopBrowser } = await startBrowser();
  const { origin, posts, stop } = await startBowerbird("run", sources, { MODELS_DIR: resolve(process.env.MODELS_DIR) });
  after(() => Promise.all([stopBrowser(), stop()]).then(() => rmSync(folder, { recursive: true })));

  test(
    NAME,
    async (page) => {
      await until("the text", async () => (await posts("")).filter(({ media }) => media[0].text !== null).length === 5);
      await until("the index", async () => {
        const { items } = /** @type {PostPage} */ (await (await fetch(`${origin}/search?q=bowl`)).json());
        return items.some(({ matched }) => matched?.includes("text"));
      });
      // The order also depends on what the other model sees.
      await until("both models", async () => {
        const { unreadCount, indexing } = await (await fetch(`${origin}/api/v1/search/status`)).json();
        return !unreadCount && !indexing;
      });
      await page.goto(origin);
      await search(page, "botom of the bowl");
      const first = page.locator(".card").first();
      assert.equal(await first.locator(".card-title").innerText(), "0");
      await first.locator("q mark", { hasText: "bottom" }).waitFor();
      await assertUsable(page);

      await first.click();
      await heading(page, "Text in the picture");
      const caption = /see\s+the\s+bottom\s+of\s+my\s+bowl/i;
      assert.match((await page.locator(".files img").getAttribute("alt")) ?? "", caption);
      await press(page, "Copy");
      await page.getByText("Copied").waitFor();
      assert.match(await page.evaluate(() => navigator.clipboard.readText()), caption);
      await assertUsable(page);

      await page.goto(`${origin}/status`);
      await page.getByText("Both models are installed, and no post waits").waitFor();
    },
    { ...PHONE, permissions: ["clipboard-read", "clipboard-write"] },
  );
} else {
  nodeTest(NAME, { skip: "MODELS_DIR is not set" });
}
