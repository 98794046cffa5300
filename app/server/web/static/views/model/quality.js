/** A model's measurements in plain words, and what it has set aside. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { bytes, number, path, percent, shorten } from "../../core/format.js";
import { card, shortList } from "../../parts/layout.js";
import { prose } from "../../parts/prose.js";
import { region } from "../../parts/states.js";

/** A rule of thumb for NPMI, which is 0 for words that meet only by chance. */
export function coherenceInWords(/** @type {number | null} */ npmi) {
  if (npmi === null) return "not measured";
  return npmi >= 0.15 ? "clear" : npmi >= 0.05 ? "fair" : "loose";
}

/** @type {(model: any, signal: AbortSignal) => HTMLElement} */
export function qualityCard(model, pageSignal) {
  const figures = region(pageSignal, async (signal) => {
    const metrics = await get(path`models/${model.id}/metrics`, {}, signal);
    const item = ([name, value, meaning]) =>
      h("div", h("dt", name), h("dd.figure", value), h("dd.muted", meaning));
    return [
      h("dl.metrics", explained(model, metrics).map(item)),
      metrics.warnings.map((warning) => h("small", prose(warning))),
    ];
  });
  return card("How good is it?", null, figures);
}

function explained(model, metrics) {
  const { coherence, perplexity, diversity, sparsity } = metrics;
  return [
    [
      "Coherence",
      number(coherence, 2),
      `The topics are ${coherenceInWords(coherence)} on average. At 0 a topic's top words meet ` +
        "only by chance, and at 1 always. Short texts score lower.",
    ],
    ["Diversity", percent(diversity), "Of the topics' top words, the share that are not repeats."],
    [
      "Perplexity",
      number(perplexity),
      perplexity === null
        ? "How well it predicts text that it has not seen."
        : `Guessing a word of unseen text is like choosing among ${number(perplexity)} of the ` +
          `${number(model.vocabulary_size)} that it knows. Lower is better, on one corpus.`,
    ],
    [
      "Sparsity",
      percent(sparsity),
      `The share of the vocabulary that a topic leaves out. The model takes ${bytes(metrics.stored_bytes)}.`,
    ],
    [
      "Background",
      percent(metrics.observed_spike_share),
      "The share of words that carry no topic.",
    ],
  ];
}

/** @type {(model: any, signal: AbortSignal) => HTMLElement} */
export function backgroundCard(model, pageSignal) {
  const words = region(pageSignal, async (signal) => {
    const reply = await get(path`models/${model.id}/background`, { top_n: 30 }, signal);
    return h(
      "ul.chips",
      reply.words.map(({ word }) => h("li", { dir: "auto" }, word)),
    );
  });
  return card("Background words", "They turn up whatever the topic, so they say little.", words);
}

/** @param {{boilerplate: string[]}} model */
export function boilerplateCard(model) {
  const passage = (text) => h("li", { dir: "auto" }, shorten(text, 300));
  const passages = shortList("ul.quotes", model.boilerplate, passage, 3);
  return card("Boilerplate", "Passages that many documents repeat. They are ignored.", passages);
}
