/** The reader: takes pasted text or a stored document, and shows which words carry which topic. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { go } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { bySize, topicLabel } from "../../parts/topics.js";
import { NO_CORPUS } from "../model/frame.js";
import { reading } from "./reading.js";

const N_EXAMPLES = 4;
// A browser takes seconds to lay out a longer text in a box, so that goes straight to the reader.
const MAX_EDITABLE = 100_000;

// In memory only: the address would put it in the browser's history.
let pasted = "";

/** @type {import("../model/frame.js").ModelView} */
export async function readerView(visit) {
  const { model, corpus, query, signal } = visit;
  const id = query.get("document");
  if (id && !corpus) return empty(NO_CORPUS);
  if (id) return reading(visit, await get(path`corpora/${corpus.id}/documents/${id}`, {}, signal));
  if (query.has("pasted") && pasted) return reading(visit, { text: pasted });
  return h("div.with-side.wide", pasteCard(model), corpus && examplesCard(visit));
}

function pasteCard(model) {
  const read = async (text = box.value) => {
    pasted = text;
    go(readerAddress(model.id, { pasted: 1 }));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
  };
  const onpaste = (/** @type {ClipboardEvent} */ event) => {
    const text = event.clipboardData.getData("text");
    if (text.length <= MAX_EDITABLE) return;
    event.preventDefault();
    read(box.value.slice(0, box.selectionStart) + text + box.value.slice(box.selectionEnd));
  };
  const box = h("textarea", { rows: 12, required: true, dir: "auto", onpaste, onkeydown });
  if (pasted.length <= MAX_EDITABLE) box.value = pasted;
  const hint = "It is not stored. Ctrl+Enter reads it too.";
  const lead = "See its mix of topics, and the very words that carry each one.";
  return card("Read any text", lead, form("Read", read, field("Text", box, hint)));
}

function examplesCard({ model, topics, signal }) {
  const example = async (topic) => {
    const route = path`models/${model.id}/topics/${topic.topic}/documents`;
    const { items } = await get(route, { limit: 1, max_chars: EXCERPT_CHARACTERS / 2 }, signal);
    const entry = (hit) =>
      excerpt(hit, readerAddress(model.id, { document: hit.id }), topicLabel(topic));
    return items.map(entry);
  };
  const largest = bySize(topics)
    .filter((topic) => !topic.hidden)
    .slice(0, N_EXAMPLES);
  const examples = region(signal, async () =>
    h("ul.entries", await Promise.all(largest.map(example))),
  );
  const id = h("input", { required: true, dir: "auto" });
  const open = async () => go(readerAddress(model.id, { document: id.value }));
  const byId = Object.assign(form("Open", open, field("Document id", id)), { className: "inline" });
  return card("Or open a document", null, examples, byId);
}
