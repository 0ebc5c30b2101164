// Starts the service worker. Browsers have one only over HTTPS and on localhost.

import { address } from "./address.js";

const WORKER = address("/assets/service-worker.js");
// The page's policy lets a script's address through only if Trusted Types vouch for it.
const policy = Reflect.get(window, "trustedTypes")?.createPolicy("worker", { createScriptURL: () => WORKER });

// Without it the page works as well, but cannot receive what other apps share.
navigator.serviceWorker?.register(policy?.createScriptURL("") ?? WORKER, { scope: address("/") }).catch(() => {});
