import { h } from "../core/dom.js";

const FORMATS =
  "Excel, CSV, JSON or Parquet; text, Markdown, HTML, Word or PDF files, or a zip of them.";

/**
 * Takes files that are dropped anywhere on the page, or chosen with its button.
 * @param {(files: File[]) => void} onFiles
 * @param {AbortSignal} signal
 */
export function dropzone(onFiles, signal) {
  const take = (/** @type {FileList} */ files) => files.length && onFiles([...files]);
  const onchange = () => {
    take(input.files);
    input.value = ""; // so that the same file can be chosen again once it is mended
  };
  const input = h("input.unseen", { type: "file", multiple: true, onchange });
  const zone = h(
    "label.dropzone",
    input,
    h("strong", "Drop a spreadsheet or documents here"),
    h("span.button.primary", "Choose files"),
    h("small", FORMATS),
  );
  const onDrag = (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  return zone;
}
