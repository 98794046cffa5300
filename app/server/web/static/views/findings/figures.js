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
export function estimate(value, interval, write, firm) {
  const figure = h(firm ? "strong" : "span.muted", write(value));
  return h("div.estimate", figure, interval && h("small", range(interval, write)));
}

/** A sentence for each clear result that is shown. `all` has those of hidden topics too. */
export function headlines(shown, say, all, /** @type {string} */ verb) {
  if (shown.length) return shortList("ul.headlines", shown, say, FIRST_SENTENCES);
  const subject = all.some((item) => item.clear) ? "Only what is hidden" : "No topic";
  return h("p.headline", `${subject} ${verb} by more than chance would explain.`);
}
