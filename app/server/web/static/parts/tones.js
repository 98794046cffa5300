/** How a tag's tone looks wherever it appears: always a sign or a word as well as its colour. */

import { h } from "../core/dom.js";
import { number, percent } from "../core/format.js";
import { select } from "./fields.js";

/** @typedef {"positive" | "negative" | "neutral" | "mixed"} Tone */
/** @typedef {Record<Tone, number>} ToneCounts */
/** @typedef {{sentiments?: ToneCounts | null}} Counted */

/** In the order of a bar's parts. `key` sets the tone. */
export const TONES = {
  negative: { name: "Negative", sign: "−", key: "-" },
  mixed: { name: "Mixed", sign: "±", key: "*" },
  neutral: { name: "Neutral", sign: "○", key: "0" },
  positive: { name: "Positive", sign: "+", key: "+" },
};
export const ALL_TONES = /** @type {Tone[]} */ (Object.keys(TONES));

/** A model without an encoder reads none. */
export const hasTones = (/** @type {Counted[]} */ topics) => topics.some((t) => t.sentiments);

/** Many keyboards have + over =, so that counts too. */
export function toneOfKey(/** @type {string} */ key) {
  return ALL_TONES.find((tone) => TONES[tone].key === key.replace("=", "+"));
}

/** The tone that an address asks for, or "". */
export function toneOf(/** @type {URLSearchParams} */ query) {
  return ALL_TONES.find((tone) => tone === query.get("sentiment")) ?? "";
}

/** @type {(tone: Tone | null, label?: string | null) => HTMLElement | null} */
export function toneMark(tone, label = tone) {
  return tone && h("span.tone", { "data-tone": tone, "data-sign": TONES[tone].sign }, label);
}

/** @type {(chosen: string, onChange: (tone: string) => void) => HTMLSelectElement} */
export function toneMenu(chosen, onChange) {
  /** @type {[string, string][]} */
  const tones = ALL_TONES.map((tone) => [tone, TONES[tone].name]);
  const menu = select([["", "Any tone"], ...tones], chosen, onChange);
  return Object.assign(menu, { ariaLabel: "Tone" });
}

/** A bar whose parts are written beside it. @type {(counts: ToneCounts, length?: number) => HTMLElement} */
export function toneBar(counts, length = 1) {
  const part = (/** @type {Tone} */ tone) =>
    counts[tone] > 0 && h("span", { "data-tone": tone, style: { "flex-grow": counts[tone] } });
  const attributes = { "aria-hidden": true, style: { "--fraction": length } };
  return h("span.tone-bar", attributes, ALL_TONES.map(part));
}

/**
 * A topic's rows by the tone of its tag.
 * @param {Counted} topic
 * @param {(tone: Tone) => string} addressOf Where those rows are listed.
 */
export function toneCounts({ sentiments }, addressOf) {
  if (!sentiments) return null;
  const entry = (/** @type {Tone} */ tone) => {
    const mark = toneMark(tone, `${number(sentiments[tone])} ${tone}`);
    return sentiments[tone] > 0 && [h("a", { href: addressOf(tone) }, mark), " "];
  };
  return h("div.tones", ALL_TONES.map(entry));
}

/** The same in little room, as shares of the topic's rows. */
export function toneShares(/** @type {Counted} */ { sentiments }) {
  const total = Object.values(sentiments ?? {}).reduce((sum, n) => sum + n, 0);
  if (!sentiments || !total) return null;
  const share = (/** @type {Tone} */ tone) =>
    toneMark(tone, `${percent(sentiments[tone] / total)} ${tone}`);
  const title = "The tones of all its tags, whatever is chosen here";
  return h("div.tones.brief", { title }, share("negative"), " ", share("positive"));
}
