/** Every topic or theme over time, or across the values of a column. */

import { MEASURES, shareTable, trendChart } from "../../charts/trend.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, nameOf, path, withQuery } from "../../core/format.js";
import { remember } from "../../core/router.js";
import { downloadButton } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { empty, region, warnings } from "../../parts/states.js";
import { bySize, colorOf, topicLink } from "../../parts/topics.js";
import { NO_CORPUS } from "./frame.js";

const UNITS = ["day", "week", "month", "quarter", "year", "decade"];
const COLUMN = "column:";
const FIRST_CHARTS = 24;

/** `?batch=` shows a corpus that was tagged later. @type {import("./frame.js").ModelView} */
export async function trendsView({ model, corpus, topics, query, signal }) {
  const batch = query.get("batch") && (await get(path`batches/${query.get("batch")}`, {}, signal));
  const source = batch ? await get(path`corpora/${batch.corpus_id}`, {}, signal) : corpus;
  if (!source) return empty(NO_CORPUS, " Tag another corpus under Downloads to see its trends.");
  const route = batch ? path`batches/${batch.id}/trends` : path`models/${model.id}/trends`;
  const groupings = await findGroupings(source, signal);
  if (!groupings.length)
    return empty("Trends need dates or other columns. This corpus has only text.");

  const menu = (options, name) => select(options, query.get(name), () => result.reload());
  const by = menu(groupings, "by");
  const measure = menu(Object.entries(MEASURES), "measure");
  const level = menu(
    [
      ["topic", "Topics"],
      ["theme", "Themes"],
    ],
    "level",
  );
  const result = region(signal, async (loadSignal) => {
    const chosen = { by: by.value, measure: measure.value, level: level.value, batch: batch?.id };
    remember(withQuery(path`#/models/${model.id}/trends`, chosen));
    const asked = { ...groupingQuery(by.value), level: level.value };
    const reply = await get(route, asked, loadSignal);
    if (!reply.items.length) return [warnings(reply.warnings), empty("There is nothing to group.")];
    const csv = withQuery(route, { ...asked, format: "csv" });
    return [
      warnings(reply.warnings),
      drawn(reply, strands(model, topics, reply), measure.value),
      downloadButton("Download as CSV", csv, `${nameOf(model)} trends.csv`),
    ];
  });
  const controls = h(
    "div.fields",
    field("Group by", by),
    field("Measure", measure),
    topics.some((topic) => topic.theme) && field("Show", level),
  );
  return card(
    "Trends",
    `In ${nameOf(source)}, ${count(source.n_documents, "document")}.`,
    controls,
    result,
  );
}

async function findGroupings(corpus, signal) {
  const { items } = await get(path`corpora/${corpus.id}/documents`, { limit: 5 }, signal);
  const hasDates = corpus.read_as?.date_column || items.some((item) => item.date);
  const { text_columns = [], id_column, date_column } = corpus.read_as ?? {};
  const taken = new Set([...text_columns, id_column, date_column, "source_start", "source_end"]);
  const periods = [["auto", "Date"], ...UNITS.map((unit) => [unit, `Date, by ${unit}`])];
  const columns = corpus.columns.filter((column) => !taken.has(column));
  return [...(hasDates ? periods : []), ...columns.map((column) => [COLUMN + column, column])];
}

function groupingQuery(grouping) {
  return grouping.startsWith(COLUMN) ? { column: grouping.slice(COLUMN.length) } : { by: grouping };
}

/** @returns {import("../../charts/trend.js").Strand[]} */
function strands(model, topics, reply) {
  const listed = reply.items[0].topics;
  if (reply.level === "theme") {
    return listed.map(({ theme }, index) => {
      const name = theme ?? "No theme";
      return { index, name, label: h("bdi.topic-name", name), color: colorOf(0) };
    });
  }
  return bySize(topics)
    .filter((topic) => !topic.hidden)
    .map((topic) => ({
      index: listed.findIndex((share) => share.topic === topic.topic),
      name: topic.name,
      label: topicLink(model.id, topic),
      color: colorOf(topic.topic),
    }));
}

function drawn(reply, shown, measure) {
  if (reply.column !== null) return shareTable(reply.items, shown, measure);
  const item = (strand) => h("li", strand.label, trendChart(reply.items, strand, measure, 130));
  return [
    h("small", `By ${reply.by}. Each chart has its own scale, and marks its peak.`),
    shortList("ul.multiples", shown, item, FIRST_CHARTS),
  ];
}
