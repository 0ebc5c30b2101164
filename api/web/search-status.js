// What the search cannot find yet, and the button that installs its models.

import { call } from "./api.js";
import { button } from "./dialog.js";
import { fill, h, prose, whileShown } from "./dom.js";
import { explain, fault } from "./form.js";
import { counted, fileSize } from "./format.js";
import { reload } from "./router.js";
import { viewer } from "./session.js";
import { withStorage } from "./theme.js";

const POLL_MS = 2000;
/** Posts are queued a few seconds after a model arrives, so one quiet answer does not mean that all is done. */
const QUIET_POLLS = 3;
const FOLDED = "models-offer-folded";
/** @type {Record<string, string>} */
const BENEFITS = {
  text: "finds a meme by the words in it.",
  meaning: "finds a meme by what it shows, such as “a cat at a desk”.",
};

/** @param {SearchModel} model */
const isInstalled = ({ state }) => state === "installed";

/** @param {SearchModel} model */
const hasFailed = ({ state }) => state === "failed";

/** Above a search's results. It is empty while the search can find everything. */
export function searchNotice() {
  const progress = h("span");
  const line = h("p", { class: "search-progress", hidden: true }, progress, button("Search again", reload));
  let wasBehind = false;
  const { offer, poller } = watch((status, isSettled) => {
    const behind = backlog(status);
    wasBehind ||= Boolean(behind || status.download);
    const hasCaughtUp = wasBehind && isSettled && !status.models.some(hasFailed);
    if (!behind && !hasCaughtUp) return;
    fill(progress, behind || "Search has caught up.");
    line.hidden = false;
  });
  withStorage(() => {
    offer.open = !localStorage.getItem(FOLDED);
  });
  offer.addEventListener("toggle", () => withStorage(() => localStorage.setItem(FOLDED, offer.open ? "" : "yes")));
  return h("div", { class: "search-notice" }, offer, line, poller);
}

/** For the status page. */
export function searchPanel() {
  const [state, facts] = [h("span", { class: "state" }), h("p", { class: "muted" })];
  const { offer, poller } = watch(
    (status) => {
      const [name, label] = summary(status);
      state.dataset.state = name;
      fill(state, label);
      const done = status.models.every(isInstalled) ? "Both models are installed, and no post waits to be read." : "";
      fill(facts, `${counted(status.indexedCount, "post")} in the index. ${backlog(status) || done}`);
    },
    (error) => fill(facts, ...explain(error)),
  );
  const heading = h("div", {}, h("h2", {}, "Search"), state);
  return h("section", { class: "panel search-panel" }, heading, facts, offer, poller);
}

/** @param {SearchStatus} status */
function summary({ models, download, indexing, unreadCount }) {
  if (download) return ["waiting", "Installing"];
  if (models.some(hasFailed)) return ["failing", "Failing"];
  if (!models.every(isInstalled)) return ["paused", "Needs models"];
  return indexing || unreadCount ? ["waiting", "Catching up"] : ["ok", "Healthy"];
}

/** @param {SearchStatus} status */
function backlog({ indexing, unreadCount }) {
  const sentences = [
    indexing && "The index is still being built, so a search may miss posts.",
    unreadCount > 0 && `The pictures of ${counted(unreadCount, "post")} are still unread.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/**
 * Asks for the status when `poller` is shown, and again for as long as something is moving.
 * @param {(status: SearchStatus, isSettled: boolean) => void} onStatus
 * @param {(error: unknown) => void} [onError]
 */
function watch(onStatus, onError) {
  const { offer, drawOffer } = modelsOffer(async () => {
    show(await call("POST", "search/models"));
    pollIn(POLL_MS);
  });
  let pollsLeft = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  /** @param {SearchStatus} status */
  function show(status) {
    const isReading = status.unreadCount > 0 && status.models.some(isInstalled);
    pollsLeft = status.download || status.indexing || isReading ? QUIET_POLLS : pollsLeft - 1;
    drawOffer(status);
    onStatus(status, pollsLeft <= 0);
  }

  /** @param {number} delay */
  function pollIn(delay) {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      if (!poller.isConnected) return;
      if (!document.hidden || !delay)
        await /** @type {Promise<SearchStatus>} */ (call("GET", "search/status")).then(show, (error) =>
          onError?.(error),
        );
      if (pollsLeft > 0) pollIn(POLL_MS);
    }, delay);
  }

  // The timer lets the view's own request go first.
  const poller = whileShown(() => pollIn(0));
  return { offer, poller };
}

/** What the missing models would add, and how to get them. @param {() => Promise<void>} install */
function modelsOffer(install) {
  const [headline, body, refusal] = [h("summary", { "aria-live": "polite" }), h("div"), fault()];
  const offer = h("details", { class: "models-offer", open: true, hidden: true }, headline, body, refusal);
  const [bar, downloaded] = [h("progress", { "aria-label": "Download" }), h("span")];
  let drawn = "";

  function click() {
    fill(refusal);
    // The button is about to go.
    headline.focus();
    install().catch((error) => fill(refusal, ...explain(error)));
  }

  /** @param {SearchModel[]} missing @param {number} bytes */
  function howToInstall(missing, bytes) {
    const size = bytes > 0 ? `${fileSize(bytes)} download` : "nothing to download";
    if (!viewer?.admin) return h("p", {}, ...prose("Ask an admin, or run `bowerbird models install` on the server."));
    const verb = missing.some(hasFailed) ? "Try again" : "Install";
    return h(
      "p",
      { class: "actions" },
      h("button", { class: "button primary", type: "button", click }, `${verb} (${size})`),
      "No picture leaves this server.",
    );
  }

  /** @param {SearchStatus} status */
  function drawOffer({ models, download, downloadBytes }) {
    const missing = models.filter((model) => !isInstalled(model));
    offer.hidden = !missing.length;
    if (download) {
      Object.assign(bar, { max: download.totalBytes || 1, value: download.doneBytes });
      fill(downloaded, `${fileSize(download.doneBytes)} of ${fileSize(download.totalBytes)}`);
    }
    // Drawing the same again would take the focus from the button.
    const wanted = JSON.stringify([missing, download ? null : downloadBytes]);
    if (wanted === drawn) return;
    drawn = wanted;
    const errors = new Set(missing.flatMap(({ error }) => error ?? []));
    const title = missing.some(hasFailed) ? "A search model does not work" : "With models, search finds more";
    fill(headline, download ? "Installing the search models" : title);
    fill(
      body,
      ...missing.map(({ name }) => h("p", {}, "The ", h("b", {}, name), ` model ${BENEFITS[name]}`)),
      ...[...errors].map((error) => h("p", { class: "error", role: "alert" }, ...prose(error))),
      download ? h("p", { class: "actions" }, bar, downloaded) : howToInstall(missing, downloadBytes),
    );
  }

  return { offer, drawOffer };
}
