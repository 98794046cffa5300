/** Every topic or theme over time, or across the values of a column. */

import { shareTable, trendChart } from "../../charts/trend.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, nameOf, path, withQuery } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { FIELDS } from "../../core/labels.js";
import { go, remember } from "../../core/router.js";
import { downloadButton } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { conditionChips, filterOf, timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { hasThemes, levelMenu, seriesOf } from "../../parts/themes.js";
import { hasTones, toneMenu } from "../../parts/tones.js";
import { isInUse, sharesNote } from "../../parts/topics.js";
import { followingTheme } from "../workbench/stale_theme.js";
import { findSource } from "./source.js";

const UNITS = ["day", "week", "month", "quarter", "year", "decade"];
const COLUMN = "column:";
const FIRST_CHARTS = 24;
const MEASURES = { document_share: "Share", count: "Count" };

/** `?batch=` shows a corpus that was tagged later. @type {import("./frame.js").ModelView} */
export async function trendsView(visit) {
  const { model, topics, query, signal } = visit;
  const { corpus, absence, ...source } = await findSource(visit);
  const route = `${source.route}/trends`;
  if (!corpus) return empty(absence);
  const columns = await get(path`corpora/${corpus.id}/columns`, {}, signal);
  const groupings = groupingsOf(columns, query.get("by"));
  if (!groupings.length) {
    return empty("Trends need dates, or a column whose values recur. This corpus has neither.");
  }

  const place = `trends ${query.get("batch") ?? model.lineage_id}`;
  const isGiven = ["by", ...Object.keys(filterOf(query))].some((name) => query.has(name));
  const chosen = isGiven ? Object.fromEntries(query) : (recall(place) ?? {});
  // From the workbench. The dates and the tone have controls of their own here.
  const filter = { ...filterOf(query), from: "", to: "", sentiment: "" };
  if (!isInUse(topics[filter.topic])) filter.topic = "";
  const address = (more) =>
    withQuery(path`#/models/${model.id}/trends`, {
      ...filter,
      ...valuesOf(controls),
      ...more,
      batch: query.get("batch"),
    });
  if (!hasTones(topics)) delete chosen.sentiment;
  const controls = controlsFor(groupings, topics, chosen, () => result.reload());
  const result = region(signal, async (loadSignal) => {
    const values = valuesOf(controls);
    keep(place, { ...values, time_zone: undefined });
    remember(address());
    const { by, measure, ...others } = values;
    if (others.from && others.to && others.from > others.to) return empty("“From” is after “To”.");
    const asked = { ...groupingQuery(by), ...filter, ...others };
    const reply = await get(route, asked, loadSignal).catch(followingTheme(visit));
    keep("time zone", values.time_zone); // only one that the service knows
    if (!reply.items.some((group) => group.n_documents)) {
      return [
        warnings(reply.warning_details),
        empty("No document with a topic falls within this."),
      ];
    }
    const csv = withQuery(route, { ...asked, format: "csv" });
    return [
      warnings(reply.warning_details),
      h(
        "p.muted",
        sharesNote(model, values.sentiment) || "Shares are of those that could be read.",
      ),
      drawn(reply, strands(visit, reply), measure),
      downloadButton("Download as CSV", csv, `${visit.title} trends.csv`),
    ];
  });
  const dated = ["from", "to", "time_zone"].map((name) => field(FIELDS[name], controls[name]));
  const fields = h(
    "div.fields.tight",
    field(FIELDS.by, controls.by),
    field("Measure", controls.measure),
    hasTones(topics) && field("Tone", controls.sentiment),
    hasThemes(topics) && field("Show", controls.level),
    columns.n_dated > 0 && dated,
  );
  const lead = `In ${nameOf(corpus)}, ${count(corpus.n_documents, "document")}.`;
  const chips = conditionChips(filter, (part) => go(address(part)), topics);
  return card("Trends", lead, chips, fields, result);
}

function valuesOf(controls) {
  return Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value]));
}

/** An address may name a column that is not offered, such as one with very many values. */
function groupingsOf({ n_dated, items }, asked) {
  const periods = [["auto", "Date"], ...UNITS.map((unit) => [unit, `Date, by ${unit}`])];
  const isOffered = ({ name, role, can_group }) =>
    can_group || (role === "metadata" && asked === COLUMN + name);
  const columns = items.filter(isOffered).map(({ name }) => [COLUMN + name, name]);
  return [...(n_dated ? periods : []), ...columns];
}

function controlsFor(groupings, topics, chosen, onchange) {
  const menu = (options, name) => select(options, chosen[name], onchange);
  const date = (name) =>
    h("input", { type: "date", max: "9999-12-31", value: chosen[name], onchange });
  const zone = chosen.time_zone ?? timeZone();
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const names = new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone"), zone]);
  names.delete("as_written");
  const zones = [...names].map((name) => [name, name.replaceAll("_", " ")]);
  return {
    by: menu(groupings, "by"),
    measure: menu(Object.entries(MEASURES), "measure"),
    level: levelMenu(topics, chosen.level, onchange),
    sentiment: toneMenu(chosen.sentiment, onchange),
    from: date("from"),
    to: date("to"),
    time_zone: select([["as_written", "As in the file"], ...zones], zone, onchange),
  };
}

function groupingQuery(grouping) {
  return grouping.startsWith(COLUMN) ? { column: grouping.slice(COLUMN.length) } : { by: grouping };
}

/** @returns {import("../../charts/trend.js").Strand[]} */
function strands(visit, reply) {
  const listed = reply.items[0].topics;
  const sizeOf = ({ topic, theme }, index) =>
    visit.topics[topic]?.document_share ??
    (theme ? reply.items.reduce((sum, group) => sum + group.topics[index].count, 0) : -1);
  return listed
    .map((share, index) => ({ ...seriesOf(visit, share), index, size: sizeOf(share, index) }))
    .filter(({ hidden }) => !hidden || listed.length === 1)
    .sort((a, b) => b.size - a.size)
    .map((series) => ({ ...series, label: h("div", series.link(), series.tones()) }));
}

function drawn(reply, shown, measure) {
  if (reply.column !== null) return shareTable(reply.items, shown, measure);
  const item = (strand) => h("li", strand.label, trendChart(reply.items, strand, measure, 130));
  return [
    h("small", `By ${reply.by}. Each chart has its own scale, and marks its peak.`),
    shortList("ul.multiples", shown, item, FIRST_CHARTS),
  ];
}
