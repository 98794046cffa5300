/** Which topics go with a lower or a higher score, in the score's own unit. */

import { intervalMark, scaleOf } from "../../charts/interval.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { field, select } from "../../parts/fields.js";
import { card, table } from "../../parts/layout.js";
import { empty, region, warnings } from "../../parts/states.js";
import { seriesOf } from "../../parts/themes.js";
import { hasTones, toneMenu, toneOf } from "../../parts/tones.js";
import { decimalChoice, levelChoice, weightChoice, withOtherColumns } from "./choices.js";
import { chance, estimate, headlines, signed, verdict } from "./figures.js";
import { suitableColumns } from "./frame.js";
import { rowsLink } from "./links.js";

const NO_SCORE =
  "Impact needs a column of numbers, such as a rating, and none of these looks like one. For a " +
  "scale in words, put its number before each, as in “5 - Very satisfied”, or see Compare.";

/** @type {import("./frame.js").FindingsView} */
export async function impactView(visit, source) {
  const { query, signal } = visit;
  const columns = await suitableColumns(source, signal);
  if (!columns.scores.length && !columns.others.length) return empty(NO_SCORE);
  const reload = () => result.reload();
  const chosen = query.get("column") ?? columns.score[0];
  const offered = columns.scores.length ? columns.scores : [["", "Choose…"]];
  const score = withOtherColumns(select(offered, chosen, reload), columns, chosen);
  const weights = weightChoice(columns, query.get("weight_column"), reload);
  const tone = toneMenu(toneOf(query), reload);
  const decimal = decimalChoice(query, reload);
  const level = levelChoice(visit, reload);
  const result = region(signal, async (loadSignal) => {
    const asked = {
      column: score.value,
      weight_column: weights.menu.value,
      decimal: decimal.menu.value,
      level: level.menu.value,
      sentiment: tone.value,
    };
    source.note(asked);
    if (!score.value) return empty(NO_SCORE);
    const reply = await decimal.watch(get(`${source.route}/impact`, asked, loadSignal));
    return [
      warnings(reply.warning_details),
      reply.mean !== null && effects(visit, reply, tone.value),
    ];
  });
  const lead = "How a score goes with each topic. That shows where to look, not what causes it.";
  const toneField = hasTones(visit.topics) && field("Tone", tone);
  const fields = h(
    "div.fields",
    field("Score", score),
    toneField,
    weights.field,
    level.field,
    decimal.field,
  );
  return card("Impact", lead, fields, result);
}

function effects(
  visit,
  { column, unit, level, mean, better, n_documents, items: all, ...left },
  tone,
) {
  // The list of a topic's rows also has those without a score, so then it is named apart.
  const isWhole = !(left.n_blank + left.n_unreadable + left.n_ambiguous);
  const rows = (item, text) => rowsLink(visit, item, { sentiment: tone }, text);
  const counted = (item) =>
    isWhole
      ? rows(item, number(item.n_documents))
      : h("div.estimate", number(item.n_documents), h("small", rows(item, "All, scored or not")));
  const toneOfEffect = (item) => verdict(item.clear && item.effect, better);
  const items = all
    .filter((item) => !seriesOf(visit, item).hidden && item.effect !== null)
    .sort((a, b) => a.effect - b.effect);
  const scale = scaleOf(items.flatMap((item) => (item.clear ? item.interval : item.effect)));
  const digits = Math.min(Math.max(2 - Math.floor(Math.log10(scale[1] - scale[0])), 0), 6);
  const [plain, change] = [number, signed].map((write) => (value) => write(value, digits));
  const say = (item) =>
    h(
      "li.headline",
      seriesOf(visit, item).link(),
      tone && `, when ${tone},`,
      " goes with ",
      h(
        "strong.verdict",
        { "data-tone": toneOfEffect(item) },
        item.effect < 0 ? "lower " : "higher ",
        h("bdi", column),
      ),
      item.change_without !== null && [
        `: ${plain(item.mean_score)} in its ${count(item.n_documents, "document")}. `,
        `Without them the mean would be ${plain(mean + item.change_without)}.`,
      ],
    );
  const row = (item) => [
    h("div.strand", seriesOf(visit, item).link(), seriesOf(visit, item).tones()),
    counted(item),
    estimate(item.mean_score, item.mean_score_interval, plain, false),
    estimate(item.effect, item.interval, change, item.clear, toneOfEffect(item)),
    intervalMark(item.effect, item.interval, scale, toneOfEffect(item), item.clear),
    h("small", item.q_value !== null && chance("q", item.q_value)),
  ];
  const weight = (item) => Math.abs(item.change_without ?? 0);
  const firm = items.filter((item) => item.clear).sort((a, b) => weight(b) - weight(a));
  const overall = h("strong", plain(mean), unit && [" ", h("bdi", unit)]);
  const heads = [
    level === "theme" ? "Theme" : "Topic",
    "Documents",
    "Their mean",
    "Effect",
    "Lower or higher",
    "Test",
  ];
  return [
    h(
      "p",
      "The mean of ",
      h("bdi", column),
      " is ",
      overall,
      `, in ${count(n_documents, "document")}.`,
    ),
    headlines(firm, say, all, "goes with it"),
    table(`Each ${level}'s effect`, heads, items.map(row)),
    h(
      "small",
      `The effect is the mean of the documents with ${tone ? `a ${tone} tag of ` : ""}the ${level}, ` +
        "less that of the other " +
        "documents, with its 95% interval. A filled dot and a bold figure mark one beyond chance.",
    ),
  ];
}
