/** How the findings write their figures. */

import { h } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { shortList } from "../../parts/layout.js";

const SMALLEST_SHOWN = 0.001;
const FIRST_SENTENCES = 5;

/** @type {(value: number | null, digits: number) => string} */
export function signed(value, digits) {
  if (value === null) return number(null);
  const size = number(Math.abs(value), digits);
  return /[1-9]/.test(size) ? (value < 0 ? "−" : "+") + size : size;
}

/** A difference between two shares, in percentage points. */
export const points = (/** @type {number | null} */ share) => signed(share && 100 * share, 1);

/** As in "p = 0.012" and "q < 0.001". */
export function chance(/** @type {string} */ letter, /** @type {number} */ value) {
  return value < SMALLEST_SHOWN
    ? `${letter} < ${SMALLEST_SHOWN}`
    : `${letter} = ${number(value, 3)}`;
}

/** @type {(interval: number[], write: (value: number) => string) => string} */
export const range = (interval, write) => interval.map((end) => write(end)).join(" to ");

/** A figure with its interval below it. Only one that is beyond chance is bold. */
export function estimate(value, interval, write, firm, tone) {
  const figure = h(firm ? "strong.verdict" : "span.muted", { "data-tone": tone }, write(value));
  return h("div.estimate", figure, interval && h("small", range(interval, write)));
}

/** A sentence for each clear result that is shown. `all` has those of hidden topics too. */
export function headlines(shown, say, all, /** @type {string} */ verb) {
  if (shown.length) return shortList("ul.headlines", shown, say, FIRST_SENTENCES);
  if (all.some((item) => item.clear && item.obvious))
    return h("p.headline", "Topics differ only where a group's name would lead one to expect it.");
  const subject = all.some((item) => item.clear) ? "Only what is hidden" : "No topic";
  return h("p.headline", `${subject} ${verb} by more than chance would explain.`);
}

/** As in "3 March 2024". */
export function day(/** @type {string} */ date) {
  return new Date(date).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
}

const digitsFor = (scale) =>
  Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(scale) || 1)), 0), 8);

/** With the decimals that show three digits of `scale`, as in the report. */
export const inScale = (value, /** @type {number} */ scale) => number(value, digitsFor(scale));

/** What the rows of a complaint, or of praise, do to the overall mean. */
export const pull = (/** @type {any} */ item) => -(item?.impact?.change_without ?? 0);

/** With a digit more where it would show as nothing. */
export function pullText(/** @type {any} */ item, /** @type {{mean: number}} */ { mean }) {
  return signed(pull(item), digitsFor(Math.min(Math.abs(mean), 100 * Math.abs(pull(item)))));
}

/**
 * The `data-tone` of a change: good or bad where `better` is known, and grey for none.
 * @type {(change: number | false, better: "higher" | "lower" | null | undefined) => string}
 */
export function verdict(change, better) {
  if (!change) return "neutral";
  if (!better) return "marked";
  return change > 0 === (better === "higher") ? "positive" : "negative";
}

/** Fewer complaints are good, and so is more praise. */
export const betterFor = (/** @type {string} */ tone) =>
  ({ negative: "lower", positive: "higher" })[tone];
