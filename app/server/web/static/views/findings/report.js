/** The findings as files: a report to send, and a bundle for researchers. */

import { download } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { nameOf, path, stemOf, withQuery } from "../../core/format.js";
import { action, downloadButton } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { warnings } from "../../parts/states.js";
import { sourceAddress } from "../model/source.js";
import { columnChoices, controlsOf, weightChoice, withOtherColumns } from "./choices.js";
import { suitableColumns } from "./frame.js";

const LEAD = "The findings in sentences and charts, in one file that opens offline and prints.";
const FORMATS = [
  ["Report (HTML)", "html", "button.primary"],
  ["Report (Excel)", "xlsx"],
];

/** @type {import("./frame.js").FindingsView} */
export async function reportView(visit, source) {
  const columns = await suitableColumns(source, visit.signal);
  const { query } = visit;
  const noted = (name, usual) => (query.has(name) ? query.getAll(name) : usual);
  const placeholder = nameOf(source.corpus);
  const title = h("input", { maxlength: 200, dir: "auto", placeholder, value: query.get("title") });
  const start = h("input", { type: "date", max: "9999-12-31", value: query.get("new_from") });
  const weights = weightChoice(columns, query.get("weight_column"));
  const groups = columnChoices(
    "Compare the groups of",
    columns.groups,
    noted("compare", columns.compare),
  );
  const scores = columnChoices("Show the impact on", columns.scores, noted("score", columns.score));
  const other = withOtherColumns(select([["", "None"]]), columns, query.getAll("score").at(-1));
  const held = columnChoices("Hold constant", controlsOf(columns), noted("control", []));
  const orNone = (names) => (names.length ? names : "none");
  const asked = () => ({
    title: title.value.trim(),
    new_from: start.value,
    compare: orNone(groups.values()),
    score: orNone([...scores.values(), other.value].filter(Boolean)),
    control: held.values(),
    weight_column: weights.menu.value,
  });
  const hasStart = columns.has_dates;
  const report = card(
    "A report to send",
    LEAD,
    h("div.fields", field("Title", title), hasStart && field("New from", start), weights.field),
    groups.field,
    scores.field,
    columns.others.length > 0 && h("div.fields", field("Another score", other)),
    held.field,
    h("div.row", reportButtons(source.route, source.corpus, asked)),
  );
  report.addEventListener("input", () => source.note(asked()));
  return h("div.with-side", report, !source.batch && bundleCard(visit));
}

/** With the usual choices, or those `asked`. @type {(visit: import("./frame.js").ModelVisit, source: any, asked?: () => object) => HTMLElement} */
export function reportCard({ model }, { route, corpus, batch }, asked = () => ({})) {
  const buttons = reportButtons(route, corpus, asked);
  const href = sourceAddress(model.id, "report", batch);
  const choose = h("a", { href }, "Choose what it covers");
  return card("A report to send", LEAD, h("div.row", buttons, choose));
}

/** @param {import("./frame.js").ModelVisit} visit */
export function bundleCard({ model, title }) {
  const lead =
    "Every matrix with nothing cut, the settings and a methods paragraph, for pandas, R and pyLDAvis.";
  const route = path`models/${model.id}/bundle`;
  return card(
    "For researchers",
    lead,
    downloadButton("Bundle (.zip)", route, `${title} bundle.zip`),
  );
}

function reportButtons(route, corpus, asked) {
  return FORMATS.map(([label, format, tag]) => {
    const save = async () => {
      const address = withQuery(`${route}/report`, { ...asked(), time_zone: timeZone(), format });
      return warnings(await download(address, `${stemOf(nameOf(corpus))} report.${format}`));
    };
    return action(label, save, tag);
  });
}
