/** How an alert is said, on its own page and in the library. */

import { h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { day } from "../findings/figures.js";

/** @type {Record<string, string>} */
const KINDS = { rise: "Rise", negative: "Turned negative", new_subject: "New subject" };

export const kindOf = (/** @type {any} */ { kind }) => KINDS[kind];

export function groupOf(/** @type {any} */ { column, group }) {
  return group !== null && [" (", h("bdi", column), ": ", h("bdi", group || "blank"), ")"];
}

export function figuresOf(/** @type {any} */ { kind, period, periods, n_documents, expected }) {
  if (kind === "new_subject") {
    return `${count(n_documents, "row")} since ${periodName(periods[0].period)}`;
  }
  const rows = count(n_documents, kind === "negative" ? "negative row" : "row");
  const when = `${isDay(period) ? "on" : "in"} ${periodName(period)}`;
  return `${rows} ${when}, against ${number(expected, expected < 9.5 ? 1 : 0)} expected`;
}

const isDay = (/** @type {string} */ period) => /^\d{4}-\d\d-\d\d$/.test(period);

const periodName = (/** @type {string} */ period) => (isDay(period) ? day(period) : period);
