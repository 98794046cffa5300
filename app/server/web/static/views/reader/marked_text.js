/** A text as it was written, with its slab and spike words marked. */

import { h } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { colorOf, topicLink } from "../../parts/topics.js";

/** @typedef {import("./labeller.js").Token} Token */

const UNDERLINES = ["solid", "double", "dashed"];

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
 * @param {(topic: number) => void} view.onPick
 */
export function markedText(text, page, tokens, { topics, mix, onPick }) {
  const pieces = [];
  let position = page.start;
  const introduced = new Set();
  for (const token of tokens) {
    if (token.end <= page.start || token.start >= page.end) continue;
    if (token.label !== "slab" && token.label !== "spike") continue;
    const [start, end] = [Math.max(token.start, position), Math.min(token.end, page.end)];
    const word = markedWord(text.slice(start, end), token, topics, mix);
    if (token.label === "slab") {
      // An underline stands for its topic once the number has been shown. Others need the number.
      word.classList.toggle("numbered", !introduced.has(token.topic));
      if (mix.slice(0, UNDERLINES.length).some((part) => part.topic === token.topic))
        introduced.add(token.topic);
    }
    pieces.push(text.slice(position, start), word);
    position = end;
  }
  const onclick = (/** @type {MouseEvent} */ { target }) => {
    if (target.dataset.topic && getSelection().isCollapsed) onPick(Number(target.dataset.topic));
  };
  return h("div.text", { dir: "auto", onclick }, pieces, text.slice(position, page.end));
}

/** @type {(modelId: string, picked: any, mix: {topic: number}[]) => import("../../core/dom.js").Child} */
export function legend(modelId, picked, mix) {
  const slab = h("mark.slab.colored", { style: markOf(mix[0].topic, mix) }, "Slab");
  if (!picked) {
    return [
      h("span", slab, " words carry the topic that has their underline or number."),
      h("span", h("span.spike", "Spike"), " words are background."),
    ];
  }
  return [
    h("span", slab, " words carry ", topicLink(modelId, picked)),
    h("span", h("span.spike.under", "Spike"), " words do not."),
  ];
}

function markedWord(written, { label, topic, slab_probability }, topics, mix) {
  const chance = `${percent(slab_probability)} likely to be slab`;
  if (label === "spike")
    return h(topic === null ? "span.spike" : "span.spike.under", { title: chance }, written);
  const title = `${topic} ${topics[topic].name}: ${chance}`;
  return h("mark.slab.colored", { style: markOf(topic, mix), "data-topic": topic, title }, written);
}
