// Accounts, pins, saves and follows, on `bowerbird demo`.

import assert from "node:assert/strict";
import { after } from "node:test";
import { assertUsable, confirm, heading, loaded, press, refusal, SCREENS, startBrowser, submit } from "./browser.js";
import { demoHistory, startBowerbird, until } from "./server.js";
import { join, PASSWORD, picture } from "./user.js";

const { test, stop: stopBrowser } = await startBrowser();
const { origin, posts, stop } = await startBowerbird("demo");
after(() => Promise.all([stopBrowser(), stop()]));
await demoHistory(posts);

/** The browser logs every refusal. */
const REFUSALS = { expected: /status of 4(01|03|04|09|22)/ };
/** @param {import("./browser.js").Page} page @param {string} title */
const cardOf = (page, title) => page.locator(".card", { hasText: title });

test("register, upload, save, follow, and get recommendations", async (page) => {
  const api = await join(page, origin, "maker");
  for (const [seed, title] of ["First quince", "Second quince"].entries())
    await api("POST", "pins", { multipart: { file: picture(seed), title, tags: "quince" } });
  await page.context().clearCookies();

  await page.goto(`${origin}/upload`);
  await page.getByRole("main").getByRole("link", { name: "Log in" }).click();
  await page.getByRole("link", { name: "Register" }).click();
  await submit(page, { Username: "ann", Password: PASSWORD }, "Register");
  await heading(page, "New pin");
  await page.locator("input[type=file]").setInputFiles(picture(2));
  await until("the preview", () => page.getByAltText("Preview").evaluate((it) => Reflect.get(it, "naturalWidth")));
  await page.getByLabel("Tags").fill("mine, qui");
  await page.getByRole("option", { name: "#quince" }).click();
  await submit(page, { Title: "<b>Mine</b>", Link: "https://example.org/a" }, "Publish");
  await heading(page, "<b>Mine</b>");
  assert.deepEqual(await page.locator(".details .tags a").allInnerTexts(), ["#mine", "#quince"]);
  await page.getByRole("link", { name: "Visit example.org" }).waitFor();

  await page.getByRole("link", { name: "Following" }).click();
  await heading(page, "Nothing to catch up on");
  await page.goto(`${origin}/u/maker`);
  await press(page, "Follow maker");
  await page.getByRole("link", { name: "Followers 1" }).click();
  await page.locator(".people").getByText("ann").waitFor();
  await page.getByRole("link", { name: "Following", exact: true }).click();
  await press(page, "Save: First quince");
  await submit(page, { "New board": "Fruit" }, "Create and save");
  await page.getByRole("button", { name: "Saved: First quince" }).waitFor();

  await page.getByRole("link", { name: "For you" }).click();
  await cardOf(page, "Second quince").getByText("You like #quince").waitFor();
  assert.equal(await page.locator(".card").count(), 1);
  await page.getByText("Second quince").click();
  await page.getByText("You saved posts tagged quince").waitFor();

  await press(page, "Account");
  await page.getByRole("link", { name: "Saved" }).click();
  await page.getByRole("link", { name: "Fruit" }).click();
  await heading(page, "Fruit");
  await page.getByText("First quince").click();
  await press(page, "Saved: First quince");
  await press(page, "Remove from saved");
  await page.getByRole("button", { name: "Save: First quince" }).waitFor();
  await page.goto(`${origin}/saved`);
  await heading(page, "Nothing saved yet");
});

test(
  "a retried upload makes one pin with the latest values, which can be edited and deleted",
  async (page) => {
    const api = await join(page, origin, "bea");
    await page.goto(`${origin}/upload`);
    await page.locator("input[type=file]").setInputFiles(picture(3));
    await submit(page, { Title: "Once", Link: "ftp://example.org" }, "Publish");
    await refusal(page, "Link", /^Link .*http/);

    // The server makes the pin, and its reply is lost.
    /** @param {import("playwright-core").Route} route */
    const loseReply = async (route) => {
      const headers = { "idempotency-key": route.request().headers()["idempotency-key"] };
      await api("POST", "pins", { headers, multipart: { file: picture(3), title: "Once" } });
      await route.abort();
    };
    await page.route("**/api/v1/pins", loseReply, { times: 1 });
    await submit(page, { Link: "" }, "Publish");
    await page.getByText("The server cannot be reached").waitFor();
    await page.getByLabel("Not safe for work").check();
    await submit(page, { Title: "Once, corrected" }, "Try again");
    await heading(page, "Once, corrected");
    const { items } = await api("GET", "users/bea/pins?nsfw=show");
    assert.deepEqual(
      items.map((/** @type {Post} */ { title, nsfw }) => [title, nsfw]),
      [["Once, corrected", true]],
    );

    await press(page, "Edit");
    await submit(page, { Title: "Twice" }, "Save changes");
    await heading(page, "Twice");
    // A request for its similar posts would fail once it is gone.
    await loaded(page);
    await confirm(page, "Delete");
    await heading(page, "No pins yet");
  },
  { expected: /status of 422|ERR_FAILED/ },
);

test(
  "a completed tag is followed, and a board is hidden and deleted",
  async (page) => {
    const api = await join(page, origin, "cy");
    await api("POST", "pins", { multipart: { file: picture(4), title: "A medlar", tags: "medlar" } });
    await page.goto(origin);
    await page.getByRole("combobox", { name: "Search" }).fill("medl");
    await page.getByRole("option", { name: "#medlar" }).waitFor();
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    await press(page, "Follow #medlar");
    await page.getByRole("button", { name: "Unfollow #medlar" }).waitFor();
    await page.reload();
    await press(page, "Unfollow #medlar");
    await page.getByRole("button", { name: "Follow #medlar", exact: true }).waitFor();

    const { id } = await api("POST", "boards", { data: { name: "Old" } });
    await page.goto(`${origin}/b/${id}`);
    await press(page, "Edit");
    await page.getByLabel("Private").check();
    await submit(page, { Name: "Secret" }, "Save changes");
    await heading(page, "Secret");
    assert.equal((await fetch(`${origin}/api/v1/boards/${id}`)).status, 404);
    await confirm(page, "Delete");
    await heading(page, "Saved");
    await page.goto(`${origin}/b/${id}`);
    await heading(page, "This board is not here");
  },
  REFUSALS,
);

test(
  "settings change the profile, the password and the keys",
  async (page) => {
    await join(page, origin, "dee");
    await page.goto(`${origin}/settings`);
    await page.locator("input[type=file]").setInputFiles(picture(5));
    await page.locator(".masthead img.avatar").waitFor();
    await submit(page, { "First name": '"><i>Dee' }, "Save profile");
    await page.getByRole("status").getByText("Saved").waitFor();

    await submit(page, { "Key name": "script" }, "Make a key");
    const headers = { authorization: `Bearer ${await page.getByLabel("Token").inputValue()}` };
    const keyStatus = async () => (await fetch(`${origin}/api/v1/me`, { headers })).status;
    assert.equal(await keyStatus(), 200);
    await press(page, "Close");
    await confirm(page, "Revoke");
    // While the dialog is open, nothing can be typed behind it.
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal(await keyStatus(), 401);

    await submit(page, { "Current password": "not this one", "New password": "another password" }, "Change password");
    await refusal(page, "Current password", /is wrong/);
    await submit(page, { "Current password": PASSWORD }, "Change password");
    await page.getByText("Your other sessions have ended").waitFor();
    await press(page, "Account");
    await press(page, "Log out");
    await page.getByRole("link", { name: "Log in" }).waitFor();

    await page.goto(`${origin}/register`);
    await submit(page, { Username: "DEE", Password: PASSWORD }, "Register");
    await refusal(page, "Username", /taken/);
    await page.goto(`${origin}/login?next=/u/dee`);
    await submit(page, { Username: "dee", Password: "another password" }, "Log in");
    await heading(page, '"><i>Dee');
  },
  REFUSALS,
);

test("with registration closed, the operator makes a user, whose login leads only to this site", async (page) => {
  const [server, elsewhere] = [await startBowerbird("serve"), origin.replace("http:", "")];
  try {
    server.run(["user", "add", "root", "--admin"], PASSWORD);
    await page.goto(`${server.origin}/login?next=${elsewhere}`);
    await submit(page, { Username: "root", Password: PASSWORD }, "Log in");
    await page.getByRole("link", { name: "New pin" }).click();
    assert.equal(page.url(), `${server.origin}/upload`);
  } finally {
    await page.close();
    await server.stop();
  }
});

for (const [index, [name, screen]] of Object.entries(SCREENS).entries()) {
  test(
    `every view of an account fits ${name} and passes axe`,
    async (page) => {
      const [api, [post]] = [await join(page, origin, `${"w".repeat(31)}${index}`), await posts("source=demo-lemmy")];
      const { username } = await api("GET", "me");
      const board = await api("POST", "boards", { data: { name: "W".repeat(100) } });
      await api("PUT", `me/saved/${post.id}`, { data: { boardId: board.id } });
      await api("PUT", `me/following/sources/${post.sourceId}`);
      await api("POST", "me/keys");
      const views = {
        [`/?source=${post.sourceId}`]: "text=Unfollow",
        "/following": ".card",
        "/for-you": ".card, .notice",
        "/saved": ".boards a",
        [`/b/${board.id}`]: ".card",
        [`/u/${username}?tab=boards`]: ".boards a",
        "/upload": ".drop",
        "/settings": ".row",
        [`/p/${post.id}`]: ".details .save.chosen",
      };
      for (const [path, selector] of Object.entries(views)) {
        await page.goto(origin + path);
        await page.locator(selector).first().waitFor();
        await loaded(page);
        await assertUsable(page);
      }
      await page.locator(".details .save").click();
      await page.locator(".choices").waitFor();
      await assertUsable(page);
    },
    screen,
  );
}
