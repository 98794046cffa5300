/** The rows that pass the filter, a page at a time, each with its marked words and its tag. */

import { get, post } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, dateOf, number, path, percent, shorten, withQuery } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { readerAddress } from "../../parts/documents.js";
import { factLine } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { colorOf, tagLabels, topicLabel, topicsOf, unsureTag } from "../../parts/topics.js";
import { moveByArrows } from "./keys.js";
import { rowSelection } from "./selection.js";

const PAGE = { limit: 40, max_chars: 400 };
const FIRST_PAGE = { cursor: null, before: 0 };
const CLOSE_RIVAL = 0.15;

/**
 * @param {import("./page.js").Bench} bench
 * @param {(page: any) => void} onPage
 * @returns {HTMLElement & {loaded: Promise<void>, restart: () => void}}
 */
export function rowList(bench, onPage) {
  const { model, source, filter } = bench;
  const route = `${source.route}/documents`;
  const asked = () => ({ ...filter, time_zone: timeZone() });
  const selection = bench.mayEdit && rowSelection(bench, route, asked);
  // The pages that led here, kept so that an edit or a visit to the reader comes back to this one.
  const place = `page ${source.batch ?? model.lineage_id}`;
  const kept = recall(place);
  let trail = kept?.filter === JSON.stringify(filter) ? kept.trail : [FIRST_PAGE];
  const tally = h("strong", { role: "status", tabindex: -1, "data-place": "rows" });

  const turn = async (longer) => {
    trail = longer;
    await list.reload();
    tally.focus({ preventScroll: true });
    tally.scrollIntoView({ block: "center" });
  };
  const load = async (signal) => {
    const { cursor, before } = trail.at(-1);
    const page = await get(route, { ...asked(), ...PAGE, cursor }, signal);
    if (!page.items.length && trail.length > 1) return (trail.pop(), load(signal));
    keep(place, { filter: JSON.stringify(filter), trail });
    onPage(page);
    tally.textContent = count(page.n_matching, filter.order === "uncertain" ? "text" : "row");
    const notes = warnings(page.warning_details);
    if (!page.items.length) return [notes, empty("No row matches.")];
    const after = { cursor: page.next_cursor, before: before + page.items.length };
    const button = (label, longer) =>
      h("button", { type: "button", hidden: !longer, onclick: () => turn(longer) }, label);
    const pager = h(
      "div.row.apart",
      h("span.muted", `${number(before + 1)} to ${number(after.before)} of ${tally.textContent}`),
      h(
        "div.row.small",
        button("Previous rows", trail.length > 1 && trail.slice(0, -1)),
        button("Next rows", after.cursor && [...trail, after]),
      ),
    );
    return [notes, drawn(bench, page, selection, signal), pager];
  };
  const list = region(bench.signal, load);
  const onward = h("span.row");
  const showLinks = () => onward.replaceChildren(...links(bench));
  const restart = () => {
    trail = [FIRST_PAGE];
    showLinks();
    list.reload();
  };
  showLinks();
  const head = h("div.row.apart.rows-head", h("div.row", selection.all, tally), onward);
  const element = h("div.stack", head, list, selection.bar);
  return Object.assign(element, { loaded: list.loaded, restart });
}

function drawn({ model, topics, source, filter }, page, selection, signal) {
  const texts = page.items.map((row) => rowText(row));
  const boxes = selection && selection.boxesFor(page);
  const item = (row, n) =>
    h(
      "li",
      h(boxes ? "label" : "div", boxes[n], texts[n]),
      rowFacts({ model, topics }, row, { withTopic: !filter.topic, isOwn: !source.batch }),
    );
  markWords(model, page.items, texts, signal);
  const list = h(boxes ? "ul.rows.selectable" : "ul.rows", page.items.map(item));
  moveByArrows(list, "input");
  return list;
}

function links({ model, source: { batch }, filter }) {
  const link = (label, view) => {
    const href = withQuery(path`#/models/${model.id}/${view}`, { ...filter, order: null, batch });
    return h("a", { href }, label);
  };
  return [link("Their trends", "trends"), link("Download them", "downloads")];
}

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
    const { text, truncated } = rows[n];
    const tags = topicsOf(rows[n]);
    const pieces = [];
    let position = 0;
    for (const { start, end, label, topic } of tokens) {
      if (label !== "slab" || !tags.includes(topic)) continue;
      const mark = h("mark.slab.colored", { style: colorOf(topic) }, text.slice(start, end));
      pieces.push(text.slice(position, start), mark);
      position = end;
    }
    if (pieces.length) fill(texts[n], pieces, text.slice(position), truncated && "…");
  });
}

/** The reader opens only rows of the model's own corpus. */
export function rowFacts({ model, topics }, row, { withTopic = true, isOwn = true } = {}) {
  const nTags = row.tags.length;
  const rival = row.topics.find(({ topic }) => !topicsOf(row).includes(topic));
  const href = readerAddress(model.id, { document: row.id, topic: row.top_topic });
  return factLine(
    nTags ? [(withTopic || nTags > 1) && tagLabels(topics, row), sureness(row)] : "No topic",
    row.previous_topics && formerTopics(row.previous_topics, topics),
    nTags > 0 && !row.confirmed && reason(model, row),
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
