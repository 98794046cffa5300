/** Lines over shared positions, told apart by dashes and a legend as well as by colour. */

import { fill, h, svg } from "../core/dom.js";
import { responsive } from "./responsive.js";

/**
 * @typedef {object} Series
 * @property {import("../core/dom.js").Child} label
 * @property {(number | null)[]} values A null leaves a gap.
 * @property {Record<string, number>} color
 */

/**
 * @typedef {object} Chart
 * @property {string} title For screen readers.
 * @property {string[]} labels One for each position.
 * @property {number[]} [positions] Evenly spaced if left out.
 * @property {Series[]} series
 * @property {(value: number) => string} format
 * @property {(index: number) => string} [describe] Names a position in the readout.
 * @property {boolean} [fromZero]
 * @property {number} [marked] The index of a position to stand out.
 * @property {number} [height]
 */

const MARGIN = { top: 10, right: 18, bottom: 26, left: 48 };
const DASHES = [null, "7 4", "1 5", "10 4 1 4", "3 4", "16 5"];
const MAX_DOTS = 40;
const STEPS = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

/** @param {Chart} chart */
export function lineChart(chart) {
  const readout = h("div.readout", { "aria-live": "polite" });
  const drawing = responsive((width) => draw(chart, width, readout));
  drawing.style.minHeight = `${chart.height ?? 220}px`;
  return h("div", drawing, readout);
}

function draw(chart, width, readout) {
  const { labels, series, height = 220, positions = labels.map((_, index) => index) } = chart;
  const values = series.flatMap((line) => line.values).filter((value) => value !== null);
  const levels = ticks(chart.fromZero ? [0, ...values] : values);
  const xs = positions.map(
    scale(positions[0], positions.at(-1), MARGIN.left + 8, width - MARGIN.right),
  );
  const y = scale(levels[0], levels.at(-1), height - MARGIN.bottom, MARGIN.top);
  const upright = { y1: MARGIN.top, y2: height - MARGIN.bottom };
  const cursor = svg("line.cursor", upright);
  let current = 0;
  const point = (index) => {
    current = Math.min(Math.max(index, 0), xs.length - 1);
    cursor.setAttribute("transform", `translate(${xs[current]})`);
    fill(readout, readings(chart, current));
  };
  const onpointermove = (event) => {
    const x = event.clientX - event.currentTarget.getBoundingClientRect().left;
    point(xs.findLastIndex((at, index) => index === 0 || x > (at + xs[index - 1]) / 2));
  };
  const onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    point(current + STEPS[event.key]);
  };
  point(chart.marked ?? xs.length - 1);
  const label = `${chart.title}. The arrow keys read its values.`;
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label };
  return svg(
    "svg.lines",
    { ...frame, tabindex: 0, onkeydown, onpointermove, onpointerdown: onpointermove },
    chart.marked >= 0 &&
      svg("line.marked", { ...upright, x1: xs[chart.marked], x2: xs[chart.marked] }),
    levels.map((level) => gridLine(chart.format(level), y(level), width)),
    axisLabels(labels, xs, width, height),
    cursor,
    series.map((line, index) => curve(line, index, xs, y)),
  );
}

function readings(chart, index) {
  const reading = (line, rank) => {
    const value = line.values[index];
    const sample = svg("path", { d: "M2,5H26", "stroke-dasharray": DASHES[rank % DASHES.length] });
    const key = svg("svg.key.colored", { viewBox: "0 0 28 10", style: line.color }, sample);
    return h(
      "span",
      key,
      h("span", line.label),
      h("b", value === null ? "–" : chart.format(value)),
    );
  };
  return [h("strong", chart.describe?.(index) ?? chart.labels[index]), chart.series.map(reading)];
}

function curve({ values, color }, rank, xs, y) {
  const isGap = (index) => (values[index] ?? null) === null;
  const steps = values.map((value, index) =>
    isGap(index) ? "" : `${isGap(index - 1) ? "M" : "L"}${xs[index]},${y(value)}`,
  );
  const hasDot = (index) => values.length <= MAX_DOTS || (isGap(index - 1) && isGap(index + 1));
  const dot = (value, index) =>
    !isGap(index) && hasDot(index) && svg("circle", { cx: xs[index], cy: y(value), r: 2.5 });
  const line = svg("path", { d: steps.join(""), "stroke-dasharray": DASHES[rank % DASHES.length] });
  return svg("g.curve.colored", { style: color }, line, values.map(dot));
}

function gridLine(label, y, width) {
  return [
    svg("line.grid", { x1: MARGIN.left, x2: width, y1: y, y2: y }),
    svg("text.level", { x: MARGIN.left - 6, y }, label),
  ];
}

/** As many labels as have room. */
function axisLabels(labels, xs, width, height) {
  const half = 3.6 * Math.max(...labels.map((label) => label.length));
  let free = 0;
  return labels.map((label, index) => {
    const x = index === xs.length - 1 ? Math.min(xs[index], width - half) : xs[index];
    if (x - half < free || x + half > width) return null;
    free = x + half + (labels.length > 12 ? 24 : 4);
    return svg("text.position", { x, y: height - 7 }, label);
  });
}

function scale(low, high, start, end) {
  return (value) => start + (end - start) * (high > low ? (value - low) / (high - low) : 0.5);
}

/** About five round numbers that cover the values. */
export function ticks(/** @type {number[]} */ values) {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}
