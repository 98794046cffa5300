/** An estimate as a dot, on a line that spans its interval. Its figures are written beside it. */

import { h } from "../core/dom.js";

/** @typedef {[number, number]} Span */

/** A scale that holds zero and all of `values`, of which some may be null. @returns {Span} */
export function scaleOf(/** @type {(number | null)[]} */ values) {
  const [low, high] = values.reduce(
    ([least, most], value) => [Math.min(least, value ?? 0), Math.max(most, value ?? 0)],
    [0, 0],
  );
  return [low, high > low ? high : 1];
}

/**
 * @param {number | null} value
 * @param {Span | null} interval
 * @param {Span} scale
 * @param {string} tone Its `data-tone`, which colours it.
 * @param {boolean} isFirm A hollow dot is one that may be chance.
 */
export function intervalMark(value, interval, [least, most], tone, isFirm) {
  if (value === null) return null;
  const at = (position) => Math.min(Math.max((position - least) / (most - least), 0), 1);
  const [low, high] = (interval ?? [value, value]).map(at);
  const style = { "--zero": at(0), "--low": low, "--high": high, "--value": at(value) };
  const tag = isFirm ? "span.interval.firm" : "span.interval";
  return h(tag, { "aria-hidden": true, "data-tone": tone, style }, h("i"));
}
