/** A model's topics by size and theme, with their quotes and a search through their words. */

import { get, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, percent } from "../../core/format.js";
import { keeping } from "../../core/kept.js";
import { checkbox, choice, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import {
  bar,
  bySize,
  colorOf,
  inUse,
  quotesOf,
  sizeOf,
  topicLink,
  topicTags,
} from "../../parts/topics.js";

const FIRST_TOPICS = 50;
const WORDS_SEARCHED = 200;
const MAX_WORDS_FETCHED = 40_000;
const MATCHES_SHOWN = 5;
const ORDERS = {
  size: ["Largest first", () => 0],
  number: ["By number", (a, b) => a.topic - b.topic],
  coherence: ["Most coherent first", (a, b) => (b.coherence ?? -2) - (a.coherence ?? -2)],
};

/** @param {import("./frame.js").ModelVisit} visit */
export function topicsCard({ model, topics, tally, signal }) {
  const kept = (part, control) => keeping(`topics ${model.lineage_id ?? model.id}`, part, control);
  const redraw = () => list.reload();
  const label = "Find a topic by name or word";
  const search = { type: "search", placeholder: label, "aria-label": label, oninput: redraw };
  const filter = kept("filter", h("input", search));
  const orders = Object.entries(ORDERS).map(([key, [name]]) => [key, name]);
  const order = kept("order", select(orders, "size", redraw));
  order.ariaLabel = "Order";
  const withHidden = kept("hidden", checkbox({ onchange: redraw }));
  const nHidden = inUse(topics).filter((topic) => topic.hidden).length;
  const largest = Math.max(...topics.map((topic) => topic.document_share)) || 1;
  const findWords = wordFinder(model, topics.length, signal);

  const list = region(signal, async (loadSignal) => {
    const wanted = filter.value.trim().toLowerCase();
    const found = wanted ? await findWords(wanted, loadSignal) : [];
    const isFound = (topic) => found[topic.topic]?.length || namesOf(topic).includes(wanted);
    const shown = bySize(topics)
      .filter((topic) => (withHidden.checked || !topic.hidden) && isFound(topic))
      .sort(ORDERS[order.value][1]);
    const row = (topic) => topicRow(model, topic, largest, found[topic.topic] ?? []);
    const group = ([theme, members]) => [
      inUse(topics).some((topic) => topic.theme) && themeHead(theme, members, topics, tally),
      shortList("ul.topic-list", members, row, FIRST_TOPICS),
    ];
    return shown.length ? byTheme(shown).map(group) : empty("No topic matches.");
  });
  const lead = sizesExplained(tally);
  const hidden = nHidden > 0 && choice(withHidden, `Show ${nHidden} hidden`);
  const toolbar = h("div.toolbar", filter, order, hidden);
  return card("Topics", lead, toolbar, list);
}

function sizesExplained(tally) {
  if (!tally?.n_documents) return "With the documents that had each one at training.";
  const left =
    tally.n_without_topic > 0 ? ` ${number(tally.n_without_topic)} more have no topic.` : "";
  const unsure = tally.n_unsure > 0 ? ` Unsure\u00a0tags:\u00a0${number(tally.n_unsure)}.` : "";
  return `Shares are of the ${count(tally.n_documents, "document")} with a topic.${left}${unsure}`;
}

/**
 * Looks for part of a word among each topic's main words. The model also reads the query as a
 * text, which finds the topic of any word that it knows, in any form.
 * @returns {(wanted: string, signal: AbortSignal) => Promise<string[][]>} Words, by topic.
 */
function wordFinder(model, nTopics, pageSignal) {
  const route = path`models/${model.id}`;
  const top_n = Math.min(WORDS_SEARCHED, Math.ceil(MAX_WORDS_FETCHED / nTopics));
  let main = null;
  return async (wanted, signal) => {
    main ??= get(`${route}/topics`, { top_n, rank: "relevance" }, pageSignal).catch((error) => {
      main = null;
      throw error;
    });
    const labelled = post(`${route}/labels`, { documents: [wanted] }, { signal });
    const [{ items }, { results }] = await Promise.all([main, labelled]);
    return items.map(({ topic, words }) => {
      const alike = words.map(({ word }) => word).filter((w) => w.toLowerCase().includes(wanted));
      const [first, ...more] = results[0].tokens;
      return alike.length || more.length || first?.topic !== topic ? alike : [first.text];
    });
  };
}

function topicRow(model, topic, largest, found) {
  const link = topicLink(model.id, topic);
  link.classList.add("cover");
  const words = topic.words.map(({ word }) => word);
  const n = topic.n_documents;
  const deeper = found.filter((word) => !words.includes(word)).slice(0, MATCHES_SHOWN);
  const also = deeper.length > 0 && [" … ", h("b", deeper.join(", "))];
  return h(
    "li.colored",
    { style: colorOf(topic.topic) },
    h("div.row", link, topicTags(model, topic)),
    h(
      "span.tally",
      Number.isInteger(n) && [h("span.count", number(n)), n === 1 ? " document " : " documents "],
      h("span.share", percent(topic.document_share)),
    ),
    bar(topic.document_share / largest),
    quotesOf(topic),
    h(
      "p.muted",
      { dir: "auto" },
      topic.empty ? "This topic has no words." : words.join(", "),
      also,
    ),
  );
}

/** Pairs of a theme and its topics, with those of no theme last. */
function byTheme(topics) {
  const groups = [...Map.groupBy(topics, (topic) => topic.theme)];
  return groups.sort(([a], [b]) => (a === null) - (b === null));
}

/** A theme's size is that of all its topics, as in the trends, whichever of them are listed. */
function themeHead(theme, listed, topics, tally) {
  const counted = tally?.themes?.find((other) => other.theme === theme);
  const size = counted && sizeOf(counted);
  const nUnlisted = inUse(topics).filter((topic) => topic.theme === theme).length - listed.length;
  const unlisted = size && nUnlisted > 0 && `, with ${nUnlisted} not listed here`;
  return h("h3.theme", h("bdi", theme ?? "No theme"), h("span.muted", size, unlisted));
}

function namesOf({ topic, name, theme }) {
  return [topic, name, theme].join(" ").toLowerCase();
}
