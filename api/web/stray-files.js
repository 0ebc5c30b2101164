// Files that are dropped or pasted anywhere on the page.

import { pictureAddress } from "./query.js";
import { navigate } from "./router.js";
import { viewer } from "./session.js";

/** A file, or all files under a folder. @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile)
    return [await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle))];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((...settle) => reader.readEntries(...settle));
    if (!some.length) return files;
    for (const each of some) files.push(...(await filesIn(each)));
  }
}

/** @param {DataTransfer} transfer */
async function droppedFiles({ items, files }) {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.some((entry) => entry.isDirectory) ? (await Promise.all(entries.map(filesIn))).flat() : [...files];
}

/** A view that wants them cancels the event. Otherwise one picture is searched for, and more are to be uploaded. @param {File[]} files */
function offer(files) {
  if (!files.length || !dispatchEvent(new CustomEvent("files", { detail: files, cancelable: true }))) return;
  const isSearch = !viewer || (files.length === 1 && !files[0].type.startsWith("video/"));
  navigate(isSearch ? pictureAddress(new URLSearchParams(location.search)) : "/upload", { files });
}

/** Leaving would lose what was typed there. A view that takes files is not left. @param {EventTarget | null} target */
const isInForm = (target) =>
  !document.querySelector(".drop") &&
  (document.querySelector("dialog[open]") || (target instanceof Element && target.closest(".form")));

export function receiveFiles() {
  // A picture that is dragged within the page counts as a file too.
  let isOurs = false;
  for (const name of ["dragstart", "dragend", "pointerdown"]) {
    addEventListener(name, () => {
      isOurs = name === "dragstart";
    });
  }
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && !isOurs && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    if (!isOurs && !isInForm(event.target)) droppedFiles(event.dataTransfer).then(offer);
  });
  addEventListener("paste", (event) => isInForm(event.target) || offer([...(event.clipboardData?.files ?? [])]));
}
