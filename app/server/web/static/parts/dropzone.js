/** Takes files and folders that are dropped anywhere on a page, or chosen with a button. */

import { h, toast } from "../core/dom.js";

const FORMATS =
  "Excel, ODS, CSV, JSON, Parquet or SPSS; Word, PowerPoint, PDF, HTML or text; " +
  "mail, chat exports or transcripts; or a zip.";

/** @typedef {(files: File[]) => unknown} Taker A file from a folder has its path as its name. */

/** @type {(onFiles: Taker, signal: AbortSignal) => HTMLElement} */
export function dropzone(onFiles, signal) {
  const picker = (tag, label, attributes) => {
    const onchange = () => {
      const files = [...input.files].map((file) => named(file, file.webkitRelativePath));
      input.value = ""; // so that the same file can be chosen again once it is mended
      if (files.length) onFiles(files);
    };
    const input = h("input.unseen", { type: "file", onchange, ...attributes });
    return h(tag, input, label);
  };
  const zone = h(
    "div.dropzone",
    h("strong", "Drop a spreadsheet, files or a folder"),
    h(
      "div.row",
      picker("label.button.primary", "Choose files", { multiple: true }),
      picker("label.button", "Choose a folder", { webkitdirectory: true }),
    ),
    h("small", FORMATS),
  );
  takeDrops(onFiles, signal, zone);
  return zone;
}

/** @type {(onFiles: Taker, signal: AbortSignal, zone?: HTMLElement) => void} */
export function takeDrops(onFiles, signal, zone) {
  const onDrag = async (/** @type {DragEvent} */ event) => {
    if (!isForThePage(event)) return;
    event.preventDefault();
    zone?.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    const files = await droppedFiles(event.dataTransfer).catch(() => null);
    if (files?.length) onFiles(files);
    else toast(files ? "That folder has no files." : "The browser could not open that folder.");
  };
  const options = { signal, capture: true }; // ahead of `refuseStrayDrops`
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, options);
}

/** On a page that takes no files, the browser would open a dropped one in place of the page. */
export function refuseStrayDrops() {
  addEventListener("dragover", (event) => {
    if (event.defaultPrevented || !isForThePage(event)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "none";
  });
}

function isForThePage({ dataTransfer, target }) {
  return dataTransfer.types.includes("Files") && target.type !== "file";
}

async function droppedFiles({ items }) {
  // The items are gone once the event has been handled, so each is opened before any waiting.
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry) {
  if (entry.isFile) return [named(await new Promise(entry.file.bind(entry)), entry.fullPath)];
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length;) {
    entries.push(...some);
  }
  entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (await Promise.all(entries.map(filesUnder))).flat();
}

function named(file, path) {
  const { lastModified } = file;
  return path ? new File([file], path.replace(/^\//, ""), { lastModified }) : file;
}
