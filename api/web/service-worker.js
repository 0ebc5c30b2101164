// Receives what another app shares, and keeps it for received.js. It caches nothing else, and answers no other request.

const UPLOAD = new URL("../upload", location.href).href;

/** @param {Request} request */
async function receive(request) {
  const [form, cache] = [await request.formData(), await caches.open("received")];
  await cache.put(UPLOAD, new Response(form));
  return Response.redirect(`${UPLOAD}?received`, 303);
}

addEventListener("install", (event) => {
  Reflect.get(self, "skipWaiting").call(self);
  // Where the browser can, reads do not wait for this worker to wake.
  Reflect.get(event, "addRoutes")?.call(event, { condition: { requestMethod: "GET" }, source: "network" });
});

addEventListener("fetch", (any) => {
  const event = /** @type {Event & { request: Request, respondWith(reply: Promise<Response>): void }} */ (any);
  if (event.request.method !== "POST" || event.request.url !== UPLOAD) return;
  event.respondWith(receive(event.request).catch(() => Response.redirect(`${UPLOAD}?missed`, 303)));
});
