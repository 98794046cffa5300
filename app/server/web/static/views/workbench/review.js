/** The least sure rows, one at a time, to confirm or correct by keyboard. */

import { get } from "../../core/api.js";
import { fill, h, uniqueId } from "../../core/dom.js";
import { path, percent, shorten, withQuery } from "../../core/format.js";
import { go, refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { field, select } from "../../parts/fields.js";
import { conditionChips, timeZone } from "../../parts/row_filter.js";
import { empty, region, weakKey } from "../../parts/states.js";
import { colorOf, inUse, topicLabel, topicOptions, topicsOf } from "../../parts/topics.js";
import { NO_CORPUS } from "../model/frame.js";
import { movedRows, workbenchBar } from "./bar.js";
import { decisionsCard, decisionsOf, keepDecisions } from "./decisions.js";
import { moveByArrows } from "./keys.js";
import { standingFilter } from "./page.js";
import { markWords, rowFacts, rowText } from "./rows.js";

const PAGE = { order: "uncertain", limit: 50, max_chars: 1500 };
const MOST_SHOWN = 30;

/** @type {import("../model/frame.js").ModelView} */
export async function reviewView(visit) {
  const { corpus, topics, signal } = visit;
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
  const decide = (...chosen) => {
    if (!row) return;
    const text = shorten(row.text, 90);
    takenBack = [];
    pass({ at, id: row.id, decision: chosen.length > 0 && { chosen, was: topicsOf(row), text } });
  };
  const skip = () => decide();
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

  const finder = topicFinder(topics, decide);
  const current = region(signal, async (loadSignal) => {
    let [place, next] = [at, null];
    while ((next = await queue(place, loadSignal)) && decisions.has(next.id)) place++;
    loadSignal.throwIfAborted();
    [row, at] = [next, place];
    finder.element.hidden = !row;
    return row ? question(visit, row, decide) : empty("No more rows are waiting.");
  });
  current.ariaLive = "polite";
  const summary = decisionsCard(visit, decisions, changed);
  const keys = { Enter: () => row && decide(...topicsOf(row)), s: skip, b: back, t: finder.focus };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    if (target.closest("dialog")) return;
    if (key === "Enter" && (ctrlKey || metaKey)) return (event.preventDefault(), summary.apply());
    const isOwn = target.closest(key === "Enter" ? "input, select, button, a" : "input, select");
    if (isOwn || ctrlKey || metaKey || altKey || repeat) return;
    const chosen = row?.topics[key - 1];
    const act = chosen ? () => decide(chosen.topic) : (keys[key] ?? keys[key.toLowerCase()]);
    if (act) (event.preventDefault(), act());
  };
  addEventListener("keydown", onkeydown, { signal });
  const id = uniqueId();
  const title = h("h2", { id, "data-title": true, tabindex: -1 }, "Which topic is this?");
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
        `These are the rows${scope} that the model is least sure of. Enter confirms one.`,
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

const keyCap = (key) => h("kbd", { "aria-hidden": true }, key);

/** @returns {(place: number, signal?: AbortSignal) => Promise<any>} Null past the last row. */
function rowQueue({ model, signal: pageSignal }, filter) {
  const rows = [];
  let cursor;
  return async (place, signal) => {
    if (place >= rows.length && cursor !== null) {
      const query = { ...filter, ...PAGE, time_zone: timeZone(), cursor };
      const page = await get(path`models/${model.id}/documents`, query, signal);
      const texts = page.items.map((row) => rowText(row, "p"));
      if (texts.length) markWords(model, page.items, texts, pageSignal);
      rows.push(...page.items.map((row, n) => ({ ...row, element: texts[n] })));
      cursor = page.next_cursor;
    }
    return rows[place] ?? null;
  };
}

function question({ model, topics }, row, decide) {
  const option = ({ topic, probability }, n) => {
    const onclick = () => decide(topic);
    const words = topics[topic].words.slice(0, 5).map(({ word }) => word);
    return h(
      "button.colored",
      { type: "button", style: colorOf(topic), "aria-keyshortcuts": n + 1, onclick },
      keyCap(n + 1),
      // Without its number, which would be taken for the key.
      h(
        "span",
        h("bdi.topic-name", topics[topic].name),
        " ",
        h("small", { dir: "auto" }, words.join(", ")),
      ),
      " ",
      h("span.muted", String(topicsOf(row)) === String(topic) && "Confirm · ", percent(probability)),
    );
  };
  return [
    h("div.quoted", row.element, rowFacts({ model, topics }, { ...row, topics: [] })),
    h("div.options", row.topics.map(option)),
  ];
}

function scopeCard({ model, topics }, filter) {
  const change = (part) => go(withQuery(path`#/models/${model.id}/review`, { ...filter, ...part }));
  const options = [["", "All topics"], ...topicOptions(topics)];
  const menu = select(options, filter.topic, (topic) => change({ topic }));
  return h("div.card.stack", field("Review the rows of", menu), conditionChips(filter, change));
}

/** Enter takes the first that is found. @type {(topics: any[], onPick: (topic: number) => void) => any} */
function topicFinder(topics, onPick) {
  const found = h("div.row.words");
  const close = () => ((input.value = ""), fill(found));
  const option = (topic) => {
    const onclick = () => (close(), onPick(topic.topic));
    return h("button.chip", { type: "button", onclick }, topicLabel(topic));
  };
  const search = () => {
    const wanted = input.value.trim().toLowerCase();
    const has = (text) => text.toLowerCase().includes(wanted);
    const tests = [
      ({ topic }) => String(topic) === wanted,
      ({ name }) => name.toLowerCase().startsWith(wanted),
      ({ name }) => has(name),
      ({ words }) => words.some(({ word }) => has(word)),
    ];
    const matches = [...new Set(tests.flatMap((test) => inUse(topics).filter(test)))];
    const none = h("span.muted", "No topic matches.");
    fill(found, matches.length ? matches.slice(0, MOST_SHOWN).map(option) : none);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ { key, ctrlKey, metaKey }) => {
    const isPick = key === "Enter" && !ctrlKey && !metaKey && input.value.trim();
    if (isPick) found.querySelector("button")?.click();
    if (key === "Escape") (close(), input.closest("[tabindex]").focus());
  };
  const input = h("input", {
    dir: "auto",
    placeholder: "Another topic: type its name",
    "aria-label": "Another topic",
    "aria-keyshortcuts": "T",
    oninput: search,
    onfocus: search,
    onkeydown,
  });
  const element = h(
    "div.stack",
    h("div.finder", h("kbd", { "aria-hidden": true }, "T"), input),
    found,
  );
  moveByArrows(element, "input, button");
  return { element, focus: () => input.focus() };
}
