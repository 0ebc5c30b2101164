// Accounts and pictures for the tests that need them but are about something else.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

export const PASSWORD = "a long enough password";

/** Registers and logs in, with the page's cookies. @param {import("./browser.js").Page} page @param {string} origin @param {string} username */
export async function join(page, origin, username) {
  /** @param {string} method @param {string} path @param {Parameters<typeof page.request.fetch>[1]} [options] */
  async function api(method, path, options) {
    const reply = await page.request.fetch(`${origin}/api/v1/${path}`, { method, ...options });
    assert(reply.ok(), await reply.text());
    return reply.status() === 204 ? null : reply.json();
  }
  for (const path of ["users", "sessions"]) await api("POST", path, { data: { username, password: PASSWORD } });
  return api;
}

/** Each seed gives a picture that is no repost of another's. @param {number} seed @param {string} [size] */
export function picture(seed, size = "480:360") {
  const input = `life=s=12x9:seed=${seed}:ratio=0.5:life_color=0xe0a020:death_color=0x2040c0,scale=${size}`;
  const buffer = execFileSync(
    "ffmpeg",
    `-v error -f lavfi -i ${input} -frames:v 1 -c:v png -f image2pipe -`.split(" "),
  );
  return { name: "picture.png", mimeType: "image/png", buffer };
}

/** A picture after one of ffmpeg's filters. @param {ReturnType<typeof picture>} file @param {string} filter */
export function edited(file, filter) {
  const options = `-v error -i - -vf ${filter} -c:v png -f image2pipe -`.split(" ");
  return { ...file, buffer: execFileSync("ffmpeg", options, { input: file.buffer, maxBuffer: 1e8 }) };
}

/** Small ones, all different, from one run of ffmpeg. @param {number} count */
export function pictures(count) {
  const input = "nullsrc=s=12x9,geq=random(1)*255:128:128,scale=96:72";
  const all = execFileSync(
    "ffmpeg",
    `-v error -f lavfi -i ${input} -frames:v ${count} -c:v png -f image2pipe -`.split(" "),
    { maxBuffer: 1e8 },
  );
  return all
    .toString("latin1")
    .split(/(?=\x89PNG)/)
    .map((bytes, index) => ({ name: `${index}.png`, mimeType: "image/png", buffer: Buffer.from(bytes, "latin1") }));
}
