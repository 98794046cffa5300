/** From a finding to its topic, and from each of its figures to the rows that were counted. */

import { h } from "../../core/dom.js";
import { rowsAddress } from "../../parts/row_filter.js";
import { topicLink } from "../../parts/topics.js";

/** @typedef {import("./frame.js").ModelVisit} ModelVisit */
/** @typedef {import("../../core/dom.js").Child} Child */
/** @typedef {{topic: number | null, name: string | null, theme?: string | null}} Item */

const DAY_MS = 86_400_000;

/** A topic's number, or a theme's name. */
export const keyOf = (/** @type {Item} */ { topic, theme }) => topic ?? theme;

/** A theme is hidden if all of its topics are. @type {(visit: ModelVisit, item: Item) => boolean} */
export function isShown({ topics }, { topic, theme }) {
  if (topic !== null) return !topics[topic].hidden;
  return topics.some((each) => each.theme === theme && !each.hidden);
}

/** @type {(visit: ModelVisit, item: Item) => HTMLElement} */
export function itemName({ model }, item) {
  if (item.topic !== null) return topicLink(model.id, item);
  return h("bdi.topic-name", item.name ?? "No theme");
}

/** Without an item, all rows. @type {(visit: ModelVisit, item: Item | null, filter: object, ...content: Child[]) => HTMLElement} */
export function rowsLink({ model, batch }, item, filter, ...content) {
  const own = item && (item.topic === null ? { theme: item.theme } : { topic: item.topic });
  if (own?.theme === null) return h("span", content);
  const href = rowsAddress(model.id, { ...own, ...filter, batch: batch?.id });
  return h("a.rows-link", { href, title: "Read these rows" }, content);
}

/** The filters of the rows before a day, and of those from it on. */
export function sidesOf(/** @type {string} */ start) {
  const before = new Date(Date.parse(start) - DAY_MS).toISOString().slice(0, 10);
  return [{ to: before }, { from: start }];
}
