/** A model's measurements and its agreement with labels, and what it has set aside. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { bytes, count, number, path, percent, shorten } from "../../core/format.js";
import { warningText } from "../../core/wording.js";
import { card, folded, shortList } from "../../parts/layout.js";
import { prose } from "../../parts/prose.js";
import { empty, region } from "../../parts/states.js";
import {
  bar,
  colorOf,
  hasSeveral,
  inUse,
  isInUse,
  topicLink,
  UNSURE_MEANS,
} from "../../parts/topics.js";

const FIRST_TOPICS = 8;
/** @param {import("./frame.js").ModelVisit} visit */
export function qualityCard({ model, topics, tally, signal: pageSignal }) {
  const figures = region(pageSignal, async (signal) => {
    const metrics = await get(path`models/${model.id}/metrics`, {}, signal);
    const item = ([name, value, meaning]) =>
      h("div", h("dt", name), h("dd.figure", value), h("dd.muted", meaning));
    return [
      h(
        "dl.metrics",
        [...unsureFigure(model, tally), ...plainFigures(inUse(topics), metrics)].map(item),
      ),
      folded(
        "Figures for comparing models",
        h("p.muted", "They rank models of one corpus. None has a pass mark."),
        h("dl.metrics", comparativeFigures(model, metrics).map(item)),
        metrics.warning_details.map((warning) => h("small", prose(warningText(warning)))),
      ),
    ];
  });
  const lead = "The best test is whether you can name each topic from its best documents.";
  return card("How good is it?", lead, figures);
}

function unsureFigure(model, tally) {
  if (!tally?.n_documents) return [];
  const { n_unsure, n_documents } = tally;
  const meaning = `${number(n_unsure)} of ${number(n_documents)}. ${UNSURE_MEANS}`;
  const where = " The workbench and your tagged rows, under Downloads, mark each one.";
  const name = hasSeveral(model) ? "Rows with an unsure tag" : "Unsure tags";
  return [[name, percent(n_unsure / n_documents), meaning + where]];
}

function plainFigures(topics, { diversity, observed_spike_share }) {
  const nUsed = topics.filter((topic) => topic.document_share > 0).length;
  return [
    [
      "Topics in use",
      `${number(nUsed)} of ${number(topics.length)}`,
      "Those that some document has. If many have none, train with fewer.",
    ],
    [
      "Diversity",
      percent(diversity),
      "Of the topics' top words, the share that are not repeats. If it is low, topics overlap.",
    ],
    [
      "Background",
      percent(observed_spike_share),
      "The share of known words that carry no topic: they turn up anywhere, or are one text's own.",
    ],
  ];
}

function comparativeFigures(model, { coherence, perplexity, sparsity, stored_bytes }) {
  return [
    [
      "Coherence",
      number(coherence, 2),
      "How often a topic's top words meet in one document: at 0 by chance, at 1 always. Short " +
        "texts have little room for that, so even their good topics score near 0.",
    ],
    [
      "Perplexity",
      number(perplexity),
      perplexity === null
        ? "How well it predicts text that it has not seen."
        : `Guessing a word of unseen text is like choosing among ${number(perplexity)} of the ` +
          `${number(model.vocabulary_size)} that it knows. Lower is better.`,
    ],
    [
      "Sparsity",
      percent(sparsity),
      `The share of the vocabulary that a topic leaves out. The model takes ${bytes(stored_bytes)}.`,
    ],
  ];
}

/** @type {(model: any, signal: AbortSignal) => HTMLElement} */
export function backgroundCard(model, pageSignal) {
  const words = region(pageSignal, async (signal) => {
    const reply = await get(path`models/${model.id}/background`, { top_n: 30 }, signal);
    const chips = reply.words.map(({ word }) => h("li", { dir: "auto" }, word));
    return chips.length ? h("ul.chips", chips) : empty("This model has none.");
  });
  return card("Background words", "They turn up whatever the topic, so they say little.", words);
}

/** @param {{boilerplate: string[]}} model */
export function boilerplateCard(model) {
  const passage = (text) => h("li", { dir: "auto" }, shorten(text, 300));
  const passages = shortList("ul.quotes", model.boilerplate, passage, 3);
  return card("Boilerplate", "Passages that many documents repeat. They are ignored.", passages);
}

/**
 * Nothing for a model without labels.
 * @param {import("./frame.js").ModelVisit} visit
 * @param {number} [only] One topic's number.
 */
export function agreementCard({ model, topics, signal: pageSignal }, only) {
  if (!model.label_column) return null;
  const figures = region(pageSignal, async (signal) => {
    const { label_agreement: all } = await get(path`models/${model.id}/metrics`, {}, signal);
    const isListed = ({ topic }) => isInUse(topics[topic]) && (only ?? topic) === topic;
    const worstFirst = (all?.topics ?? [])
      .filter(isListed)
      .sort((a, b) => (scoreOf(model, a) ?? 2) - (scoreOf(model, b) ?? 2));
    if (!worstFirst.length) return empty("No label stands for this topic.");
    const item = (label) => labelItem(model, topics, label);
    return [
      only === undefined && overall(model, all),
      shortList("ul.entries", worstFirst, item, FIRST_TOPICS),
    ];
  });
  const lead = [
    hasSeveral(model)
      ? "How well a row's tags match its coding in "
      : "How often a row gets its label from ",
    h("bdi", `“${[model.label_column].flat().join("”, “")}”`),
    ` when that is hidden from the model${model.n_edits ? ", as measured before any edit" : ""}.`,
  ];
  return card("Agreement with your labels", lead, figures);
}

/** With several tags a row, tagging every row would find every label, so kappa is the measure. */
const scoreOf = (model, { kappa, agreement }) => (hasSeveral(model) ? kappa : agreement);
const written = (model, score) => (hasSeveral(model) ? `κ ${number(score, 2)}` : percent(score));

function overall(model, all) {
  const score = scoreOf(model, all) ?? null;
  if (score === null) return h("p.muted", all.note);
  const texts = count(all.n_checked, "labelled text");
  const meaning = hasSeveral(model)
    ? ` on average, in ${texts}. Kappa (κ) is 0 by chance, and 1 if every tag is right.`
    : ` of ${texts}.`;
  return h("p", h("strong", written(model, score)), meaning, " The weakest topics come first.");
}

function labelItem(model, topics, label) {
  const { topic, agreement, precision, n_labelled, confused_with, note } = label;
  const [other, score] = [topics[confused_with], scoreOf(model, label) ?? null];
  return h(
    "li.colored.agreement",
    { style: colorOf(topic) },
    h("div.pair", topicLink(model.id, topics[topic]), h("strong", written(model, score))),
    score !== null && bar(Math.max(score, 0)),
    h(
      "small",
      `${number(n_labelled)} labelled. `,
      hasSeveral(model) && [
        agreement !== null && `It finds ${percent(agreement)} of them. `,
        precision !== null && `${percent(precision)} of its tags are right. `,
      ],
      !hasSeveral(model) &&
        isInUse(other) && ["Most often taken for ", topicLink(model.id, other), " "],
      note,
    ),
  );
}
