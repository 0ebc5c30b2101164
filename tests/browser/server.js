// The real binary, on a free port and in a throwaway folder.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TARGET = resolve(import.meta.dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target");
const BINARY = process.env.BOWERBIRD ?? join(TARGET, "debug/bowerbird");
export const PATIENCE_MS = 60_000;

/** @template T @param {string} what @param {() => T | Promise<T>} probe @returns {Promise<NonNullable<T>>} */
export async function until(what, probe) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(50)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** @param {string} command @param {string} [sources] The sources file. @param {Record<string, string>} [settings] */
export async function startBowerbird(command, sources = "", settings = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "bowerbird-browser-"));
  writeFileSync(join(cwd, "sources.toml"), sources);
  const env = {
    PATH: process.env.PATH,
    SERVER_PORT: "0",
    SOURCES_FILE: "sources.toml",
    MIN_FREE_BYTES: "1MB",
    MODELS_DIR: "no-models",
    ...settings,
  };
  const child = spawn(BINARY, [command], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const origin = await until("the server", () => {
    if (child.exitCode !== null) throw new Error(log);
    return /listening on (http:\/\/[\d.:]+)\s/.exec(log)?.[1];
  });
  await until("the store", async () => (await fetch(`${origin}/readyz`)).ok);
  return {
    origin,
    /** Where it runs, with its `sources.toml`. */
    folder: cwd,
    /** The address that makes the first admin. */
    setupAddress: () => until("the setup address", () => /http\S+\/setup\?token=[\w-]+/.exec(log)?.[0]),
    /** @param {string} query @returns {Promise<Post[]>} */
    posts: async (query) => (await (await fetch(`${origin}/feed?${query}`)).json()).items,
    /** Another command, on the same store. @param {string[]} args @param {string} input */
    run: (args, input) => execFileSync(BINARY, args, { cwd, env, input, stdio: "pipe" }),
    async stop() {
      child.kill();
      await closed;
      rmSync(cwd, { recursive: true });
    },
  };
}

/**
 * Every post of a demo, once the 120 that it starts with have arrived. All but one of those are 40 minutes old or more,
 * which tells them from the new ones that keep coming.
 * @param {(query: string) => Promise<Post[]>} posts
 */
export const demoHistory = (posts) =>
  until("the demo's history", async () => {
    const all = await posts("count=200&nsfw=show&reposts=show");
    const old = all.filter(({ publishTime }) => publishTime < Date.now() / 1000 - 1200);
    return old.length >= 119 && all.length >= 120 ? all : null;
  });
