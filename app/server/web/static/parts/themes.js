/** Themes wherever they appear, and the choice between them and topics. */

import { h } from "../core/dom.js";
import { select } from "./fields.js";
import { NO_THEME, rowsAddress, themeName } from "./row_filter.js";
import { toneShares } from "./tones.js";
import { colorOf, inUse, topicLink } from "./topics.js";

/** @typedef {import("./topics.js").Topic} Topic */
/** @typedef {import("../views/model/frame.js").ModelVisit} ModelVisit */

export const hasThemes = (/** @type {Topic[]} */ topics) => inUse(topics).some((t) => t.theme);

/** @type {(topics: Topic[], theme: string | null) => Topic[]} */
export const topicsIn = (topics, theme) => inUse(topics).filter((topic) => topic.theme === theme);

/** Pairs of a theme and its topics, with those of no theme last. @param {Topic[]} topics */
export function byTheme(topics) {
  const groups = [...Map.groupBy(topics, (topic) => topic.theme)];
  return groups.sort(([a], [b]) => Number(a === null) - Number(b === null));
}

/** @type {(topics: Topic[], chosen: string | null, onChange: () => void) => HTMLSelectElement} */
export function levelMenu(topics, chosen, onChange) {
  /** @type {[string, string][]} */
  const levels = [
    ["", "Topics"],
    ["theme", "Themes"],
  ];
  return select(levels, hasThemes(topics) ? chosen : "", onChange);
}

/** It leads to the theme's rows. @type {(visit: ModelVisit, theme: string | null, more?: object) => HTMLElement} */
export function themeLink({ model, batch }, theme, more) {
  const href = rowsAddress(model.id, { theme: theme ?? NO_THEME, batch: batch?.id, ...more });
  return h("a.topic-link", { href }, h("bdi.topic-name", themeName(theme)));
}

/**
 * How to show an item of a reply, which is of a topic or of a theme.
 * @param {ModelVisit} visit
 * @param {{topic: number | null, theme: string | null}} item
 */
export function seriesOf(visit, { topic, theme }) {
  const { model, topics, tally, batch } = visit;
  const members = topic === null ? topicsIn(topics, theme) : [topics[topic]];
  const own = topic === null ? null : topics[topic];
  const counted = own ?? tally?.themes?.find((/** @type {any} */ t) => t.theme === theme) ?? {};
  return {
    name: own?.name ?? themeName(theme),
    hidden: members.every((member) => member.hidden),
    color: colorOf(members[0]?.topic ?? 0),
    link: () => (own ? topicLink(model.id, own) : themeLink(visit, theme)),
    tones: () => !batch && toneShares(counted),
  };
}
