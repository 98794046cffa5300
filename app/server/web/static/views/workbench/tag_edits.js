/** Adding a tag, removing one and correcting its tone, by a key or in a dialog. */

import { h, toast } from "../../core/dom.js";
import { count, shorten } from "../../core/format.js";
import { ask } from "../../parts/dialog.js";
import { choice } from "../../parts/fields.js";
import { tagLabel, tagReason } from "../../parts/tags.js";
import { ALL_TONES, hasTones, toneOfKey, TONES } from "../../parts/tones.js";
import { queueEdit } from "./edit_queue.js";
import { keyCap } from "./keys.js";
import { topicFinder } from "./topic_finder.js";

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */
/** @typedef {import("../../parts/tags.js").Tag} Tag */
/** @typedef {{id: string, text: string, tags: Tag[]}} Row */

/**
 * @typedef {object} Target What an edit is about.
 * @property {string[]} ids
 * @property {number} [topic]
 * @property {() => void} [onMade] Called before the page is drawn again.
 * @property {() => void} [onShown] Called after.
 */

const REMOVING_KEYS = ["x", "X", "Delete"];
const [REMOVE, PASSAGES_QUOTED] = ["Remove the tag", 4];

/** @type {(visit: ModelVisit, target: Target, change: object) => void} */
function edit(visit, { ids, topic, onMade, onShown }, change) {
  queueEdit({ visit, edit: { topic, document_ids: ids, ...change }, onMade, onShown });
}

/** T adds a tag. The other keys are about the target's topic. @type {(visit: ModelVisit, event: KeyboardEvent, target: Target) => void} */
export function editByKey(visit, event, target) {
  const { key, ctrlKey, metaKey, altKey, repeat } = event;
  const sentiment = hasTones(visit.topics) && toneOfKey(key);
  const isAdding = key === "t" || key === "T";
  if (ctrlKey || metaKey || altKey || repeat) return;
  if (!isAdding && !sentiment && !REMOVING_KEYS.includes(key)) return;
  event.preventDefault();
  if (isAdding) askToAddTag(visit, target);
  else if (target.topic === undefined)
    toast("Choose a topic first, or go to one of the row's tags.");
  else edit(visit, target, sentiment ? { op: "set_sentiment", sentiment } : { op: "untag" });
}

/** @type {(visit: ModelVisit, target: Target) => Promise<void>} */
export async function askToAddTag(visit, target) {
  const title = `Add a tag to ${target.ids.length > 1 ? count(target.ids.length, "row") : "this row"}`;
  const pick = (/** @type {number} */ topic) => finder.closest("dialog")?.close(String(topic));
  const finder = topicFinder(visit.topics, "The topic", pick).element;
  const picked = await ask(title, "", finder);
  if (picked) edit(visit, { ...target, topic: Number(picked) }, { op: "tag" });
}

/** @type {(visit: ModelVisit, row: Row, tag: Tag, target: Target) => Promise<void>} */
export async function askAboutTag(visit, { text }, tag, target) {
  const quotes = tag.spans
    .filter(({ start }) => start < text.length)
    .slice(0, PASSAGES_QUOTED)
    .map(({ start, end }) => h("li", { dir: "auto" }, shorten(text.slice(start, end), 300)));
  const radios = ALL_TONES.map((value) =>
    h("input", { type: "radio", name: "tone", value, checked: value === tag.sentiment }),
  );
  for (const radio of radios) radio.autofocus = radio.checked;
  const choices = ALL_TONES.map((tone, n) => choice(radios[n], TONES[tone].name));
  const content = [
    h("ul.quotes", quotes),
    h("p.muted", { dir: "auto" }, tagReason(tag)),
    hasTones(visit.topics) && h("fieldset", h("legend", "Tone"), h("div.row", choices)),
  ];
  const answer = await ask(tag.name, "Keep it", content, { other: REMOVE });
  const sentiment = radios.find((radio) => radio.checked)?.value ?? null;
  const kept = sentiment === tag.sentiment ? { op: "tag" } : { op: "set_sentiment", sentiment };
  if (answer) edit(visit, target, answer === REMOVE ? { op: "untag" } : kept);
}

/**
 * A row's tags. With `targetOf`, each is a button that corrects it.
 * @param {ModelVisit} visit
 * @param {Row} row
 * @param {((topic?: number) => Target) | null} targetOf
 * @param {Tag[]} chosen Those that the page is about.
 */
export function tagChips(visit, row, targetOf, chosen = []) {
  const chip = (/** @type {Tag} */ tag) => {
    const kind = chosen.includes(tag) ? "tag-chip.chosen" : "tag-chip";
    const shared = { "data-tag": tag.topic, title: tagReason(tag) };
    if (!targetOf) return [h(`span.${kind}`, shared, tagLabel(tag)), " "];
    const onclick = () => askAboutTag(visit, row, tag, targetOf(tag.topic));
    const attributes = { ...shared, type: "button", tabindex: -1, onclick };
    return [h(`button.${kind}`, attributes, tagLabel(tag)), " "];
  };
  return row.tags.map(chip);
}

/** One line on the keys that `editByKey` takes. */
export function keyHints(/** @type {ModelVisit} */ { topics }) {
  const tones = ALL_TONES.map((tone) => h("span", keyCap(TONES[tone].key), tone));
  return [
    h("span", keyCap("T"), "add a tag"),
    h("span", keyCap("X"), "remove"),
    hasTones(topics) && tones,
    h("span", h("span.state", { "data-state": "unsure" }), " unsure"),
  ];
}
