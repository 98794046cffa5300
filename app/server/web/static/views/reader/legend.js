/** What each mark in the reader means, and how many words have it. */

import { h } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { topicLink } from "../../parts/topics.js";
import { markOf, UNMARKED } from "./marked_text.js";

/** @typedef {import("./labeller.js").Token} Token */

/** A phrase or an ignored passage is one token of several words. */
export function countWords(/** @type {Token[]} */ tokens) {
  return tokens.reduce((sum, token) => sum + token.text.trim().split(/\s+/).length, 0);
}

/**
 * @param {string} modelId
 * @param {Token[]} tokens
 * @param {import("../../parts/topics.js").Topic | undefined} picked
 * @param {{topic: number}[]} mix
 */
export function legend(modelId, tokens, picked, mix) {
  const slab =
    mix.length > 0 && h("mark.slab.colored", { style: markOf(mix[0].topic, mix) }, "Slab");
  const meanings = {
    slab: picked
      ? [slab, ["carrying ", topicLink(modelId, picked)]]
      : [slab, "carrying the topic that has the same underline or number in the mix"],
    spike: picked
      ? [h("span.spike.under", "Spike"), "known, but not carrying this topic"]
      : [h("span.spike", "Spike"), "background, which turns up whatever the topic"],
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
