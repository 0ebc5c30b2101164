// Hostile text, broken sources, empty stores and odd pages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { after } from "node:test";
import { assertUsable, cardsInView, heading, PHONE, scrollBy, startBrowser } from "./browser.js";
import { startBowerbird, until } from "./server.js";

const MARKUP = `"></title><script>alert(1)</script><img src=x onerror=alert(2)> &lt; ${"long".repeat(30)}`;

/** @param {string} input @param {string} output */
const ffmpeg = (input, output) => execFileSync("ffmpeg", `-v error -f lavfi -i ${input} ${output} -`.split(" "));
const items = [
  { id: "1", title: MARKUP, summary: MARKUP, authors: [{ name: MARKUP }], tags: ["<i>"], image: "/orange.png" },
  { id: "2", title: "A clip", attachments: [{ url: "/clip.webm", mime_type: "video/webm" }] },
  { id: "3", title: "A lost picture", image: "/lost.png" },
];
/** @type {Record<string, Buffer | string>} */
const files = {
  "/feed.json": JSON.stringify({ version: "https://jsonfeed.org/version/1.1", title: "Trouble", items }),
  "/orange.png": ffmpeg(
    "color=0xe08020:s=300x200,drawbox=w=150:c=0x2040c0:t=fill",
    "-frames:v 1 -c:v png -f image2pipe",
  ),
  "/clip.webm": ffmpeg("testsrc=d=2:s=160x120:r=5", "-c:v libvpx -f webm"),
};
const site = createServer(({ url = "" }, reply) => reply.writeHead(files[url] ? 200 : 404).end(files[url]));
await once(site.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());
/** @param {string} id */
const source = (id) => `[[source]]\nid = "${id}"\ntype = "feed"\nurl = "http://127.0.0.1:${port}/${id}.json"\n`;

const { test, stop: stopBrowser } = await startBrowser();
const { origin, posts, stop } = await startBowerbird("run", source("feed") + source("broken"));
after(() => Promise.all([stopBrowser(), stop(), site.close()]));
await until("both posts", async () => (await posts("")).length === 2);
const [[hostile], [clip]] = [await posts("contentType=IMAGE"), await posts("contentType=VIDEO")];

test(
  "markup stays text, in the page and in the link preview",
  async (page) => {
    assert.match(hostile.title, /<script>/);
    await page.goto(origin);
    await page.getByText(hostile.title).click();
    await heading(page, hostile.title);
    await page.reload();
    await heading(page, hostile.title);
    assert.equal(await page.locator('meta[property="og:title"]').getAttribute("content"), hostile.title);
    assert.equal(await page.locator('script:not([src]), img[src="x"], i').count(), 0);
    await assertUsable(page);
  },
  PHONE,
);

test(
  "the browser refuses markup from a string",
  async (page) => {
    await page.goto(`${origin}/docs`);
    await assert.rejects(
      page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<p>")),
      /TrustedHTML/,
    );
  },
  { expected: /TrustedHTML/ },
);

test("only an http(s) permalink is a link", async (page) => {
  const cases = {
    "https://example.org/a": 1,
    "javascript:alert(1)": 0,
    " JaVa\tScript:alert(1)": 0,
    "data:text/html,a": 0,
    nonsense: 0,
  };
  for (const [permalink, links] of Object.entries(cases)) {
    await page.route(`**/feed/${hostile.id}`, (route) => route.fulfill({ json: { ...hostile, permalink } }));
    await page.goto(`${origin}/p/${hostile.id}`);
    await heading(page, hostile.title);
    assert.equal(await page.locator(".actions a").count(), links, permalink);
  }
});

test("the placeholder has the picture's colours, left and right", async (page) => {
  await page.route("**/media/*", () => {});
  await page.goto(`${origin}/?contentType=IMAGE`, { waitUntil: "commit" });
  const colours = await page
    .locator(".card canvas")
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) =>
      [2, 13].flatMap((x) => [...(canvas.getContext("2d")?.getImageData(x, 8, 1, 1).data ?? [])]),
    );
  const wanted = [0x20, 0x40, 0xc0, 0xff, 0xe0, 0x80, 0x20, 0xff];
  assert(
    wanted.every((value, at) => Math.abs(value - colours[at]) < 60),
    `${colours}`,
  );
});

test("a video plays", async (page) => {
  await page.goto(origin);
  await page.getByText(clip.title).click();
  const video = page.locator(".files video");
  await video.evaluate((/** @type {HTMLVideoElement} */ it) => it.play());
  await until("playback", () => video.evaluate((/** @type {HTMLVideoElement} */ it) => it.currentTime > 0));
});

test("the sources page gives the error and the failed download", async (page) => {
  await page.goto(`${origin}/status`);
  assert.match(await page.locator(".source", { hasText: "Failing" }).locator(".error").innerText(), /404/);
  await page.getByText("1 failed download").click();
  await page.getByRole("link", { name: "A lost picture" }).waitFor();
  await assertUsable(page);
});

for (const [command, sources, reason] of [
  ["serve", "", "No sources yet"],
  ["run", source("broken"), "The sources are failing"],
  ["run", `${source("feed")}enabled = false`, "Every source is switched off"],
]) {
  test(`an empty feed says: ${reason}`, async (page) => {
    const server = await startBowerbird(command, sources);
    try {
      await until(reason, async () => {
        await page.goto(server.origin);
        return (await page.locator(".notice h2").innerText()) === reason;
      });
    } finally {
      await page.close();
      await server.stop();
    }
  });
}

test(
  "a missing post and a lost connection are explained",
  async (page) => {
    assert.equal((await page.goto(`${origin}/p/nothing`))?.status(), 404);
    await heading(page, "This post is not here");
    await page.route("**/feed?count=40", (route) => route.abort(), { times: 1 });
    await page.getByRole("link", { name: "Go to the feed" }).click();
    await page.getByText("The server cannot be reached").waitFor();
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText(clip.title).waitFor();
  },
  { expected: /Failed to load resource/ },
);

test("thousands of posts, over empty and overlapping pages, keep the document small", async (page) => {
  /** @param {number} number */
  const post = (number) => ({
    ...hostile,
    id: `n${number}`,
    media: [{ ...hostile.media[0], height: 100 + ((number * 37) % 400) }],
  });
  await page.route("**/feed?*", (route) => {
    const at = Number(new URL(route.request().url()).searchParams.get("after"));
    const items = at % 2 ? Array.from({ length: 510 }, (_, offset) => post((at - 1) * 250 + offset)) : [];
    return route.fulfill({ json: { items, nextAfter: at < 12 ? String(at + 1) : null } });
  });
  await page.goto(`${origin}/?sort=hot`);
  await until("the end", () => scrollBy(page, 1e6).then(() => page.getByText("no more posts").count()));
  await scrollBy(page, 1e6);
  await page.locator('a[href="/p/n3009"]').waitFor();

  // Two pages both hold posts 2500 to 2509.
  const seam = page.locator('a[href="/p/n2505"]');
  await until("the seam", () => scrollBy(page, -1500).then(() => seam.count()));
  await seam.scrollIntoViewIfNeeded();
  await scrollBy(page, 0);
  const numbers = await page
    .locator(".card > a")
    .evaluateAll((links) => links.map((link) => Number(link.getAttribute("href")?.slice(4))));
  assert(numbers.length < 80, `${numbers.length} cards`);
  assert.deepEqual(
    numbers,
    numbers.map((_, offset) => numbers[0] + offset),
  );

  const before = (await cardsInView(page)).map(({ href }) => href);
  await page.setViewportSize({ width: 700, height: 800 });
  await until("the new width", () => page.evaluate(() => innerWidth === 700));
  await scrollBy(page, 0);
  assert(
    (await cardsInView(page)).some(({ href }) => before.includes(href)),
    "a resize keeps the place",
  );
});
