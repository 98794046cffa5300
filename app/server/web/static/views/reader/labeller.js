/** Cuts a long text into pages, turns them, and fetches the labels of their words. */

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { number, path } from "../../core/format.js";

/** @typedef {{start: number, end: number}} Span In UTF-16 units, as JavaScript counts. */

/**
 * @typedef {object} Token
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {string} label
 * @property {number | null} topic
 * @property {number | null} slab_probability
 */

const PAGE_LENGTH = 6000;
// A word's label depends on the rest of its text, so a text is sent whole if it can be. Past
// this many pages, the reply would run to tens of megabytes.
const SECTION_PAGES = 50;
const REPLIES_KEPT = 6;

/**
 * @param {string} modelId
 * @param {import("./reading.js").Source} source
 * @param {AbortSignal} signal
 */
export function labeller(modelId, source, signal) {
  const pages = paginate(source.text);
  const isPartial = !source.tokens && pages.length > SECTION_PAGES;
  /** @type {Map<string, Token[]>} */
  const kept = new Map();

  /**
   * The labelled words of the section that holds a page, with offsets into the whole text.
   * @type {(page: number, topic: number | null) => Promise<Token[]>}
   */
  async function tokens(page, topic) {
    const first = page - (page % SECTION_PAGES);
    const section = isPartial ? pages.slice(first, first + SECTION_PAGES) : pages;
    const [start, end] = [section[0].start, section.at(-1).end];
    const key = `${start} ${topic}`;
    if (kept.has(key)) return kept.get(key);
    const content = source.tokens ? { tokens: source.tokens } : source.text.slice(start, end);
    const body = { documents: [content], topic, offset_unit: "utf16" };
    const [result] = (await post(path`models/${modelId}/labels`, body, { signal })).results;
    const moved = result.tokens.map((token) => ({
      ...token,
      start: token.start + start,
      end: token.end + start,
    }));
    kept.set(key, moved);
    if (kept.size > REPLIES_KEPT) kept.delete(kept.keys().next().value);
    return moved;
  }
  return { pages, isPartial, tokens };
}

/** @returns {Span[]} Pages that end at a line, a sentence or a word, where there is one. */
export function paginate(/** @type {string} */ text) {
  const pages = [];
  let start = 0;
  while (text.length - start > 1.3 * PAGE_LENGTH) {
    const from = start + 0.7 * PAGE_LENGTH;
    const stretch = text.slice(from, start + PAGE_LENGTH);
    const mark = ["\n", ". ", "。", " "].find((candidate) => stretch.includes(candidate));
    let end = from + (mark ? stretch.lastIndexOf(mark) + mark.length : stretch.length);
    if (text.codePointAt(end - 1) > 0xffff) end += 1;
    pages.push({ start, end });
    start = end;
  }
  return [...pages, { start, end: text.length }];
}

/**
 * @param {number} nPages
 * @param {number} current From 0.
 * @param {(page: number) => void} onTurn Given a page from 0.
 */
export function pager(nPages, current, onTurn) {
  const turn = (/** @type {number} */ wanted) => {
    const page = Math.min(Math.max(Math.round(wanted) || 0, 0), nPages - 1);
    input.value = page + 1;
    previous.ariaDisabled = String(page === 0);
    next.ariaDisabled = String(page === nPages - 1);
    if (page !== current) onTurn((current = page));
  };
  const button = (label, step) =>
    h("button", { type: "button", onclick: () => turn(current + step) }, label);
  const [previous, next] = [button("Previous", -1), button("Next", 1)];
  const onchange = () => turn(input.valueAsNumber - 1);
  const input = h("input", { type: "number", min: 1, max: nPages, "aria-label": "Page", onchange });
  turn(current);
  return h(
    "nav.pager",
    { "aria-label": "Pages of the text" },
    previous,
    h("span", input, ` of ${number(nPages)}`),
    next,
  );
}
