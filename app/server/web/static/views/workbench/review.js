/** The least sure tags, one at a time, to confirm or correct by keyboard. */

import { get } from "../../core/api.js";
import { h, uniqueId } from "../../core/dom.js";
import { path, shorten, withQuery } from "../../core/format.js";
import { go, refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { field, select } from "../../parts/fields.js";
import { conditionChips, timeZone } from "../../parts/row_filter.js";
import { empty, region, weakKey } from "../../parts/states.js";
import { OFFSETS } from "../../parts/tags.js";
import { hasSeveral, topicOptions } from "../../parts/topics.js";
import { NO_CORPUS } from "../model/frame.js";
import { movedRows, workbenchBar } from "./bar.js";
import { decisionsCard, decisionsOf, keepDecisions } from "./decisions.js";
import { keyCap } from "./keys.js";
import { standingFilter } from "./page.js";
import { isItAbout, whichTopic } from "./questions.js";
import { markWords, rowText, WHOLE_TEXT } from "./row_text.js";
import { rowFacts, tagsAsked } from "./rows.js";
import { followingTheme } from "./stale_theme.js";
import { tagChips } from "./tag_edits.js";
import { topicFinder } from "./topic_finder.js";

const PAGE = { order: "uncertain", limit: 50, ...OFFSETS };
const CHARACTERS = 1500;

/** @type {import("../model/frame.js").ModelView} */
export async function reviewView(visit) {
  const { model, corpus, topics, signal } = visit;
  const isSeveral = hasSeveral(model);
  if (!may("write")) return weakKey(refresh);
  if (!corpus) return [workbenchBar(visit, "Review"), empty(NO_CORPUS)];
  const filter = standingFilter(visit);
  const decisions = decisionsOf(visit);
  const queue = rowQueue(visit, filter);
  const passed = []; // the rows that were decided or skipped on this page
  let takenBack = [];
  let at = 0;
  let row = null; // while the next one loads, keys decide nothing

  const changed = () => {
    keepDecisions(visit, decisions);
    bar.update();
    summary.update();
  };
  const showFrom = (place) => {
    [row, at] = [null, place];
    title.focus({ preventScroll: true }); // whatever had it is about to go
    changed();
    current.reload();
  };
  const pass = (step) => {
    if (step.decision) decisions.set(step.id, step.decision);
    passed.push(step);
    showFrom(step.at + 1);
  };
  const decide = (answer) => {
    if (!row) return;
    takenBack = [];
    pass({ at, id: row.id, decision: answer && { ...answer, text: shorten(row.gist, 90) } });
  };
  const answer = (key) => row?.question.answers[key] && decide(row.question.answers[key]);
  const skip = () => decide(null);
  const back = () => {
    // Decisions from before a reload have no known place, so the queue starts again.
    const [id, decision] = [...decisions].at(-1) ?? [];
    const step = passed.pop() ?? (id && { at: -1, id, decision });
    if (!step) return;
    decisions.delete(step.id);
    takenBack.push(step);
    showFrom(Math.max(step.at, 0));
  };
  const bar = workbenchBar(visit, "Review", (isUndo) => {
    const isPossible = isUndo ? passed.length + decisions.size : takenBack.length;
    const take = isUndo ? back : () => pass(takenBack.pop());
    return isPossible ? { text: "Your last answer in this review.", take } : null;
  });

  const finder = topicFinder(topics, isSeveral ? "No, another topic" : "Another topic", (topic) =>
    decide(row?.question.naming(topic)),
  );
  const current = region(signal, async (loadSignal) => {
    const rowAt = (place) => queue(place, loadSignal).catch(followingTheme(visit));
    let [place, next] = [at, null];
    while ((next = await rowAt(place)) && decisions.has(next.id)) place++;
    loadSignal.throwIfAborted();
    [row, at] = [next, place];
    finder.element.hidden = !row;
    if (!row) return empty("No more rows are waiting.");
    const own = isSeveral ? {} : { labels: tagChips(visit, row, null), tag: row.tags[0] };
    const facts = rowFacts(visit, { ...row, topics: [] }, own);
    return row.question.draw(h("div.quoted", h("p", row.element), facts), answer);
  });
  current.ariaLive = "polite";
  const summary = decisionsCard(visit, decisions, changed);
  const keys = { s: skip, b: back, t: finder.focus };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    if (target.closest("dialog")) return;
    if (key === "Enter" && (ctrlKey || metaKey)) return (event.preventDefault(), summary.apply());
    const isOwn = target.closest(key === "Enter" ? "input, select, button, a" : "input, select");
    if (isOwn || ctrlKey || metaKey || altKey || repeat) return;
    const name = key.length > 1 ? key : key.toLowerCase();
    const act = row?.question.answers[name] ? () => answer(name) : keys[name];
    if (act) (event.preventDefault(), act());
  };
  addEventListener("keydown", onkeydown, { signal });
  const id = uniqueId();
  const heading = isSeveral ? "Does it mention this topic?" : "Which topic is this?";
  const title = h("h2", { id, "data-title": true, tabindex: -1 }, heading);
  const scope = filter.topic && ` of “${topics[filter.topic].name}”`;
  const keyed = (key, label, onclick) =>
    h("button", { type: "button", "aria-keyshortcuts": key, onclick }, keyCap(key), label);
  const main = h(
    "section.card.stack.review",
    { "aria-labelledby": id, tabindex: -1 },
    h(
      "header",
      title,
      h(
        "p.muted",
        `These are the ${isSeveral ? "tags" : "rows"}${scope} that the model is least sure of. Enter confirms one.`,
      ),
    ),
    current,
    finder.element,
    h("div.row.small", keyed("B", "Back", back), keyed("S", "Skip", skip)),
  );
  const [moved] = await Promise.all([movedRows(visit), current.loaded]);
  const side = h("div.stack", summary, scopeCard(visit, filter));
  return [bar, moved, h("div.with-side.wide", main, side)];
}

/** @returns {(place: number, signal?: AbortSignal) => Promise<any>} Null past the last row. */
function rowQueue({ model, topics, signal: pageSignal }, filter) {
  const isSeveral = hasSeveral(model);
  const max_chars = isSeveral ? WHOLE_TEXT : CHARACTERS;
  const prepared = (row) => {
    const tags = tagsAsked(row, { topics, filter }) ?? row.tags;
    const question = isSeveral ? isItAbout(topics, row, tags) : whichTopic(topics, row);
    const text = rowText(model, row, CHARACTERS, question.focus);
    const { start, end } = question.focus?.[0].spans[0] ?? {};
    return { ...row, ...text, question, gist: row.text.slice(start, end) || row.text };
  };
  const rows = [];
  let cursor;
  return async (place, signal) => {
    if (place >= rows.length && cursor !== null) {
      const query = { ...filter, ...PAGE, max_chars, time_zone: timeZone(), cursor };
      const page = await get(path`models/${model.id}/documents`, query, signal);
      const added = page.items.map(prepared);
      markWords(model, added, pageSignal);
      rows.push(...added);
      cursor = page.next_cursor;
    }
    return rows[place] ?? null;
  };
}

function scopeCard({ model, topics }, filter) {
  const change = (part) => go(withQuery(path`#/models/${model.id}/review`, { ...filter, ...part }));
  const options = [["", "All topics"], ...topicOptions(topics)];
  const menu = select(options, filter.topic, (topic) => change({ topic, theme: "" }));
  const chips = conditionChips({ ...filter, topic: "" }, change, topics);
  return h("div.card.stack", field("Review the rows of", menu), chips);
}
