/** Draws the reply of `/trends`: curves for periods, a table for a column's values. */

import { h } from "../core/dom.js";
import { count, number, percent, shorten } from "../core/format.js";
import { table } from "../parts/layout.js";
import { lineChart } from "./line_chart.js";

const MAX_COLUMNS = 30;

/**
 * @typedef {object} Strand One topic or theme.
 * @property {number} index Its place in each group's `topics`.
 * @property {string} name
 * @property {import("../core/dom.js").Child} label
 * @property {Record<string, number>} color
 */

/** @typedef {"document_share" | "count"} Measure */

const MEASURES = {
  document_share: "Share of documents",
  count: "Number of documents",
};

/** @type {(groups: any[], strand: Strand, measure: Measure, height?: number) => HTMLElement} */
export function trendChart(groups, strand, measure, height) {
  const values = groups.map((group) => group.topics[strand.index][measure]);
  const describe = (index) => {
    const { group, n_documents, topics } = groups[index];
    return `${group}: ${number(topics[strand.index].count)} of ${count(n_documents, "document")}`;
  };
  const whole = (value) => (Number.isInteger(value) ? number(value) : "");
  return lineChart({
    title: `${strand.name} over time`,
    labels: groups.map((group) => group.group),
    describe,
    series: [{ label: null, values, color: strand.color }],
    format: measure === "count" ? whole : (share) => percent(share).replace(".0%", "%"),
    marked: values.indexOf(Math.max(...values)),
    fromZero: true,
    height,
  });
}

/** @type {(groups: any[], strands: Strand[], measure: Measure) => import("../core/dom.js").Child} */
export function shareTable(groups, strands, measure) {
  const largest = groups.toSorted((a, b) => b.n_documents - a.n_documents).slice(0, MAX_COLUMNS);
  const shown = groups.filter((group) => largest.includes(group));
  const head = (group) => [
    h("bdi", shorten(group.group ?? "(blank)", 24)),
    h("small", count(group.n_documents, "document")),
  ];
  const cell = (group, strand) => {
    const { document_share: share, count: n } = group.topics[strand.index];
    const style = { ...strand.color, "--strength": Math.min(1, 1.6 * Math.sqrt(share)) ** 2 };
    const [first, second] =
      measure === "count" ? [number(n), percent(share)] : [percent(share), number(n)];
    return h("div.heat.colored", { style }, first, " ", h("span.muted", `(${second})`));
  };
  const rows = strands.map((strand) => [
    h("div.strand", strand.label),
    ...shown.map((group) => cell(group, strand)),
  ]);
  return [
    table(MEASURES[measure], [MEASURES[measure], ...shown.map(head)], rows),
    shown.length < groups.length &&
      h("small", `These are the ${MAX_COLUMNS} commonest of ${number(groups.length)} values.`),
  ];
}
