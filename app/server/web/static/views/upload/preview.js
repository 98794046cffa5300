/** A dry run's report: what was found, and the first rows. */

import { h } from "../../core/dom.js";
import { count, number, shorten } from "../../core/format.js";
import { factLine, table } from "../../parts/layout.js";
import { notice } from "../../parts/states.js";
import { DELIMITERS, FORMATS } from "./corrections.js";

const ROWS = 5;
const CELL_CHARACTERS = 160;
const LONG_CHARACTERS = 12_000;
const PASSAGE_WORDS = 200;

export function readingFacts(/** @type {any} */ report) {
  const readAs = report.read_as;
  return factLine(
    h("strong", count(report.n_documents, "document")),
    report.n_replaced > 0 && `${number(report.n_replaced)} replaced`,
    report.n_skipped > 0 && `${number(report.n_skipped)} skipped`,
    FORMATS[readAs.format] ?? readAs.format,
    readAs.compression,
    readAs.encoding,
    readAs.delimiter &&
      `split at each ${(DELIMITERS[readAs.delimiter] ?? readAs.delimiter).toLowerCase()}`,
    readAs.sheet && `sheet ${readAs.sheet}`,
  );
}

/** @type {(report: any, draft: import("./page.js").Draft) => import("../../core/dom.js").Child} */
export function passagesHint({ rows, read_as }, draft) {
  const nLong = rows.filter((row) => !row.tokens && row.text.length > LONG_CHARACTERS).length;
  if (read_as.split_words || nLong < rows.length / 4 || !nLong) return null;
  const onclick = () => draft.change({ split_words: PASSAGE_WORDS });
  return notice(
    "These documents are long",
    h("p", "Each is likely to cover many subjects. Passages give sharper topics."),
    h("button", { type: "button", onclick }, `Cut into passages of ${PASSAGE_WORDS} words`),
  );
}

export function previewTable(/** @type {any} */ report) {
  const readAs = report.read_as;
  const rows = report.rows.slice(0, ROWS);
  if (!readAs.columns.length) {
    const cells = rows.map((row) => [row.id, cell(row.text)]);
    return table("The first documents", ["Id", "Text"], cells);
  }
  const head = (column) => [h("bdi", column), " ", roleTag(column, readAs)];
  const shown = (row, column) => [
    cell(row.cells[column]),
    column === readAs.date_column && dateAsRead(row, row.cells[column]),
  ];
  const cells = rows.map((row) => readAs.columns.map((column) => shown(row, column)));
  return table("The first rows", readAs.columns.map(head), cells);
}

function roleTag(column, readAs) {
  if (readAs.text_columns.includes(column)) return h("span.tag.strong", "Text");
  if (column === readAs.id_column) return h("span.tag", "Id");
  return column === readAs.date_column && h("span.tag", "Date");
}

function dateAsRead(row, written) {
  return row.date && row.date !== written && h("small", `read as ${row.date}`);
}

function cell(value) {
  const text = typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
  return h(text.length > 30 ? "div.long" : "div.short", shorten(text, CELL_CHARACTERS));
}
