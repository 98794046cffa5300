/** Under one topic, a bar for each word: the probability that it is slab. */

import { h } from "../../core/dom.js";
import { number, percent } from "../../core/format.js";
import { card, shortList } from "../../parts/layout.js";
import { bar, colorOf } from "../../parts/topics.js";

const FIRST_WORDS = 10;

/**
 * @param {import("./labeller.js").Token[]} tokens
 * @param {import("../../parts/topics.js").Topic} topic
 * @param {boolean} isPartial Whether the tokens are of a section only.
 */
export function wordProbabilities(tokens, topic, isPartial) {
  const column = (label, title) => {
    const words = distinctWords(tokens.filter((token) => token.label === label));
    const list = words.length
      ? shortList("ul.chances", words, row, FIRST_WORDS)
      : h("p.muted", "None.");
    const heading = h("h3", title, " ", h("span.muted", number(words.length)));
    return h(
      "div.stack.colored",
      { style: colorOf(topic.topic), "data-label": label },
      heading,
      list,
    );
  };
  const lead = `The probability that each word of this ${isPartial ? "section" : "text"} carries the topic. From 50%, it is slab.`;
  return card("Word by word", lead, column("slab", "Slab words"), column("spike", "Spike words"));
}

function distinctWords(tokens) {
  const groups = Map.groupBy(tokens, (token) => token.text.toLowerCase());
  return [...groups.values()]
    .map(([first, ...more]) => ({
      word: first.text,
      chance: first.slab_probability,
      uses: 1 + more.length,
    }))
    .sort((a, b) => b.uses - a.uses || b.chance - a.chance);
}

function row({ word, chance, uses }) {
  const label = h("span", h("bdi", word), uses > 1 && h("small", ` ×${number(uses)}`));
  return h("li", label, " ", h("span.size", bar(chance), percent(chance)));
}
