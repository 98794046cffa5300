/** A text as it was written, with each word marked by its label, and the legend of the marks. */

import { h } from "../../core/dom.js";
import { number, percent } from "../../core/format.js";
import { withPassages } from "../../parts/tags.js";
import { colorOf, topicLink } from "../../parts/topics.js";

/** @typedef {import("./labeller.js").Token} Token */

const UNDERLINES = ["solid", "double", "dashed"];

/** The labels of the words that play no part in the mix. */
export const UNMARKED = {
  unknown: { name: "Unknown", meaning: "new to the model, or too rare to learn" },
  stop: { name: "Stop", meaning: "too common to count, or left out in training" },
  ignored: {
    name: "Ignored",
    meaning: "numbers, links, addresses, markup, boilerplate or a non-answer",
  },
};

/** The style of a topic's words. A mix's first few topics each have a kind of underline. */
export function markOf(/** @type {number} */ topic, /** @type {{topic: number}[]} */ mix) {
  const rank = mix.findIndex((part) => part.topic === topic);
  const underline = rank in UNDERLINES ? `underline ${UNDERLINES[rank]}` : "none";
  return { ...colorOf(topic), "--underline": underline };
}

/**
 * @param {string} text
 * @param {import("./labeller.js").Span} page The part to show.
 * @param {Token[]} tokens
 * @param {object} view
 * @param {import("../../parts/topics.js").Topic[]} view.topics
 * @param {{topic: number}[]} view.mix
 * @param {import("../../parts/tags.js").Tag[] | null} view.tags Those whose passages are marked.
 * @param {(topic: number) => void} view.onPick
 */
export function markedText(text, page, tokens, { topics, mix, tags, onPick }) {
  const introduced = new Set();
  const onPage = tokens.filter((token) => token.end > page.start && token.start < page.end);
  const draw = (piece) => {
    const pieces = [];
    let position = piece.start;
    for (const token of onPage) {
      const [start, end] = [Math.max(token.start, position), Math.min(token.end, piece.end)];
      if (start >= end) continue;
      const word = markedWord(text.slice(start, end), token, topics, mix);
      if (token.label === "slab" && !tags) {
        // An underline stands for its topic once the number has been shown. Others need the number.
        word.classList.toggle("numbered", !introduced.has(token.topic));
        if (mix.slice(0, UNDERLINES.length).some((part) => part.topic === token.topic))
          introduced.add(token.topic);
      }
      pieces.push(text.slice(position, start), word);
      position = end;
    }
    return [pieces, text.slice(position, piece.end)];
  };
  const onclick = (/** @type {MouseEvent} */ { target }) => {
    const topic = target.dataset.topic ?? target.closest(".passage")?.dataset.topics;
    if (topic && getSelection().isCollapsed) onPick(parseInt(topic));
  };
  const content = withPassages(tags ?? [], page, draw);
  return h("div.text", { dir: "auto", onclick }, content);
}

function markedWord(written, { label, topic, slab_probability }, topics, mix) {
  if (slab_probability === null) {
    const kind = UNMARKED[label];
    return h(`span.${label}`, { title: kind && `${kind.name}: ${kind.meaning}` }, written);
  }
  const chance = `${percent(slab_probability)} likely to carry ${topic === null ? "a" : "this"} topic`;
  if (label === "spike")
    return h(topic === null ? "span.spike" : "span.spike.under", { title: chance }, written);
  const title = `${topic} ${topics[topic].name}: ${chance}`;
  return h("mark.slab.colored", { style: markOf(topic, mix), "data-topic": topic, title }, written);
}

/** A phrase or an ignored passage is one token of several words. */
export function countWords(/** @type {Token[]} */ tokens) {
  return tokens.reduce((sum, token) => sum + token.text.trim().split(/\s+/).length, 0);
}

/**
 * @param {string} modelId
 * @param {Token[]} tokens
 * @param {import("../../parts/topics.js").Topic | undefined} picked
 * @param {{topic: number}[]} mix
 * @param {boolean} isByPassage
 */
export function legend(modelId, tokens, picked, mix, isByPassage) {
  const whose = isByPassage
    ? "of its underlined passage, which ends in that topic's number"
    : "that has the same underline or number in the mix";
  const slab =
    mix.length > 0 && h("mark.slab.colored", { style: markOf(mix[0].topic, mix) }, "Slab");
  const meanings = {
    slab: picked
      ? [slab, ["carrying ", topicLink(modelId, picked)]]
      : [slab, `carrying the topic ${whose}`],
    spike: picked
      ? [h("span.spike.under", "Spike"), "known, but not carrying this topic"]
      : [h("span.spike", "Spike"), "background, or a word of this text alone"],
  };
  for (const [label, { name, meaning }] of Object.entries(UNMARKED)) {
    meanings[label] = [h(`span.${label}`, name), meaning];
  }
  const byLabel = Map.groupBy(tokens, (token) => token.label);
  const entry = ([label, [sample, meaning]]) =>
    byLabel.has(label) &&
    h("li", h("b", number(countWords(byLabel.get(label)))), h("span", sample, ": ", meaning));
  return Object.entries(meanings).map(entry);
}
