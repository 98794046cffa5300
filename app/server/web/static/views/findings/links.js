/** From each of a finding's figures to the rows that were counted. */

import { h } from "../../core/dom.js";
import { NO_THEME, rowsAddress } from "../../parts/row_filter.js";

/** @typedef {import("./frame.js").ModelVisit} ModelVisit */
/** @typedef {import("../../core/dom.js").Child} Child */
/** @typedef {{topic: number | null, theme?: string | null}} Item */

const DAY_MS = 86_400_000;

/** A topic's number, or a theme's name. */
export const keyOf = (/** @type {Item} */ { topic, theme }) => topic ?? theme;

/** Without an item, all rows. @type {(visit: ModelVisit, item: Item | null, filter: object, ...content: Child[]) => HTMLElement} */
export function rowsLink({ model, batch }, item, filter, ...content) {
  const own =
    item && (item.topic === null ? { theme: item.theme ?? NO_THEME } : { topic: item.topic });
  const href = rowsAddress(model.id, { ...own, ...filter, batch: batch?.id });
  return h("a.rows-link", { href, title: "Read these rows" }, content);
}

/** The filters of the rows before a day, and of those from it on. */
export function sidesOf(/** @type {string} */ start) {
  const before = new Date(Date.parse(start) - DAY_MS).toISOString().slice(0, 10);
  return [{ to: before }, { from: start }];
}
