/** The reader: takes pasted text or a stored document, and shows which words carry which topic. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { forget, keep, keeping, recall } from "../../core/kept.js";
import { go } from "../../core/router.js";
import { may } from "../../core/session.js";
import { form, inlineForm } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS, findDocument, readerAddress } from "../../parts/documents.js";
import { field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { notice, region } from "../../parts/states.js";
import { bySize, topicLabel } from "../../parts/topics.js";
import { NO_CORPUS } from "../model/frame.js";
import { reading } from "./reading.js";

const N_EXAMPLES = 4;
// A browser takes seconds to lay out a longer text in a box, so that goes straight to the reader.
const MAX_EDITABLE = 100_000;

const TEXTS_KEPT = 5;

/** @type {import("../model/frame.js").ModelView} */
export async function readerView(visit) {
  const { model, corpus, query, signal } = visit;
  const id = query.get("document");
  const source = id
    ? corpus && (await findDocument(corpus.id, id, signal))
    : recall(`text ${query.get("pasted")}`);
  if (source) return reading(visit, source);
  return [
    id && noDocument(id, corpus),
    query.has("pasted") &&
      notice("That text is not here", h("p", "Pasted text stays in the tab where it was read.")),
    h("div.with-side.wide", pasteCard(model), corpus && examplesCard(visit)),
  ];
}

function noDocument(id, corpus) {
  const absent = may("read")
    ? NO_CORPUS
    : "Your key can read pasted text, but not stored documents.";
  const reason = corpus ? ["The corpus has none with the id “", h("bdi", id), "”."] : absent;
  return Object.assign(notice("That document is not here", h("p", reason)), { role: "alert" });
}

/** The address holds only a text's number, since the browser's history outlasts the tab. */
function keepText(text) {
  const number = recall("texts") + 1;
  forget(`text ${number - TEXTS_KEPT}`);
  keep(`text ${number}`, { text });
  keep("texts", number);
  return number;
}

function pasteCard(model) {
  const read = async (text = box.value) => go(readerAddress(model.id, { pasted: keepText(text) }));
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
  keeping("reader", "text", box);
  const hint = "The service does not store it. Ctrl+Enter reads it too.";
  const lead = "See its topics, and the very words that carry each one.";
  return card("Read any text", lead, form("Read", read, field("Text", box, hint)));
}

function examplesCard({ model, corpus, topics, signal }) {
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
  const input = keeping(`reader ${model.id}`, "id", h("input", { required: true, dir: "auto" }));
  const open = async () => {
    const id = input.value;
    if (!(await findDocument(corpus.id, id, signal))) return noDocument(id, corpus);
    go(readerAddress(model.id, { document: id }));
  };
  const byId = inlineForm("Open", open, field("Document id", input));
  return card("Or open a document", null, examples, byId);
}
