/** A dry run's report: what was found, and the first rows. */

import { h } from "../../core/dom.js";
import { count, dateOf } from "../../core/format.js";
import { valueLabel } from "../../core/labels.js";
import { cell, columnHead } from "../../parts/cells.js";
import { factLine, table } from "../../parts/layout.js";
import { notice } from "../../parts/states.js";

const ROWS = 5;
const LONG_CHARACTERS = 12_000;
const PASSAGE_WORDS = 200;

export function readingFacts(/** @type {any} */ report) {
  const readAs = report.read_as;
  return factLine(
    h("strong", count(report.n_documents, "document")),
    valueLabel("format", readAs.format),
    readAs.compression,
    readAs.encoding,
    readAs.delimiter &&
      `split at each ${valueLabel("delimiter", readAs.delimiter.replace("\t", "tab")).toLowerCase()}`,
    readAs.sheet && `sheet ${readAs.sheet}`,
    readAs.header_rows > 1 && `a header of ${readAs.header_rows} rows`,
    readAs.strip_html && "HTML tags are taken out of the text",
  );
}

/** @param {import("./draft.js").Draft} draft */
export function absentColumns({ absent, fields }) {
  const chosen = [...absent].filter((column) => Object.values(fields).flat().includes(column));
  const names = h("bdi", chosen.map((column) => `“${column}”`).join(", "));
  const effect = ". Your other choices hold, and these will again if the columns come back.";
  return (
    chosen.length > 0 &&
    notice(
      "Not every column that you chose is here",
      h("p", "Read this way, the file lacks ", names, effect),
    )
  );
}

/** @type {(report: any, draft: import("./draft.js").Draft) => import("../../core/dom.js").Child} */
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
  const head = (column) => columnHead(column, roleOf(column, readAs));
  const shown = (row, column) => [
    cell(row.cells[column]),
    column === readAs.date_column && dateAsRead(row, row.cells[column]),
  ];
  // In a wide file, the columns that matter would be off the screen.
  const chosen = [...readAs.text_columns, readAs.id_column, readAs.date_column];
  const columns = [...new Set([...chosen, ...readAs.columns])].filter((column) =>
    readAs.columns.includes(column),
  );
  const cells = rows.map((row) => columns.map((column) => shown(row, column)));
  return table("The first rows", columns.map(head), cells);
}

function roleOf(column, readAs) {
  if (readAs.text_columns.includes(column)) return "Text";
  return column === readAs.id_column ? "Id" : column === readAs.date_column && "Date";
}

function dateAsRead(row, written) {
  return row.date && row.date !== written && h("small", `read as ${dateOf(row.date)}`);
}
