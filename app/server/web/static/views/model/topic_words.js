/** A topic's words as bars, with a control for how to rank them. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { number, path, percent } from "../../core/format.js";
import { keeping } from "../../core/kept.js";
import { field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { bar, colorOf } from "../../parts/topics.js";

const N_WORDS = 25;

/** @type {(model: {id: string}, topic: {topic: number}, signal: AbortSignal) => HTMLElement} */
export function wordsCard(model, { topic }, pageSignal) {
  const range = { type: "range", min: 0, max: 1, step: 0.1, value: 0.4 };
  // One setting for every topic, so that they can be compared.
  const slider = keeping(
    "words",
    "relevance",
    h("input", { ...range, oninput: () => bars.reload() }),
  );
  const bars = region(pageSignal, async (signal) => {
    const query = {
      top_n: N_WORDS,
      rank: "relevance",
      relevance_weight: (1 - slider.valueAsNumber).toFixed(1),
    };
    const { words } = await get(path`models/${model.id}/topics/${topic}`, query, signal);
    return words.length
      ? wordTable(words, topic)
      : empty("This topic has no words. Try fewer topics.");
  });
  const ends = h(
    "span.pair",
    h("span", "Frequent in this topic"),
    " ",
    h("span", "Rare elsewhere"),
  );
  return card("Words", null, field("Relevance", slider, ends), bars);
}

function wordTable(words, topic) {
  const longest = Math.max(...words.map((word) => word.probability));
  const row = ({ word, probability, lift }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("bdi", word)),
      h("td.grow", h("span.size", bar(probability / longest), percent(probability))),
      h("td.muted", `×${number(lift, lift < 10 ? 1 : 0)}`),
    );
  const heads = ["Word", "Share of the topic", "Lift"].map((name) =>
    h("th", { scope: "col" }, name),
  );
  return h(
    "table.word-bars.colored",
    { style: colorOf(topic) },
    h("caption", "Lift is how many times commoner a word is here than in the whole corpus."),
    h("thead", h("tr", heads)),
    h("tbody", words.map(row)),
  );
}
