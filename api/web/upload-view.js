// Making pins, from files or from an address.

import { ApiError, send } from "./api.js";
import { fill, h, whileShown } from "./dom.js";
import { fileDrop } from "./file-drop.js";
import { fault, field, form } from "./form.js";
import { pinFields } from "./pin-form.js";
import { takeReceived } from "./received.js";
import { afterChange } from "./router.js";
import { isPrivate } from "./session.js";
import { randomKey, UploadList } from "./upload-list.js";

// Some systems know no type for these extensions.
const ACCEPTED = "image/*,video/*,.heic,.heif,.mkv,.mov";
const MISSED = "What you shared did not arrive. Share it again, or choose it here.";

/** All visits share one form, so an upload goes on while the reader looks at other pages. @type {ReturnType<typeof uploadForm> | null} */
let current = null;

/** @param {import("./router.js").Visit} visit */
export function uploadView({ query, files, setTitle }) {
  setTitle("New pin");
  current ??= uploadForm();
  const { element, take, problem } = current;
  // Taking them out keeps Back from adding them again.
  if (files?.length) take({ files: files.splice(0) });
  if (query.has("received")) takeReceived().then(take, () => fill(problem, MISSED));
  if (query.has("missed")) fill(problem, MISSED);
  const readers = isPrivate ? "Every member" : "Everyone";
  const page = h(
    "div",
    { class: "page upload" },
    h("h1", {}, "New pin"),
    h("p", { class: "lead" }, `${readers} can see a pin. Photos and videos lose their location data.`),
  );
  // The form may be in the view of another visit by the time that Back shows this one.
  page.append(whileShown(() => page.append(element)));
  return page;
}

function uploadForm() {
  const [list, problem] = [new UploadList(draw), fault()];
  const url = h("input", {
    name: "url",
    "data-noun": "the address",
    inputmode: "url",
    placeholder: "https://",
    autocomplete: "off",
  });
  const urlField = field("Or an address", url, "Of a picture, or of a page that shows one.");
  const forAll = h("p", { class: "hint", hidden: true }, "These go with every file. You can edit each pin afterwards.");
  /** By address, so that trying again after a lost reply makes no second pin. @type {Map<string, string>} */
  const keys = new Map();
  const drop = fileDrop("Choose photos or videos", { accept: ACCEPTED, multiple: true }, (files) => take({ files }));
  const element = form(
    { label: "Publish", send: publish },
    h("div", { class: "upload-what" }, h("div", { class: "field" }, drop, problem), urlField, list.element),
    forAll,
    ...pinFields(),
  );

  function draw() {
    const left = list.unpublished;
    urlField.hidden = left.length > 0 || list.isSending;
    forAll.hidden = left.length < 2;
    const hasFailed = !list.isSending && left.length > 0 && left.every((row) => row.error);
    const label = hasFailed ? "Try again" : left.length > 1 ? `Publish ${left.length} pins` : "Publish";
    element.querySelector("[type=submit]")?.replaceChildren(list.isSending ? "Publishing…" : label);
  }

  /** @param {{ files: File[], link?: string, title?: string }} given */
  function take({ files, link, title }) {
    fill(problem);
    list.add(files);
    for (const [name, value] of Object.entries({ [files.length ? "link" : "url"]: link, title })) {
      if (value) Object.assign(element.elements.namedItem(name) ?? {}, { value });
    }
  }

  /** @param {Record<string, string>} values */
  async function publish({ file, url, ...fields }) {
    if (list.unpublished.length) {
      await list.publish(fields);
      if (list.rows.length === 1 && list.rows[0].pin) show(list.rows[0].pin);
    } else if (url.trim()) {
      show(await pinFrom(url.trim(), fields));
    } else {
      throw new ApiError(422, { parameter: "file", detail: "choose a photo or a video first, or give an address" });
    }
  }

  /** @param {string} url @param {Record<string, string>} fields @returns {Promise<Post>} */
  function pinFrom(url, fields) {
    // An empty title would take the place of the page's own.
    const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
    if (!keys.has(url)) keys.set(url, randomKey());
    const headers = { "idempotency-key": `${keys.get(url)}` };
    return send("POST", "/api/v1/pins", { ...given, url, nsfw: "nsfw" in fields }, headers);
  }

  /** @param {Post} pin */
  function show(pin) {
    if (pin.hidden && !list.rows.length) throw new Error("It was published, but an admin has hidden this picture.");
    if (pin.hidden) return;
    list.clear();
    keys.clear();
    element.reset();
    if (element.isConnected) afterChange(`/p/${pin.id}`);
  }

  return { element, take, problem };
}
