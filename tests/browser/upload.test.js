// Bringing pictures in: many at once, from an address, and from other apps.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { after } from "node:test";
import { assertUsable, drop, heading, phone, press, refusal, slowDown, startBrowser, submit } from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { join, PASSWORD, picture, pictures } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

const { buffer } = picture(1);
const site = createServer(({ url }, reply) => (url === "/a.png" ? reply.end(buffer) : reply.writeHead(404).end()));
await once(site.listen(0, "127.0.0.1"), "listening");
const elsewhere = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`;

const { test, stop: stopBrowser } = await startBrowser();
const { origin, folder, posts, stop } = await startBowerbird("serve", "", {
  REGISTRATION: "open",
  ALLOW_PRIVATE_HOSTS: "true",
});
after(() => Promise.all([stopBrowser(), stop(), site.close()]));
const many = pictures(200);

/** @param {Page} page @param {string} username @param {typeof many | string} files */
async function choose(page, username, files) {
  const api = await join(page, origin, username);
  await page.goto(`${origin}/upload`);
  await page.locator("input[type=file]").setInputFiles(files);
  return api;
}

test(
  "200 dropped files become 200 pins while the reader is elsewhere, and a bad one has its own result",
  async (page) => {
    await join(page, origin, "ann");
    await page.goto(origin);
    await drop(page, [
      ...many,
      { name: "notes.png", mimeType: "image/png", buffer: Buffer.from("only words ".repeat(9)) },
    ]);
    await submit(page, { Tags: "#cats #funny" }, "Publish 201 pins");
    await page.getByRole("link", { name: "Following" }).click();
    await heading(page, "Following");
    await page.goBack();
    await until("the end", () => page.getByText("200 of 201 published, 1 failed").count());
    await page.getByRole("button", { name: "Try again" }).waitFor();
    assert.match(await page.locator(".uploads li").first().innerText(), /^notes.png\s+The file must be a JPEG/);
    assert.equal(await page.getByRole("link", { name: "Published" }).count(), 200);
    assert.equal((await posts("tag=cats&tag=funny&reposts=show&count=1000")).length, 200);
  },
  { expected: /status of 422/ },
);

test("a dropped folder gives the files in it and under it, but not the hidden ones", async (page) => {
  mkdirSync(`${folder}/album/summer`, { recursive: true });
  for (const name of ["a.png", ".DS_Store", "summer/b.png"]) writeFileSync(`${folder}/album/${name}`, buffer);
  await choose(page, "album", []);
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [`${folder}/album`], dragOperationsMask: 1 };
  for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"]))
    await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  await page.getByText("2 files").waitFor();
  assert.deepEqual((await page.locator(".uploads b").allInnerTexts()).sort(), ["a.png", "b.png"]);
});

test(
  "a photo that is too large is refused in megabytes",
  async (page) => {
    writeFileSync(`${folder}/large.png`, Buffer.concat([buffer, Buffer.alloc(40e6)]));
    await choose(page, "large", `${folder}/large.png`);
    await press(page, "Publish");
    assert.match(await page.locator("[data-state=failed] .muted").innerText(), /\b\d\d(\.\d)? Mi?B\b/);
  },
  { expected: /status of 413/ },
);

test(
  "a 429 is waited out, and trying again sends only what failed",
  async (page) => {
    const api = await choose(page, "bea", many.slice(0, 4));
    let [sent, isLimited] = [0, true];
    await page.route("**/api/v1/pins", (route) => {
      if (isLimited)
        return route.fulfill({ status: 429, headers: { "retry-after": "1" }, json: { detail: "too many" } });
      return ++sent === 2 ? route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }) : route.continue();
    });
    await press(page, "Publish 4 pins");
    await page.getByText("The server asks for a pause").first().waitFor();
    isLimited = false;
    await page.getByText("The server did not answer as it should (status 502)").waitFor();
    await assertUsable(page);
    await press(page, "Try again");
    await page.getByText("4 of 4 published").waitFor();
    assert.deepEqual([sent, (await api("GET", "me")).pinsCount], [5, 4]);
  },
  { ...phone(320), expected: /status of (429|502)/ },
);

test("on a slow line an upload shows its progress, and can be stopped and taken up again", async (page) => {
  const files = [2, 3, 4, 5].map((seed) => picture(seed));
  const api = await choose(page, "cy", files);
  await slowDown(page);
  let isHeld = true;
  await page.route("**/api/v1/pins", (route) => until("the release", () => !isHeld).then(() => route.continue()));
  await press(page, "Publish 4 pins");
  await page.getByRole("progressbar", { name: "picture.png" }).nth(2).waitFor();
  await press(page, "Stop");
  isHeld = false;
  await page.getByRole("button", { name: "Publish", exact: true }).waitFor();
  assert.equal((await api("GET", "me")).pinsCount, 3);
  await press(page, "Publish");
  await page.getByText("4 of 4 published").waitFor();
});

test(
  "a refused field stops the upload and loses nothing, and neither does the end of the session",
  async (page) => {
    const api = await choose(page, "dee", many.slice(0, 5));
    await submit(page, { Title: "Kept", Link: "ftp://example.org" }, "Publish 5 pins");
    await refusal(page, "Link", /^Link [^`]*\.$/);
    await api("DELETE", "sessions/current");
    await submit(page, { Link: "example.org/a" }, "Publish 5 pins");
    await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
    await page.getByText("Your session has ended. Log in to go on.").waitFor();
    await press(page, "Publish 5 pins");
    await submit(page, { Password: PASSWORD }, "Log in");
    await page.getByText("5 of 5 published").waitFor();
    assert.deepEqual(
      (await posts("author=dee&reposts=show")).map(({ title, link }) => `${title} ${link}`),
      Array(5).fill("Kept https://example.org/a"),
    );
  },
  { expected: /status of 4(01|22)/ },
);

test(
  "tag suggestions cover no control",
  async (page) => {
    const api = await choose(page, "eve", [picture(6)]);
    await api("POST", "pins", {
      multipart: { file: picture(7), tags: "fern, ferry, ferret, fertile, fervour, feral" },
    });
    await page.getByLabel("Tags", { exact: true }).fill("fer");
    await page.getByRole("option", { name: "#fern" }).waitFor();
    await page.getByLabel("Not safe for work").click({ trial: true });
    await press(page, "Publish");
    await page.locator(".details").getByRole("link", { name: "#fer", exact: true }).waitFor();
  },
  phone(390),
);

test(
  "a pin is made from an address",
  async (page) => {
    await choose(page, "flo", []);
    await press(page, "Publish");
    await page.getByText("Choose a photo or a video first, or give an address.").waitFor();
    await submit(page, { "Or an address": `${elsewhere}/gone.png`, Title: "From afar" }, "Publish");
    await refusal(page, "Or an address", /^[^`]*404[^`]*\.$/);
    await submit(page, { "Or an address": `${elsewhere}/a.png` }, "Publish");
    await heading(page, "From afar");
  },
  { expected: /status of 422/ },
);

/** Posts a form as the manifest asks a phone to. @param {Page} page @param {Record<string, string>} texts @param {Buffer} [bytes] */
const share = (page, texts, bytes) =>
  page.evaluate(
    async ({ texts, bytes }) => {
      const { href } = /** @type {HTMLLinkElement} */ (document.querySelector("link[rel=manifest]"));
      const { action, method, enctype, params } = (await (await fetch(href)).json()).share_target;
      const form = Object.assign(document.createElement("form"), { action: new URL(action, href), method, enctype });
      form.addEventListener("formdata", ({ formData }) => {
        for (const [name, value] of Object.entries(texts)) formData.set(params[name], value);
        if (bytes)
          formData.set(params.files[0].name, new File([new Uint8Array(bytes)], "a.png", { type: "image/png" }));
      });
      document.body.appendChild(form).submit();
    },
    { texts, bytes: bytes && [...bytes] },
  );

test(
  "the page can be installed, and receives a shared picture and a shared link",
  async (page) => {
    await join(page, origin, "gus");
    await page.goto(origin);
    await page.evaluate(() => navigator.serviceWorker.ready);
    const session = await page.context().newCDPSession(page);
    const { installabilityErrors } = await session.send("Page.getInstallabilityErrors");
    assert.deepEqual(
      installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
      [],
    );

    await share(page, { title: "Passed on" }, picture(8).buffer);
    await page.getByAltText("Preview").waitFor();
    await press(page, "Publish");
    await heading(page, "Passed on");

    await share(page, { text: `Look at this ${elsewhere}/a.png` });
    await until("the link", async () => (await page.getByLabel("Or an address").inputValue()) === `${elsewhere}/a.png`);
    assert.equal(await page.getByLabel("Title").inputValue(), "Look at this");
  },
  { ...phone(390), serviceWorkers: "allow" },
);

test("a share that no service worker caught is explained", async (page) => {
  await join(page, origin, "hal");
  await page.goto(origin);
  await share(page, { title: "Lost" }, picture(8).buffer);
  await page.getByText("What you shared did not arrive").waitFor();
});
