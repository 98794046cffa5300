/** The choice of what to compare: the values of a column, or periods. */

import { get } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, nameOf, withQuery } from "../../core/format.js";
import { downloadButton } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { hasTones, toneMenu, toneOf } from "../../parts/tones.js";
import { sharesNote } from "../../parts/topics.js";
import { columnChoices, controlsOf, levelChoice, weightChoice } from "./choices.js";
import { differences } from "./differences.js";
import { suitableColumns } from "./frame.js";

const UNITS = ["week", "month", "quarter", "year"];
const [COLUMN, GROUP] = ["column:", "group:"];
const MOST_REFERENCES = 200;

/** @type {import("./frame.js").FindingsView} */
export async function compareView(visit, source) {
  const { query, signal } = visit;
  const columns = await suitableColumns(source, signal);
  const groupings = [
    ...[...new Set([...columns.compare, ...columns.groups])].map((name) => [COLUMN + name, name]),
    ...(columns.has_dates ? UNITS.map((unit) => [unit, `Date, by ${unit}`]) : []),
  ];
  if (!groupings.length) {
    return empty(
      "A comparison needs dates, or a column whose values recur. These rows have neither.",
    );
  }
  const reload = () => result.reload();
  let against = query.get("against");
  const regroup = () => {
    against = null;
    reload();
  };
  const by = select(
    groupings,
    query.get("by") ?? (columns.groups.length ? null : "month"),
    regroup,
  );
  const againstMenu = select([], null, (value) => {
    against = value;
    reload();
  });
  const weights = weightChoice(columns, query.get("weight_column"), reload);
  const tone = toneMenu(toneOf(query), reload);
  const level = levelChoice(visit, reload);
  const held = columnChoices("Hold constant", controlsOf(columns), query.getAll("control"), reload);

  const result = region(signal, async (loadSignal) => {
    const column = by.value.startsWith(COLUMN) ? by.value.slice(COLUMN.length) : null;
    const chosen = against ?? (column === null ? "previous" : "rest");
    const control = held.values().filter((name) => name !== column);
    const shared = {
      weight_column: weights.menu.value,
      control,
      sentiment: tone.value,
      level: level.menu.value,
    };
    source.note({ by: by.value, against, ...shared });
    const asked = {
      ...(column === null ? { by: by.value, time_zone: timeZone() } : { column }),
      ...(chosen.startsWith(GROUP)
        ? { reference: chosen.slice(GROUP.length) }
        : { against: chosen }),
      ...shared,
    };
    const reply = await get(`${source.route}/compare`, asked, loadSignal);
    fill(againstMenu, [...select(references(reply), chosen).options]);
    againstMenu.value = chosen;
    const note = sharesNote(visit.model, tone.value);
    const csv = withQuery(`${source.route}/compare`, { ...asked, format: "csv" });
    return [
      warnings(reply.warning_details),
      note && h("p.muted", note),
      differences(visit, reply, tone.value),
      downloadButton("Download as CSV", csv, `${visit.title} comparison.csv`),
    ];
  });
  const { corpus } = source;
  return card(
    "Compare",
    `The share of each group's documents that have each topic. In ${nameOf(corpus)}, ${count(corpus.n_documents, "document")}.`,
    h(
      "div.fields",
      field("Groups", by),
      field("Against", againstMenu),
      hasTones(visit.topics) && field("Tone", tone),
      weights.field,
      level.field,
    ),
    held.field,
    result,
  );
}

function references({ column, groups }) {
  const named = groups.filter(({ group, n_documents }) => group !== null && n_documents);
  return [
    ...(column === null ? [["previous", "The period before"]] : []),
    ["rest", "All the others"],
    ...named.slice(0, MOST_REFERENCES).map(({ group }) => [GROUP + group, group]),
  ];
}
