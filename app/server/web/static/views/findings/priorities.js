/** What people complain of and what they praise, ranked as in the report. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, percent } from "../../core/format.js";
import { field, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { seriesOf } from "../../parts/themes.js";
import { quotesOf } from "../../parts/topics.js";
import { decimalChoice, levelChoice, weightChoice, withOtherColumns } from "./choices.js";
import { day, inScale, pull, pullText, verdict } from "./figures.js";
import { suitableColumns } from "./frame.js";
import { rowsLink, sidesOf } from "./links.js";
import { picture } from "./picture.js";
import { reportCard } from "./report.js";

/** @typedef {import("./frame.js").ModelVisit} Visit */

const [FIRST_COMPLAINTS, FIRST_PRAISE] = [7, 3];
/** @type {[string, string][]} */
const ENDS = [
  ["", "Tell from the texts"],
  ["higher", "Higher is better"],
  ["lower", "Lower is better"],
];

/** @type {import("./frame.js").FindingsView} */
export async function prioritiesView(visit, source) {
  const { query, signal } = visit;
  const columns = await suitableColumns(source, signal);
  const reload = () => result.reload();
  const chosen = query.get("score");
  const offered = [["", "The likeliest"], ["none", "None"], ...columns.scores];
  const score = withOtherColumns(select(offered, chosen, reload), columns, chosen);
  const better = select(ENDS, query.get("better"), reload);
  const betterField = field("Good end", better);
  const weights = weightChoice(columns, query.get("weight_column"), reload);
  const level = levelChoice(visit, reload);
  const decimal = decimalChoice(query, reload);
  const asked = () => ({
    score: score.value,
    better: better.value,
    weight_column: weights.menu.value,
    decimal: decimal.menu.value,
    level: level.menu.value,
  });
  const result = region(signal, async (loadSignal) => {
    source.note(asked());
    const reply = await decimal.watch(
      get(`${source.route}/priorities`, { ...asked(), time_zone: timeZone() }, loadSignal),
    );
    betterField.hidden = !reply.score;
    if (reply.score && !score.value) score.value = reply.score.column;
    if (!reply.topics.length) return empty("No row has a topic that is shown.");
    return [
      h("ul.headlines", overall(visit, reply)),
      warnings(reply.warning_details),
      ranking(visit, reply, reply.complaints, true),
      ranking(visit, reply, reply.praise, false),
      picture(visit, reply),
    ];
  });
  const scoreField = columns.scores.length + columns.others.length > 0 && field("Score", score);
  return [
    h("div.fields.tight", scoreField, betterField, weights.field, level.field, decimal.field),
    result,
    reportCard(visit, source, asked),
  ];
}

/** @type {(visit: Visit, reply: any) => HTMLElement[]} */
function overall(visit, reply) {
  const { basis, n_documents, n_complaining, n_praising, score, surges } = reply;
  const isNews = reply.warning_details.some((/** @type {any} */ w) => w.code === "not_feedback");
  const total = count(n_documents, "row");
  /** @type {(n: number, sentiment: string) => HTMLElement} */
  const share = (n, sentiment) =>
    h("strong", rowsLink(visit, null, { sentiment }, percent(n / n_documents)));
  const tones =
    basis === "tone"
      ? [
          `Of ${total}, `,
          share(n_complaining, "negative"),
          " complain of something and ",
          share(n_praising, "positive"),
          " praise something. ",
        ]
      : !isNews && "This model does not read tone, so it cannot tell complaints from praise. ";
  const mean = score && [
    "The average ",
    h("bdi", score.column),
    " is ",
    h("strong", inScale(score.mean, score.mean), score.unit && [" ", h("bdi", score.unit)]),
    score.better === "lower" ? ", and lower is better." : ".",
  ];
  /** @type {(surge: any) => unknown[]} */
  const surge = ({ day: date, n_documents: n, usual, cause }) => [
    `${day(date)} had `,
    rowsLink(visit, null, { from: date, to: date }, count(n, "row")),
    `, ${number(n / usual, n / usual < 10 ? 1 : 0)} times the usual ${number(usual)}.`,
    because(cause),
  ];
  const sentences = [...(tones || mean ? [[tones, mean]] : []), ...surges.map(surge)];
  return sentences.map((sentence) => h("li.headline", sentence));
}

/** @type {(cause: any) => any} */
const because = (cause) =>
  cause && [
    ` Most of that is from ${cause.grew ? "more" : "fewer"} rows where `,
    h("bdi", cause.column),
    " is ",
    h("bdi", cause.group),
    ".",
  ];

/** @type {(visit: Visit, item: any) => HTMLElement | false} */
function phrases(visit, item) {
  const { sentiment, phrases: own } = item;
  /** @type {(phrase: string) => HTMLElement} */
  const chip = (phrase) =>
    h("li", rowsLink(visit, item, { sentiment, q: `"${phrase}"` }, h("bdi", phrase)));
  return own.length > 0 && h("ul.chips", { "aria-label": "Their words" }, own.map(chip));
}

/** @type {(visit: Visit, all: any[]) => HTMLElement | false} */
function inGeneral(visit, all) {
  const items = all.filter((item) => item.aside === "general");
  const entries = items.map((item, at) => [
    seriesOf(visit, item).link(),
    " (",
    rowsLink(visit, item, { sentiment: item.sentiment }, number(item.count)),
    at + 1 < items.length ? "), " : ").",
  ]);
  return items.length > 0 && h("p.muted", "Left out as too general to act on: ", entries);
}

/** @type {(visit: Visit, reply: any, all: any[], areComplaints: boolean) => unknown} */
function ranking(visit, reply, all, areComplaints) {
  if (!all.length) return null;
  const { basis, score } = reply;
  const told = all.filter((item) => !item.aside);
  const [said, end, does, first] = areComplaints
    ? ["complain of", "worse", "costs", FIRST_COMPLAINTS]
    : ["praise", "better", "adds to", FIRST_PRAISE];
  const title = basis === "tone" ? `What people ${said}` : `What goes with a ${end} score`;
  const lead = score?.better
    ? [`Ranked by what each ${does} the average `, h("bdi", score.column), "."]
    : "The commonest first.";
  /** @type {(item: any) => HTMLElement} */
  const entry = (item) =>
    h(
      "li",
      h("div.stack", h("h3", seriesOf(visit, item).link()), phrases(visit, item), quotesOf(item)),
      h("dl", size(visit, item), effect(item, score), movement(visit, item, reply, areComplaints)),
    );
  return card(title, lead, shortList("ol.priorities", told, entry, first), inGeneral(visit, all));
}

/** @type {(name: string, figure: unknown, note: unknown) => HTMLElement} */
const fact = (name, figure, note) => h("div", h("dt", name), h("dd", figure, h("small", note)));

/** @type {(visit: Visit, item: any) => HTMLElement} */
function size(visit, item) {
  const rows = rowsLink(visit, item, { sentiment: item.sentiment }, number(item.count));
  return fact("Rows", rows, `${percent(item.share)} of all`);
}

/** @type {(item: any, score: any) => HTMLElement | null} */
function effect(item, score) {
  if (!item.impact?.n_documents) return null;
  const { clear, mean_score } = item.impact;
  const tone = verdict(clear && pull(item), score.better);
  return fact(
    "Effect on the average",
    h("span.verdict", { "data-tone": tone }, pullText(item, score)),
    `They average ${inScale(mean_score, score.mean)}${clear ? "" : ", which may be chance"}`,
  );
}

/** @type {(visit: Visit, item: any, reply: any, isComplaint: boolean) => HTMLElement | null} */
function movement(visit, item, { new_from }, isComplaint) {
  if (!item.movement) return null;
  const { old_share, new_share, clear, cause } = item.movement;
  const way = clear ? Math.sign(new_share - old_share) : 0;
  const [before, now] = [old_share, new_share].map((share, side) => {
    const filter = new_from && { ...sidesOf(new_from)[side], sentiment: item.sentiment };
    return filter ? rowsLink(visit, item, filter, percent(share)) : percent(share);
  });
  const attributes = { "data-tone": verdict(way, isComplaint ? "lower" : "higher") };
  return fact(
    new_from ? `Since ${day(new_from)}` : "In the new rows",
    h("span.verdict", attributes, ["▼ ", "", "▲ "][way + 1], now),
    [["Down", "No clear change", "Up"][way + 1], " from ", before, cause && ".", because(cause)],
  );
}
