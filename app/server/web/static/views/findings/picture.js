/** Every topic by size, tone and impact, as in the report. */

import { scaleOf } from "../../charts/interval.js";
import { h } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { card, table } from "../../parts/layout.js";
import { seriesOf } from "../../parts/themes.js";
import { toneBar } from "../../parts/tones.js";
import { pull, pullText, verdict } from "./figures.js";
import { keyOf, rowsLink } from "./links.js";

/** @type {(visit: import("./frame.js").ModelVisit, reply: any) => HTMLElement} */
export function picture(visit, { basis, level, score, topics, complaints, praise }) {
  const hasTones = basis === "tone";
  /** @type {any[][]} */
  const lists = [complaints, praise];
  const toned = lists.map((items) => new Map(items.map((item) => [keyOf(item), item])));
  /** @type {(whole: any) => any[]} */
  const partsOf = (whole) => (hasTones ? toned.map((items) => items.get(keyOf(whole))) : [whole]);
  const [least, most] = scaleOf(topics.flatMap(partsOf).map(pull));
  /** @type {(value: number) => number} */
  const at = (value) => (value - least) / (most - least);
  /** @type {(item: any) => unknown} */
  const counted = (item) =>
    item ? rowsLink(visit, item, { sentiment: item.sentiment }, number(item.count)) : "0";
  /** @type {(item: any) => HTMLElement} */
  const effect = (item) => {
    const tone = verdict(item.impact.clear && pull(item), score.better);
    const [low, high] = [Math.min, Math.max].map((end) => at(end(pull(item), 0)));
    const attributes = { "data-tone": tone, style: { "--low": low, "--high": high } };
    return h("i", attributes);
  };
  /** @type {(item: any) => unknown} */
  const figure = (item) => {
    const attributes = { "data-tone": verdict(pull(item), score.better) };
    return item.impact.clear && [h("span.verdict", attributes, pullText(item, score)), " "];
  };
  /** @type {(whole: any) => unknown[]} */
  const row = (whole) => {
    const parts = partsOf(whole);
    const [negative, positive] = hasTones ? parts.map((part) => part?.count ?? 0) : [0, 0];
    const neutral = whole.count - negative - positive;
    const linked = parts.filter(pull);
    const bars = { "aria-hidden": true, style: { "--zero": at(0) } };
    return [
      h("div.strand", seriesOf(visit, whole).link()),
      counted(whole),
      toneBar({ negative, neutral, positive, mixed: 0 }, whole.count / topics[0].count),
      ...(hasTones ? parts.map(counted) : []),
      ...(score
        ? [h("span.pulls", bars, linked.map(effect)), h("div.estimate", linked.map(figure))]
        : []),
    ];
  };
  const heads = [
    level === "theme" ? "Theme" : "Topic",
    "Rows",
    hasTones ? "Size and tone" : "Size",
    ...(hasTones ? ["Complain", "Praise"] : []),
    ...(score
      ? [["Effect on the average ", h("bdi", score.column)], h("span.unseen", "In figures")]
      : []),
  ];
  const lead = [
    "The longer the bar, the more rows speak of it.",
    hasTones && " Complaints are red, praise is green, and the rest is grey.",
    score && " An effect is grey if it may be chance.",
    level === "theme" && " A row counts once in a theme.",
  ];
  const title = `Every ${level} at a glance`;
  return card(
    title,
    lead,
    h("div.picture", table(`Each ${level}'s figures`, heads, topics.map(row))),
  );
}
