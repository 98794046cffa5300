/** A row's text with the words that carry its topic, and the facts of its tag. */

import { post } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, dateOf, path, percent, shorten } from "../../core/format.js";
import { readerAddress } from "../../parts/documents.js";
import { factLine } from "../../parts/layout.js";
import { colorOf, topicLabel } from "../../parts/topics.js";
import { unsureTag } from "../../parts/unsure.js";

const CLOSE_RIVAL = 0.15;

/** @type {(row: any, tag?: string) => HTMLElement} */
export function rowText(row, tag = "span") {
  return h(`${tag}.excerpt`, { dir: "auto" }, row.text || "(no text)", row.truncated && "…");
}

/**
 * Marks the words in texts that are on the page already. They can be read without, so a failure
 * leaves them plain.
 * @type {(model: any, rows: any[], texts: HTMLElement[], signal: AbortSignal) => Promise<void>}
 */
export async function markWords(model, rows, texts, signal) {
  const body = { documents: rows.map(({ text }) => text), offset_unit: "utf16" };
  const route = path`models/${model.id}/labels`;
  const { results } = await post(route, body, { signal }).catch(() => ({ results: [] }));
  results.forEach(({ tokens }, n) => {
    const { text, truncated, top_topic } = rows[n];
    const pieces = [];
    let position = 0;
    for (const { start, end, label, topic } of tokens) {
      if (label !== "slab" || topic !== top_topic) continue;
      const mark = h("mark.slab.colored", { style: colorOf(topic) }, text.slice(start, end));
      pieces.push(text.slice(position, start), mark);
      position = end;
    }
    if (pieces.length) fill(texts[n], pieces, text.slice(position), truncated && "…");
  });
}

/** The reader opens only rows of the model's own corpus. */
export function rowFacts({ model, topics }, row, { withTopic = true, isOwn = true } = {}) {
  const [top, rival] = row.topics;
  const href = readerAddress(model.id, { document: row.id, topic: row.top_topic });
  return factLine(
    top ? [withTopic && [topicLabel(top), " "], sureness(row)] : "No topic",
    row.previous_topics && formerTopics(row.previous_topics, topics),
    top && !row.confirmed && reason(model, row),
    rival?.probability >= CLOSE_RIVAL && ["or ", topicLabel(rival)],
    row.n_copies > 1 && `in ${count(row.n_copies, "row")}`,
    dateOf(row.date),
    h(
      isOwn ? "a" : "bdi",
      isOwn && { href, dir: "auto", title: "Open in the reader" },
      shorten(row.id, 24),
    ),
  );
}

function formerTopics(numbers, topics) {
  const label = (topic) => [" ", topics[topic] ? topicLabel(topics[topic]) : "a removed topic"];
  return h("span.former", numbers.length ? ["was in", numbers.map(label)] : "had no topic");
}

function sureness(row) {
  if (row.confirmed) return h("span.tag.good", "Confirmed");
  return [percent(row.probability), row.unsure && [" ", unsureTag(row)]];
}

function reason(model, { evidence }) {
  if (evidence.length) return ["for ", h("bdi.evidence", evidence.join(", "))];
  return model.embedding ? "for its meaning" : "for no word in particular";
}
