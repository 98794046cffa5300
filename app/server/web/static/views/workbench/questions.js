/** What the review asks about a row: which topic it is, or with several tags, whether one is right. */

import { h } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { toneMark, ALL_TONES, hasTones, TONES } from "../../parts/tones.js";
import { colorOf, topicLabel, topicsOf } from "../../parts/topics.js";
import { giving } from "./editing.js";
import { keyCap } from "./keys.js";

/** @typedef {import("../../parts/tags.js").Tag} Tag */
/** @typedef {import("../../parts/topics.js").Topic} Topic */
/** @typedef {{tags: Tag[], topics: {topic: number, probability: number}[]}} Row */
/** @typedef {{changes: import("./editing.js").RowChange[], stays: boolean}} Answer */

/**
 * @typedef {object} Question
 * @property {Tag[]} [focus] The tags whose passages it is about.
 * @property {Record<string, Answer>} answers By their keys.
 * @property {(topic: number) => Answer} naming The answer that names any topic.
 * @property {(quoted: HTMLElement, answer: (key: string) => void) => import("../../core/dom.js").Child} draw
 */

const someWords = (/** @type {Topic} */ { words }) =>
  h(
    "small",
    { dir: "auto" },
    words
      .slice(0, 5)
      .map(({ word }) => word)
      .join(", "),
  );

/** @type {(topics: Topic[], row: Row) => Question} */
export function whichTopic(topics, row) {
  const own = topicsOf(row);
  const taking = (/** @type {number[]} */ chosen) => ({
    changes: giving(chosen),
    stays: String(chosen) === String(own),
  });
  const answers = Object.fromEntries(row.topics.map(({ topic }, n) => [n + 1, taking([topic])]));
  if (own.length) answers.Enter = taking(own);
  /** @type {Question["draw"]} */
  const draw = (quoted, answer) => {
    const options = row.topics.map(({ topic, probability }, n) => {
      const onclick = () => answer(String(n + 1));
      return h(
        "button.colored",
        { type: "button", style: colorOf(topic), "aria-keyshortcuts": n + 1, onclick },
        keyCap(n + 1),
        // Without its number, which would be taken for the key.
        h("span", h("bdi.topic-name", topics[topic].name), " ", someWords(topics[topic])),
        " ",
        h("span.muted", answers[n + 1].stays && "Confirm · ", percent(probability)),
      );
    });
    return [quoted, h("div.options", options)];
  };
  return { answers, naming: (topic) => taking([topic]), draw };
}

/**
 * About the least likely of some tags. A row without any is asked about its nearest topic.
 * @type {(topics: Topic[], row: Row, tags: Tag[]) => Question}
 */
export function isItAbout(topics, row, tags) {
  const tag = tags.findLast(({ confirmed }) => !confirmed) ?? tags.at(-1);
  const { topic } = tag ?? row.topics[0];
  const yes = { changes: [{ op: "tag", topic }], stays: Boolean(tag) };
  const no = { changes: [{ op: "untag", topic }], stays: !tag };
  /** @type {Question["answers"]} */
  const answers = { Enter: yes, y: yes, n: no, x: no };
  const tones = hasTones(topics) ? ALL_TONES : [];
  for (const sentiment of tones) {
    const changes = [{ op: "set_sentiment", topic, sentiment }];
    answers[TONES[sentiment].key] = { changes, stays: sentiment === tag?.sentiment };
  }
  answers["="] = answers["+"];
  const naming = (/** @type {number} */ other) =>
    other === topic ? yes : { changes: [...no.changes, { op: "tag", topic: other }], stays: false };

  /** @type {Question["draw"]} */
  const draw = (quoted, answer) => {
    /** @type {(key: string, label: import("../../core/dom.js").Child) => HTMLElement} */
    const button = (key, label) => {
      const attributes = { type: "button", "aria-keyshortcuts": key, onclick: () => answer(key) };
      return h("button", attributes, keyCap(key.toUpperCase()), label);
    };
    const belief = tag ? `${percent(tag.probability)} likely` : "the nearest topic";
    const toned = tones.map((tone) => button(TONES[tone].key, TONES[tone].name));
    return [
      h(
        "div.asked",
        h("p", topicLabel(topics[topic]), " ", toneMark(tag?.sentiment ?? null)),
        h("p.facts", h("span", belief), h("span", someWords(topics[topic]))),
      ),
      quoted,
      h("div.row.verdicts", button("y", "Yes"), button("n", "No")),
      toned.length > 0 && h("div.row.small", h("span.muted", "Yes, and it is"), toned),
    ];
  };
  return { focus: tag && [tag], answers, naming, draw };
}
