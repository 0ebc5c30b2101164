// The API's reference, and its examples as they are shown.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { SMALL_PHONE, startWithAdmin } from "./admin.js";
import { assertUsable, startBrowser } from "./browser.js";
import { PASSWORD, picture } from "./user.js";

const { test, stop: stopBrowser } = await startBrowser();
const { origin, folder, key, api, open, stop } = await startWithAdmin("", { ACCESS: "private" });
after(() => Promise.all([stopBrowser(), stop()]));
writeFileSync(join(folder, "cat.jpg"), picture(1).buffer);

test(
  "an upload is described in full, and the examples run",
  async (page) => {
    await open(page, "/docs#add_pin");
    await page.locator("#add_pin pre").first().waitFor();
    const text = await page.locator("#add_pin").innerText();
    for (const part of [
      /multipart\/form-data/,
      /file\s+file, required/,
      /Headers\s+Idempotency-Key/,
      /Login: needed\./,
    ])
      assert.match(text, part);
    await assertUsable(page);

    /** @param {string} id @param {Record<string, string>} [values] For the example's stand-ins. */
    async function run(id, values = {}) {
      await page.locator(`#${id}`).evaluate((it) => it.setAttribute("open", ""));
      const example = await page.locator(`#${id} pre`).first().innerText();
      const command = example.replace(/\b[A-Z_]+\b/g, (word) => values[word] ?? word);
      const options = { cwd: folder, env: { PATH: process.env.PATH, KEY: key } };
      return JSON.parse(execSync(`${command} --silent --fail`, options).toString());
    }
    assert((await run("log_in", { USERNAME: "admin", PASSWORD })).token);
    const pin = await run("add_pin");
    assert.equal((await run("list_posts")).items[0].id, pin.id);
    assert.equal((await run("change_pin", { ID: pin.id })).title, "Monday");
    assert.equal((await run("search_by_picture")).items[0].id, pin.id);
    assert.equal((await run("add_board")).name, "Cats");
    assert.match((await run("add_link")).shortUrl, /\/s\//);
  },
  SMALL_PHONE,
);

test("every route says who may call it, and has an example", async (page) => {
  await open(page, "/docs");
  await page.locator("#schema-Post").waitFor();
  const { paths } = /** @type {OpenApi} */ (await api("GET", "/openapi.json"));
  const count = Object.values(paths).flatMap(Object.keys).length;
  await page.locator("details.panel").evaluateAll((all) => all.map((it) => it.setAttribute("open", "")));
  await page
    .locator("details.panel pre", { hasText: origin })
    .nth(count - 1)
    .waitFor();
  const logins = { log_in: "none", list_posts: "only on a private site", take_down_post: "an admin's" };
  for (const [id, words] of Object.entries(logins))
    assert((await page.locator(`#${id} p`, { hasText: "Login:" }).innerText()).includes(words), id);
});
