/** Which rows are meant. The workbench, trends and downloads all carry this in their addresses. */

import { h } from "../core/dom.js";
import { path, withQuery } from "../core/format.js";
import { recall } from "../core/kept.js";

/**
 * As the API takes it, with "" for a part that is not set.
 * @typedef {{topic: string, theme: string, sentiment: string, status: string, q: string, where: string[], from: string, to: string, unsure: string, moved_since: string}} RowFilter
 */

/** As a filter's theme. The API takes it for blank, and an address keeps it. */
export const NO_THEME = " ";

export const themeName = (/** @type {string | null} */ theme) => theme?.trim() || "No theme";

/** The calendar of every date in this tab, so that all its pages agree. */
export const timeZone = () => recall("time zone") ?? "as_written";

/** @type {(query: URLSearchParams) => RowFilter} */
export function filterOf(query) {
  const names = ["sentiment", "status", "q", "from", "to", "unsure", "moved_since"];
  const parts = ["topic", "theme", ...names].map((name) => [name, query.get(name) ?? ""]);
  return { ...Object.fromEntries(parts), where: query.getAll("where") };
}

/** The workbench's list of some rows. @type {(modelId: string, filter: object) => string} */
export const rowsAddress = (modelId, filter) =>
  withQuery(path`#/models/${modelId}/workbench`, filter);

/** Its conditions but the topic and theme, each in words and with the change that lifts it. */
export function conditionsOf(/** @type {Partial<RowFilter>} */ filter) {
  const { q, where = [], from, to, unsure, moved_since, sentiment, status } = filter;
  const inColumn = (condition) => [
    condition.replace(":", ": ").replace(/: $/, ": (blank)"),
    { where: where.filter((other) => other !== condition) },
  ];
  const conditions = [
    sentiment && [`${sentiment} tags`, { sentiment: "" }],
    status && [status === "off_topic" ? "rows that no topic fits" : status, { status: "" }],
    q && [`“${q}”`, { q: "" }],
    ...where.map(inColumn),
    from && [`from ${from}`, { from: "" }],
    to && [`to ${to}`, { to: "" }],
    unsure && [unsure === "true" ? "unsure tags" : "sure tags", { unsure: "" }],
    moved_since && ["rows that moved", { moved_since: "" }],
  ];
  return conditions.filter(Boolean);
}

/**
 * Each lifts its condition. The topic and theme are among them only if `topics` are given.
 * @type {(filter: Partial<RowFilter>, change: (part: object) => void, topics?: any[]) => HTMLElement | false}
 */
export function conditionChips(filter, change, topics = []) {
  const chip = ([text, lifted]) => {
    const onclick = () => change(lifted);
    const attributes = { type: "button", "aria-label": `Remove the filter ${text}`, onclick };
    return h("button.chip.removable", attributes, h("bdi", text));
  };
  const topic = topics[filter.topic];
  const subjects = [
    topic && [topic.name, { topic: "" }],
    topics.length && filter.theme && [themeName(filter.theme), { theme: "" }],
  ];
  const chips = [...subjects.filter(Boolean), ...conditionsOf(filter)].map(chip);
  return chips.length > 0 && h("div.row", h("span.muted", "Only"), chips);
}
