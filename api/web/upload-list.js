// The files of an upload, each with its progress and result.

import { upload } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, fileSize } from "./format.js";
import { icon } from "./icons.js";

/** @typedef {import("./api.js").ApiError} ApiError */

const AT_ONCE = 3;

/** `crypto.randomUUID` is missing over plain http. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Whether every other file would be refused too. @param {ApiError} error */
const stopsAll = ({ status, parameter }) => [401, 507].includes(status) || (parameter ?? "file") !== "file";

class Row {
  /** It stays with the file, so trying again after a lost reply makes no second pin. */
  key = randomKey();
  /** @type {Post | null} */
  pin = null;
  /** @type {ApiError | null} */
  error = null;
  #state = h("div", { class: "muted" });

  /** @param {File} file @param {() => void} remove */
  constructor(file, remove) {
    this.file = file;
    this.src = URL.createObjectURL(file);
    // A browser plays only so many videos, and the server may take a format that this one cannot show.
    const standIn = icon(file.type.startsWith("video/") ? "play" : "picture");
    const error = () => fill(cover, standIn);
    const picture =
      file.type.startsWith("image/") && h("img", { loading: "lazy", src: this.src, alt: "Preview", error });
    /** @type {HTMLElement} */
    const cover = h("span", { class: "cover" }, picture || standIn);
    this.element = h(
      "li",
      {},
      cover,
      h("div", {}, h("b", { dir: "auto", title: file.name }, file.name), this.#state),
      h(
        "button",
        { class: "round", type: "button", "aria-label": `Remove ${file.name}`, click: remove },
        icon("close"),
      ),
    );
    this.#show("chosen", fileSize(file.size));
  }

  /** @param {string} state @param {...Child} content */
  #show(state, ...content) {
    this.element.dataset.state = state;
    fill(this.#state, ...content);
  }

  /** Throws only what would befall every file. @param {Record<string, string>} fields @param {() => boolean} isStopped */
  async publish(fields, isStopped) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, file: this.file })) body.set(name, value);
    const bar = h("progress", { "aria-label": this.file.name, value: 0 });
    /** @param {number} share Once all is sent, the server's work takes an unknown time. */
    const onProgress = (share) => (share < 1 ? bar.setAttribute("value", `${share}`) : bar.removeAttribute("value"));
    this.error = null;
    while (!this.pin && !this.error && !isStopped()) {
      this.#show("sending", bar);
      try {
        this.pin = await upload("POST", "pins", body, { key: this.key, onProgress });
      } catch (thrown) {
        const error = /** @type {ApiError} */ (thrown);
        if (stopsAll(error)) {
          this.#showResult();
          throw error;
        }
        if (error.status === 429) await this.#wait(error.retryAfter || 5, isStopped);
        else this.error = error;
      }
    }
    this.#showResult();
  }

  /** @param {number} seconds @param {() => boolean} isStopped */
  async #wait(seconds, isStopped) {
    for (let left = seconds; left > 0 && !isStopped(); left--) {
      this.#show("waiting", `The server asks for a pause: ${counted(left, "second")}`);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }

  #showResult() {
    const { pin, error } = this;
    if (error) return this.#show("failed", error.message);
    if (!pin) return this.#show("chosen", fileSize(this.file.size));
    const note = pin.hidden ? ", but hidden: an admin hid this picture" : pin.repostOf && ", as a repost";
    this.#show("published", pin.hidden ? "Published" : h("a", { href: `/p/${pin.id}` }, "Published"), note);
  }
}

export class UploadList {
  /** @type {Row[]} */
  rows = [];
  isSending = false;
  #isStopped = false;
  #onChange;
  #list = h("ul", { class: "uploads", "aria-label": "Files", tabindex: 0 });
  #summary = h("span", { role: "status" });
  #bar = h("progress", { "aria-label": "All files" });
  #action = h("button", { class: "button", type: "button", click: () => this.#act() });
  element = h("div", {}, h("div", { class: "uploads-head" }, this.#summary, this.#action, this.#bar), this.#list);

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.element.hidden = true;
  }

  get unpublished() {
    return this.rows.filter((row) => !row.pin);
  }

  /** @param {File[]} files */
  add(files) {
    if (!this.isSending) this.#remove((row) => row.pin);
    for (const file of files) {
      const row = new Row(file, () => this.#remove((other) => other === row));
      this.rows.push(row);
      this.#list.append(row.element);
    }
    this.#draw();
  }

  clear() {
    this.#remove(() => true);
  }

  /** Publishes what is not yet, and what is added meanwhile. @param {Record<string, string>} fields For every file. */
  async publish(fields) {
    /** @type {Set<Row>} */
    const taken = new Set();
    const next = () => !this.#isStopped && this.rows.find((row) => !row.pin && !taken.has(row));
    const work = async () => {
      for (let row = next(); row; row = next()) {
        taken.add(row);
        await row.publish(fields, () => this.#isStopped);
        this.#draw();
      }
    };
    /** @type {unknown} */
    let refusal;
    /** @param {unknown} error */
    const stop = (error) => {
      [refusal, this.#isStopped] = [error, true];
    };
    const leaving = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: leaving.signal });
    [this.isSending, this.#isStopped] = [true, false];
    this.#draw();
    // On a phone, the button is far below the files.
    this.element.scrollIntoView({ block: "nearest" });
    await Promise.all(Array.from({ length: AT_ONCE }, () => work().catch(stop)));
    leaving.abort();
    this.isSending = false;
    // Among hundreds, those that failed would be hard to find.
    this.#list.prepend(...this.rows.filter((row) => row.error).map((row) => row.element));
    this.#list.scrollTop = 0;
    this.#draw();
    if (refusal) throw refusal;
  }

  #act() {
    if (!this.isSending) return this.clear();
    this.#isStopped = true;
    this.#draw();
  }

  /** @param {(row: Row) => unknown} isUnwanted */
  #remove(isUnwanted) {
    for (const row of this.rows.filter(isUnwanted)) {
      row.element.remove();
      URL.revokeObjectURL(row.src);
    }
    this.rows = this.rows.filter((row) => !isUnwanted(row));
    this.#draw();
  }

  #draw() {
    const all = this.rows.length;
    const [published, failed] = [all - this.unpublished.length, this.rows.filter((row) => row.error).length];
    const hasBegun = this.isSending || published + failed > 0;
    fill(
      this.#summary,
      hasBegun ? `${published} of ${all} published` : counted(all, "file"),
      failed > 0 && `, ${failed} failed`,
    );
    Object.assign(this.#bar, { max: all || 1, value: published + failed, hidden: !this.isSending });
    fill(this.#action, this.isSending ? (this.#isStopped ? "Stopping…" : "Stop") : "Clear");
    this.element.hidden = !all;
    this.#onChange();
  }
}
