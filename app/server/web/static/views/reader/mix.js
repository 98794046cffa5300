/** A text's mix of topics, where one is picked, and each word's chance of carrying that one. */

import { fill, h } from "../../core/dom.js";
import { number, percent } from "../../core/format.js";
import { field, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { badge, bar, colorOf, topicOptions } from "../../parts/topics.js";
import { markOf } from "./marked_text.js";

/** @typedef {{topic: number, name: string, probability: number}} Part */

const MAIN_TOPICS = 8;
const SMALLEST_MAIN = 0.02;
const FIRST_WORDS = 10;

/**
 * The text's main topics, and any other that one of its words is marked with.
 * @type {(parts: Part[], tokens: import("./labeller.js").Token[]) => Part[]}
 */
export function mixOf(parts, tokens) {
  const marked = new Set(tokens.map((token) => token.topic));
  const isMain = (part, rank) => !rank || (rank < MAIN_TOPICS && part.probability >= SMALLEST_MAIN);
  return parts.filter((part, rank) => isMain(part, rank) || marked.has(part.topic));
}

/**
 * @param {import("../../parts/topics.js").Topic[]} topics
 * @param {boolean} isDoubtful Whether no topic fits the text well.
 * @param {(topic: number | null) => void} onPick
 */
export function mixCard(topics, isDoubtful, onPick) {
  const list = h("div.mix");
  const button = ({ topic, name, probability }, _, mix) =>
    h(
      "button.colored",
      {
        type: "button",
        value: topic,
        style: markOf(topic, mix),
        onclick: (event) => onPick(event.currentTarget.ariaPressed === "true" ? null : topic),
      },
      badge(topic),
      " ",
      h("bdi.topic-name", name),
      " ",
      h("b", percent(probability)),
      bar(probability),
    );
  const options = [["", "All topics"], ...topicOptions(topics)];
  const menu = select(options, "", (value) => onPick(value === "" ? null : Number(value)));
  const element = card(
    isDoubtful ? "Nearest guess" : "Topic mix",
    "Each topic's share of this text. Pick one to see its words alone.",
    list,
    field("Mark the words of", menu),
  );
  let drawn = "";
  const show = (/** @type {Part[]} */ mix, /** @type {number | null} */ picked) => {
    const wanted = mix.map((part) => part.topic).join();
    if (wanted !== drawn) {
      // Only then, since a redraw takes the keyboard's focus away.
      const rest = 1 - mix.reduce((sum, part) => sum + part.probability, 0);
      const others = rest >= 0.005 && h("p.pair.muted", "Other topics ", h("span", percent(rest)));
      fill(list, mix.map(button), others);
      drawn = wanted;
    }
    menu.value = String(picked ?? "");
    for (const each of list.querySelectorAll("button")) {
      each.ariaPressed = String(each.value === menu.value);
    }
  };
  return { element, show };
}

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
