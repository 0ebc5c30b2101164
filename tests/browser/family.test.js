// docs/family.md, followed from a fresh binary: its settings, its nginx configuration and its steps.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { after, test as nodeTest } from "node:test";
import { anotherPhone, dialog, follow, SMALL_PHONE, startSite } from "./admin.js";
import { assertUsable, heading, press, startBrowser, submit } from "./browser.js";
import { startBowerbird, until } from "./server.js";
import { PASSWORD, picture } from "./user.js";

const NAME = "a fresh binary behind nginx becomes a family's private feed, in the browser alone";
const GUIDE = readFileSync(join(import.meta.dirname, "../../docs/family.md"), "utf8");
const NGINX = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "nginx"))
  .find(existsSync);

/** nginx cannot pick a port itself. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @param {string} program @param {number} port @param {{ origin: string, folder: string }} upstream */
function startNginx(program, port, { origin, folder }) {
  const location = /```nginx\n([^`]+)```/.exec(GUIDE)?.[1].replace("http://127.0.0.1:8080", origin);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  const http = `access_log off; ${paths.join(" ")} server { listen 127.0.0.1:${port}; ${location} }`;
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {} http { ${http} }`,
  );
  return spawn(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: ["ignore", "ignore", "inherit"] });
}

if (NGINX) {
  const port = await freePort();
  const home = `http://127.0.0.1:${port}/memes`;
  const unit = GUIDE.replaceAll("https://example.org/memes", home).matchAll(/^Environment=(\w+)=(.+)$/gm);
  const settings = Object.fromEntries([...unit].map(([, name, value]) => [name, value]));
  // The stand-in site is on this machine.
  const server = await startBowerbird("run", "", { ...settings, ALLOW_PRIVATE_HOSTS: "true" });
  const nginx = startNginx(NGINX, port, server);
  const site = await startSite();
  const { test, stop: stopBrowser } = await startBrowser();
  after(() => Promise.all([stopBrowser(), nginx.kill(), server.stop(), site.stop()]));
  await until("nginx", () => fetch(`${home}/healthz`).catch(() => null));

  test(
    NAME,
    async (page) => {
      await page.goto(`${home}/login`);
      await page.getByText("This site has no admin yet").waitFor();
      await page.goto(`${home}/setup?token=guessed`);
      await submit(page, { Username: "stranger", Password: PASSWORD }, "Make the admin");
      await page.locator(".fault:not(:empty)").waitFor();

      const setup = await server.setupAddress();
      await page.goto(setup);
      await heading(page, "Welcome to Bowerbird");
      await assertUsable(page);
      await submit(page, { Username: "parent", Password: PASSWORD }, "Make the admin");
      await page.getByRole("radio", { name: /^Private/ }).check();
      await assertUsable(page);
      await press(page, "Save and go on");
      await submit(page, { Address: site.publish("comics", { "A first comic": 1 }) }, "Preview");
      await submit(page, { Name: "comics" }, "Add this source");
      await page.getByRole("region", { name: "comics" }).getByText("Healthy").waitFor();
      await assertUsable(page);
      await follow(page, "Next: Search");
      await page.getByRole("button", { name: /^Install/ }).waitFor();
      await follow(page, "Next: People");
      await press(page, "Make an invitation");
      const invitation = await page.getByLabel("Invitation link").inputValue();
      await press(page, "Close");
      await follow(page, "Go to the feed");
      await page.getByText("A first comic").waitFor();

      const child = await anotherPhone(page);
      await child.goto(home);
      await child.getByText("This site is private").waitFor();
      await child.goto(setup);
      await heading(child, "This site has its admin");
      await child.goto(invitation);
      await submit(child, { Username: "child", Password: PASSWORD }, "Join");
      await child.getByText("A first comic").waitFor();
      assert.equal(child.url(), `${home}/`);

      // It is past nginx's default limit, and reaches the parent's open feed by /stream.
      const file = picture(2);
      const multipart = { title: "Our cat", file: { ...file, buffer: Buffer.concat([file.buffer, randomBytes(3e6)]) } };
      await child.request.post(`${home}/api/v1/pins`, { multipart, failOnStatusCode: true });
      await press(page, /new post/);
      await page.getByText("Our cat").click();
      await press(page, "Share");
      await press(dialog(page), "Make a link");
      const shared = await page.getByLabel("Link for outsiders").inputValue();

      const outsider = await anotherPhone(page);
      await outsider.goto(shared);
      await heading(outsider, "Our cat");
      await until("the picture", () =>
        outsider.locator(".files img").evaluate((it) => Reflect.get(it, "naturalWidth")),
      );
      const inside = await page.locator(".files img").getAttribute("src");
      for (const url of [`${home}/feed`, `${inside}`]) assert.equal((await outsider.request.get(url)).status(), 401);
    },
    { ...SMALL_PHONE, expected: /status of 403/ },
  );
} else {
  nodeTest(NAME, { skip: "nginx is not installed" });
}
