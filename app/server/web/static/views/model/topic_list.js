/** A model's topics by size and theme, with their quotes and a search through their words. */

import { get, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, percent } from "../../core/format.js";
import { keeping } from "../../core/kept.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { checkbox, choice, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { NO_THEME, rowsAddress, themeName } from "../../parts/row_filter.js";
import { empty, region } from "../../parts/states.js";
import {
  byTheme,
  hasThemes,
  levelMenu,
  seriesOf,
  themeLink,
  topicsIn,
} from "../../parts/themes.js";
import { hasTones, toneBar, toneCounts, toneMenu } from "../../parts/tones.js";
import {
  bar,
  bySize,
  colorOf,
  hasSeveral,
  inUse,
  PASS_100,
  quotesOf,
  sizeOf,
  topicLink,
  topicTags,
} from "../../parts/topics.js";
import { askToRenameTheme } from "../workbench/theme_steps.js";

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
export function topicsCard(visit) {
  const { model, topics, tally, signal } = visit;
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
  const tone = hasTones(topics) && kept("tone", toneMenu("", redraw));
  const level = hasThemes(topics) && tally?.themes && kept("level", levelMenu(topics, "", redraw));
  if (level) level.ariaLabel = "List by";
  const findWords = wordFinder(model, topics.length, signal);

  const list = region(signal, async (loadSignal) => {
    const wanted = filter.value.trim().toLowerCase();
    const found = wanted ? await findWords(wanted, loadSignal) : [];
    const isFound = (topic) => found[topic.topic]?.length || namesOf(topic).includes(wanted);
    const inTone = (all) => (tone.value ? all.map((one) => ofTone(one, tone.value, tally)) : all);
    const [counted, themes] = [topics, tally?.themes ?? []].map(inTone);
    const largest = Math.max(...counted.map((topic) => topic.document_share)) || 1;
    const shown = bySize(counted)
      .filter((topic) => (withHidden.checked || !topic.hidden) && isFound(topic))
      .sort(ORDERS[order.value][1]);
    const row = (topic) => topicRow(model, topic, largest, found[topic.topic] ?? [], tone.value);
    const totalOf = (theme) => themes.find((other) => other.theme === theme);
    const shareOf = ([theme]) => (theme && totalOf(theme)?.document_share) || 0;
    const groups = byTheme(shown);
    if (order.value === "size") groups.sort((a, b) => shareOf(b) - shareOf(a));
    const group = ([theme, members]) => [
      hasThemes(topics) && themeHead(visit, theme, members, totalOf(theme)),
      shortList("ul.topic-list", members, row, FIRST_TOPICS),
    ];
    if (!shown.length) return empty("No topic matches.");
    if (!level?.value) return groups.map(group);
    const widest = Math.max(...themes.map((theme) => theme.document_share)) || 1;
    const whole = ([theme, own]) => themeRow(visit, totalOf(theme), own, widest, tone.value);
    return shortList("ul.topic-list", groups, whole, FIRST_TOPICS);
  });
  const lead = sizesExplained(model, tally);
  const hidden = nHidden > 0 && choice(withHidden, `Show ${nHidden} hidden`);
  const toolbar = h("div.toolbar", filter, level, tone, order, hidden);
  return card("Topics", lead, toolbar, list);
}

/** The topic or theme as if it had only its tags of one tone. Its quotes may be of any. */
function ofTone(topic, tone, tally) {
  const n = topic.sentiments[tone];
  return { ...topic, n_documents: n, document_share: n / tally.n_documents, quotes: [] };
}

function sizesExplained(model, tally) {
  const sum = hasSeveral(model) && ` ${PASS_100}`;
  if (!tally?.n_documents) return ["With the documents that had each one at training.", sum];
  const { n_documents, n_off_topic, n_without_topic, n_unsure } = tally;
  const href = rowsAddress(model.id, { status: "off_topic" });
  return [
    hasSeveral(model)
      ? `A share is the % of the ${count(n_documents, "row")} that mention the topic.`
      : `Shares are of the ${count(n_documents, "document")} that could be read.`,
    sum,
    n_off_topic > 0 && [" ", h("a", { href }, `No topic fits ${number(n_off_topic)} of them`), "."],
    n_without_topic > 0 && ` ${number(n_without_topic)} more have nothing to read.`,
    n_unsure > 0 &&
      ` ${sum ? "Rows with an unsure tag" : "Unsure\u00a0tags"}:\u00a0${number(n_unsure)}.`,
  ];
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

function topicRow(model, topic, largest, found, tone) {
  const link = topicLink(model.id, topic);
  link.classList.add("cover");
  const words = topic.words.map(({ word }) => word);
  const n = topic.n_documents;
  const deeper = found.filter((word) => !words.includes(word)).slice(0, MATCHES_SHOWN);
  const also = deeper.length > 0 && [" … ", h("b", deeper.join(", "))];
  const length = topic.document_share / largest;
  const tones = tone ? { [tone]: n } : topic.sentiments;
  return h(
    "li.colored",
    { style: colorOf(topic.topic) },
    h("div.row", link, topicTags(model, { ...topic, theme: null })),
    tallyOf(model, topic, tone),
    tones ? toneBar(tones, length) : bar(length),
    toneCounts(topic, (sentiment) => rowsAddress(model.id, { topic: topic.topic, sentiment })),
    quotesOf(topic),
    h(
      "p.muted",
      { dir: "auto" },
      topic.empty ? "This topic has no words." : words.join(", "),
      also,
    ),
  );
}

function tallyOf(model, { n_documents: n, document_share }, tone) {
  const noun = [tone, hasSeveral(model) ? "row" : "document"].filter(Boolean).join(" ");
  return h(
    "span.tally",
    Number.isInteger(n) && [h("span.count", number(n)), ` ${noun}${n === 1 ? "" : "s"} `],
    h("span.share", percent(document_share)),
  );
}

/** A theme's size is that of all its topics, as in the trends, whichever of them are listed. */
function themeHead(visit, theme, listed, counted) {
  const size = counted && sizeOf(counted, visit.model);
  const nUnlisted = topicsIn(visit.topics, theme).length - listed.length;
  const unlisted = size && nUnlisted > 0 && `, with ${nUnlisted} not listed here`;
  const name = counted ? themeLink(visit, theme) : h("bdi", themeName(theme));
  return h("h3.theme", name, h("span.muted", size, unlisted));
}

function themeRow(visit, counted, members, largest, tone) {
  const { model } = visit;
  const { theme, n_documents: n, document_share } = counted;
  const rowsOf = (sentiment) => rowsAddress(model.id, { theme: theme ?? NO_THEME, sentiment });
  const rename = async () => (await askToRenameTheme(model, theme)) !== undefined && refresh();
  const attributes = { type: "button", "aria-label": `Rename ${theme}`, onclick: rename };
  const tones = tone ? { [tone]: n } : counted.sentiments;
  return h(
    "li.colored",
    { style: seriesOf(visit, { topic: null, theme }).color },
    h(
      "div.row",
      themeLink(visit, theme, { sentiment: tone }),
      theme && may("write") && h("button.link", attributes, "Rename"),
    ),
    tallyOf(model, counted, tone),
    tones ? toneBar(tones, document_share / largest) : bar(document_share / largest),
    toneCounts(counted, rowsOf),
    h(
      "div.row.members",
      members.map((topic) => topicLink(model.id, topic)),
    ),
  );
}

function namesOf({ topic, name, theme }) {
  return [topic, name, theme].join(" ").toLowerCase();
}
