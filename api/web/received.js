// What another app has shared with the installed page.

import { address } from "./address.js";

/** Takes it from where service-worker.js put it, so it is given only once. */
export async function takeReceived() {
  const cache = await caches.open("received");
  const form = (await (await cache.match(address("/upload")))?.formData()) ?? new FormData();
  await cache.delete(address("/upload"));
  const [title, text, url] = ["title", "text", "url"].map((name) => String(form.get(name) ?? ""));
  // Android puts a shared link into the text.
  const link = url || (/https?:\/\/\S+/.exec(text)?.[0] ?? "");
  const files = form.getAll("file").flatMap((file) => (file instanceof File && file.size ? file : []));
  return { files, link, title: title || text.replace(link, "").trim() };
}
