/** A row's text, with its tags' passages and the words in them that carry those topics. */

import { post } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { OFFSETS, passagesOf, telling, withPassages } from "../../parts/tags.js";
import { colorOf, hasSeveral } from "../../parts/topics.js";

/** @typedef {import("../../parts/tags.js").Stretch} Stretch */
/** @typedef {import("../../parts/tags.js").Tag} Tag */
/** @typedef {{text: string, truncated: boolean, tags: Tag[]}} Row */
/** @typedef {Stretch & {topic: number}} Word */
/** @typedef {ReturnType<typeof rowText>} RowText */

/** The most that the service gives of a row, since a tag's passage may come late in it. */
export const WHOLE_TEXT = 10_000;
const CONTEXT = 70;
const MOST_PASSAGES = 3;
const PASSAGES_AT_ONCE = 200;

/**
 * @param {any} model
 * @param {Row} row
 * @param {number} length A longer text shows its opening, or the passages of `focus`.
 * @param {Tag[]} [focus] The tags that are asked about. Only their passages are marked.
 */
export function rowText(model, row, length, focus) {
  const { text, truncated } = row;
  const isCut = hasSeveral(model);
  const tags = (isCut && focus) || row.tags;
  const whole = { start: 0, end: text.length };
  const around =
    isCut && focus ? passagesOf(focus.map(telling), whole).slice(0, MOST_PASSAGES) : [];
  const stretches = isCut && text.length > 1.2 * length ? shown(text, around, length) : [whole];
  const element = h(around.length ? "span.excerpt.focused" : "span.excerpt", { dir: "auto" });

  const mark = (/** @type {Word[]} */ words) => {
    const draw = (/** @type {Stretch} */ piece) => withWords(text, piece, words);
    const drawn = stretches.map((stretch) => [
      stretch.start > 0 && " … ",
      isCut ? withPassages(tags, stretch, draw) : draw(stretch),
    ]);
    const hasMore = truncated || stretches.every(({ end }) => end < text.length);
    fill(element, text ? drawn : "(no text)", hasMore && "…");
  };
  mark([]);
  const passages = stretches.flatMap((stretch) => passagesOf(tags, stretch));
  return { element, text, passages, mark, isPartial: stretches[0] !== whole };
}

/** @type {(text: string, passages: Stretch[], length: number) => Stretch[]} */
function shown(text, passages, length) {
  if (!passages.length) return [{ start: 0, end: boundary(text, length) }];
  /** @type {Stretch[]} */
  const stretches = [];
  for (const passage of passages) {
    const start = boundary(text, passage.start - CONTEXT);
    const end = boundary(text, Math.min(passage.end, passage.start + length) + CONTEXT);
    const last = stretches.at(-1);
    if (last && start <= last.end + CONTEXT) last.end = end;
    else stretches.push({ start: start < CONTEXT ? 0 : start, end });
  }
  return stretches;
}

/** A space soon after a place, or else one that cuts no character in half. */
function boundary(/** @type {string} */ text, /** @type {number} */ place) {
  if (place <= 0 || place >= text.length) return Math.min(Math.max(place, 0), text.length);
  const space = text.slice(place, place + CONTEXT / 2).search(/\s/);
  return place + (space < 0 ? Number((text.codePointAt(place - 1) ?? 0) > 0xffff) : space);
}

/** @type {(text: string, piece: Stretch, words: Word[]) => import("../../core/dom.js").Child} */
function withWords(text, piece, words) {
  let position = piece.start;
  const marks = words
    .filter(({ start, end }) => start >= piece.start && end <= piece.end)
    .map(({ start, end, topic }) => {
      const before = text.slice(position, start);
      position = end;
      return [before, h("mark.slab.colored", { style: colorOf(topic) }, text.slice(start, end))];
    });
  return [marks, text.slice(position, piece.end)];
}

/**
 * Marks the words of the passages that are on the page. They can be read without, so a failure
 * leaves them plain.
 * @type {(model: any, texts: RowText[], signal: AbortSignal) => Promise<void>}
 */
export async function markWords(model, texts, signal) {
  const passages = texts.flatMap((owner) => owner.passages.map((each) => ({ ...each, owner })));
  /** @type {Map<RowText, Word[]>} */
  const words = new Map(texts.map((owner) => [owner, []]));
  for (let first = 0; first < passages.length; first += PASSAGES_AT_ONCE) {
    const some = passages.slice(first, first + PASSAGES_AT_ONCE);
    const documents = some.map(({ owner, start, end }) => owner.text.slice(start, end));
    const route = path`models/${model.id}/labels`;
    const reply = await post(route, { documents, ...OFFSETS }, { signal }).catch(() => null);
    if (!reply) return;
    some.forEach(({ owner, start: from, earned }, n) => {
      for (const { start, end, label, topic } of reply.results[n].tokens) {
        if (label !== "slab" || !earned.some((tag) => tag.topic === topic)) continue;
        words.get(owner)?.push({ start: from + start, end: from + end, topic });
      }
    });
    for (const owner of new Set(some.map(({ owner }) => owner))) owner.mark(words.get(owner) ?? []);
  }
}
