/** A row's tags: each as a label, and its passages marked in the text. */

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { toneMark, TONES } from "./tones.js";
import { colorOf, topicLabel } from "./topics.js";

/** @typedef {import("../core/dom.js").Child} Child */
/** @typedef {import("./tones.js").Tone} Tone */
/** @typedef {{start: number, end: number}} Stretch In UTF-16 units, as JavaScript counts. */

/**
 * @typedef {object} Tag
 * @property {number} topic
 * @property {string} name
 * @property {number} probability
 * @property {boolean} unsure
 * @property {boolean} confirmed
 * @property {Tone | null} sentiment
 * @property {(Stretch & {sentiment: Tone | null})[]} spans
 * @property {string[]} evidence
 */

/** @typedef {Stretch & {earned: {topic: number, name: string, sentiment: Tone | null}[]}} Passage */

/** Asks the service for offsets that JavaScript's strings can use. */
export const OFFSETS = { offset_unit: "utf16" };

/** The tag with only the spans that have its tone, if any has. @type {(tag: Tag) => Tag} */
export function telling(tag) {
  const spans = tag.spans.filter(({ sentiment }) => sentiment === tag.sentiment);
  return spans.length ? { ...tag, spans } : tag;
}

/** In order, and clipped to a stretch. @type {(tags: Tag[], within: Stretch) => Passage[]} */
export function passagesOf(tags, within) {
  const spans = tags.flatMap(({ topic, name, spans }) =>
    spans.map((span) => ({ ...span, topic, name })),
  );
  return [...Map.groupBy(spans, (span) => span.start).values()]
    .map((earned) => ({
      start: Math.max(earned[0].start, within.start),
      end: Math.min(earned[0].end, within.end),
      earned,
    }))
    .filter(({ start, end }) => start < end)
    .sort((a, b) => a.start - b.start);
}

/**
 * A stretch of text, in which each passage ends in the numbers and tones of its tags.
 * @param {Tag[]} tags
 * @param {Stretch} within
 * @param {(piece: Stretch) => Child} draw
 * @returns {Child}
 */
export function withPassages(tags, within, draw) {
  let position = within.start;
  const pieces = passagesOf(tags, within).map(({ start, end, earned }) => {
    const before = draw({ start: position, end: start });
    const attributes = {
      style: colorOf(earned[0].topic),
      title: earned
        .map(({ name, sentiment }) => [name, sentiment ?? []].flat().join(", "))
        .join("\n"),
      "data-topics": earned.map(({ topic }) => topic).join(" "),
    };
    const text = draw({ start: Math.max(start, position), end });
    position = Math.max(end, position);
    return [before, h("span.passage.colored", attributes, text), earned.map(endMark)];
  });
  return [pieces, draw({ start: position, end: within.end })];
}

/** The style sheet writes it, so that a copy of the text is the user's own. */
function endMark(/** @type {Passage["earned"][0]} */ { topic, sentiment }) {
  const label = `${topic}${sentiment ? ` ${TONES[sentiment].sign}` : ""}`;
  return h("span.end-mark.colored", { style: colorOf(topic), "data-label": label });
}

/** Its topic and tone, and whether it is unsure or a person's. @type {(tag: Tag) => Child} */
export function tagLabel(tag) {
  const state = tag.confirmed ? "confirmed" : tag.unsure && "unsure";
  return [
    topicLabel(tag),
    tag.sentiment && [" ", toneMark(tag.sentiment)],
    state && [" ", h("span.state", { "data-state": state }, h("span.unseen", state))],
  ];
}

/** How sure it is, and why. */
export function tagReason(/** @type {Tag} */ { confirmed, probability, evidence }) {
  const sureness = confirmed ? "Confirmed" : `${percent(probability)} likely`;
  return evidence.length ? `${sureness}, for ${evidence.join(", ")}` : sureness;
}

/**
 * Lights up a tag's passages while the pointer or the focus is on what stands for it.
 * @param {HTMLElement} holder Of the text, and of the elements with `data-tag`.
 */
export function lightPassages(holder) {
  const light = (/** @type {Event} */ { type, target }) => {
    const source = /** @type {Element} */ (target).closest("[data-tag]");
    const topic = type.endsWith("out") ? null : source?.getAttribute("data-tag");
    for (const passage of holder.querySelectorAll(".passage")) {
      passage.classList.toggle(
        "lit",
        Boolean(topic) && passage.matches(`[data-topics~="${topic}"]`),
      );
    }
  };
  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) {
    holder.addEventListener(type, light);
  }
}
