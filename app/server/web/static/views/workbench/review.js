/** The least sure rows, one at a time, to confirm or correct by keyboard. */

import { get } from "../../core/api.js";
import { h, uniqueId } from "../../core/dom.js";
import { path, percent, shorten, withQuery } from "../../core/format.js";
import { go, refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { field, select } from "../../parts/fields.js";
import { conditionChips, timeZone } from "../../parts/row_filter.js";
import { empty, region, weakKey } from "../../parts/states.js";
import { colorOf, topicOptions } from "../../parts/topics.js";
import { NO_CORPUS } from "../model/frame.js";
import { workbenchBar } from "./bar.js";
import { decisionsOf, keepDecisions } from "./decisions.js";
import { decisionsCard } from "./decisions_card.js";
import { standingFilter } from "./page.js";
import { markWords, rowFacts, rowText } from "./row.js";
import { topicFinder } from "./topic_finder.js";

const PAGE = { order: "uncertain", limit: 50, max_chars: 1500 };

/** @type {import("../model/frame.js").ModelView} */
export async function reviewView(visit) {
  const { model, corpus, topics, signal } = visit;
  if (!may("write")) return weakKey(refresh);
  const bar = workbenchBar(visit, "Review");
  if (!corpus) return [bar, empty(NO_CORPUS)];
  const filter = standingFilter(visit);
  const decisions = decisionsOf(visit);
  const queue = rowQueue(visit, filter);
  let at = -1;
  let row = null; // while the next one loads, keys decide nothing

  const advance = async (signal) => {
    do row = await queue(++at, signal).catch((error) => (at--, Promise.reject(error)));
    while (row && decisions.has(row.id));
  };
  let move = advance;
  const step = (how) => {
    [row, move] = [null, how];
    title.focus({ preventScroll: true }); // whatever had it is about to go
    current.reload();
  };
  const changed = () => {
    keepDecisions(visit, decisions);
    bar.update();
    summary.update();
  };
  const decide = (topic) => {
    if (!row) return;
    decisions.set(row.id, { topic, was: row.top_topic, text: shorten(row.text, 90) });
    changed();
    step(advance);
  };
  const skip = () => row && step(advance);
  const back = () =>
    at > 0 &&
    step(async () => {
      row = await queue(--at);
      decisions.delete(row.id);
      changed();
    });

  const finder = topicFinder(topics, decide);
  const current = region(signal, async (loadSignal) => {
    await move(loadSignal);
    finder.element.hidden = !row;
    return row ? question(visit, row, decide) : empty("No more rows are waiting.");
  });
  current.ariaLive = "polite";
  const summary = decisionsCard(visit, decisions, changed);
  const keys = { Enter: () => row && decide(row.top_topic), s: skip, b: back, t: finder.focus };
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
  await current.loaded;
  return [bar, h("div.with-side.wide", main, h("div.stack", summary, scopeCard(visit, filter)))];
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
      h("span.muted", !n && "Confirm · ", percent(probability)),
    );
  };
  return [
    h("div.quoted", row.element, rowFacts(model, { ...row, topics: [row.topics[0]] })),
    h("div.options", row.topics.map(option)),
  ];
}

function scopeCard({ model, topics }, filter) {
  const change = (part) => go(withQuery(path`#/models/${model.id}/review`, { ...filter, ...part }));
  const options = [["", "All topics"], ...topicOptions(topics)];
  const menu = select(options, filter.topic, (topic) => change({ topic }));
  return h("div.card.stack", field("Review the rows of", menu), conditionChips(filter, change));
}
