/** A corpus's documents, with every column. */

import { get } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, dateOf, number, path } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { cell, columnHead } from "../../parts/cells.js";
import { readerAddress } from "../../parts/documents.js";
import { fileAccount } from "../../parts/file_account.js";
import { card, table } from "../../parts/layout.js";
import { region } from "../../parts/states.js";

const ROWS = 10;

/**
 * @param {any} corpus
 * @param {{id: string} | undefined} model Whose reader opens a document.
 * @param {AbortSignal} pageSignal
 */
export function documentsCard(corpus, model, pageSignal) {
  const place = `pages of ${corpus.id}`;
  // A cursor leads only forward, so the way back is the pages that were seen.
  const trail = recall(place) ?? [{ cursor: null, first: 1 }];
  let next = null;
  const turner = (label, turn) => {
    const onclick = () => {
      if (button.ariaDisabled === "true" || rows.ariaBusy === "true") return;
      turn();
      keep(place, trail);
      rows.reload();
    };
    const button = h("button", { type: "button", onclick }, label);
    return button;
  };
  const back = turner("Previous", () => trail.pop());
  const forth = turner("Next", () => trail.push(next));
  const range = h("span.muted");
  const rows = region(pageSignal, async (signal) => {
    const { cursor, first } = trail.at(-1);
    const page = await get(path`corpora/${corpus.id}/documents`, { limit: ROWS, cursor }, signal);
    next = { cursor: page.next_cursor, first: first + page.items.length };
    back.ariaDisabled = String(trail.length === 1);
    forth.ariaDisabled = String(!next.cursor);
    fill(range, `${number(first)} to ${number(next.first - 1)} of ${number(corpus.n_documents)}`);
    return documentTable(corpus, page.items, model);
  });
  const lead = `${count(corpus.n_documents, "document")} in ${count(corpus.columns.length, "column")}.`;
  const turning = h("nav.row.apart", { "aria-label": "Pages of documents" }, back, range, forth);
  const files = [
    fileAccount(corpus.read_as, { title: corpus.last_read_as && "The first upload" }),
    fileAccount(corpus.last_read_as, { title: "The latest addition" }),
  ];
  return card("Documents", lead, rows, turning, files);
}

function documentTable(corpus, documents, model) {
  const { text_columns = [], id_column, date_column } = corpus.read_as ?? {};
  const hasDates = Boolean(date_column) || documents.some((each) => each.date);
  const others = corpus.columns.filter((column) =>
    documents.some((each) => Object.hasOwn(each.metadata, column)),
  );
  const heads = [
    columnHead(id_column, "Id"),
    ...(hasDates ? [columnHead(date_column, "Date")] : []),
    columnHead(text_columns.join(" + "), "Text"),
    ...others.map((column) => columnHead(column)),
  ];
  const row = ({ id, date, text, metadata }) => [
    model ? h("a", { href: readerAddress(model.id, { document: id }) }, cell(id)) : cell(id),
    ...(hasDates ? [cell(dateOf(date))] : []),
    cell(text),
    ...others.map((column) => cell(metadata[column])),
  ];
  return table("The documents", heads, documents.map(row));
}
