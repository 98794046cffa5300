/** A corpus's documents, with every column: find some, and tick them to erase them. */

import { get, getAll } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, dateOf, number, path } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { may } from "../../core/session.js";
import { action, inlineForm } from "../../parts/actions.js";
import { cell, columnHead } from "../../parts/cells.js";
import { readerAddress } from "../../parts/documents.js";
import { checkbox, field, select } from "../../parts/fields.js";
import { fileAccount } from "../../parts/file_account.js";
import { card, table } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { erase } from "./erasure.js";

const ROWS = 10;

/**
 * @param {any} corpus
 * @param {{id: string} | undefined} model Whose reader opens a document.
 * @param {AbortSignal} pageSignal
 */
export function documentsCard(corpus, model, pageSignal) {
  const place = `pages of ${corpus.id}`;
  // A cursor leads only forward, so the way back is the pages that were seen.
  let trail = recall(place) ?? [{ cursor: null, first: 1 }];
  const route = path`corpora/${corpus.id}/documents`;
  // What is looked for may be a name, so the tab does not keep it.
  let filter = null;
  let next = null;
  const turner = (label, turn) => {
    const onclick = () => {
      if (button.ariaDisabled === "true" || rows.ariaBusy === "true") return;
      turn();
      if (!filter) keep(place, trail);
      rows.reload();
    };
    const button = h("button", { type: "button", onclick }, label);
    return button;
  };
  const back = turner("Previous", () => trail.pop());
  const forth = turner("Next", () => trail.push(next));
  const range = h("span.muted");
  const ticks = may("write") && ticking(corpus, () => rows.reload());
  const rows = region(pageSignal, async (signal) => {
    const { cursor, first } = trail.at(-1);
    const page = await get(route, { ...filter, limit: ROWS, cursor }, signal);
    next = { cursor: page.next_cursor, first: first + page.items.length };
    back.ariaDisabled = String(trail.length === 1);
    forth.ariaDisabled = String(!next.cursor);
    const shown = `${number(first)} to ${number(next.first - 1)} of ${number(page.n_matching)}`;
    fill(range, page.items.length > 0 && shown);
    if (ticks) ticks.offerAll(filter && page.n_matching, () => getAll(route, filter, pageSignal));
    if (!page.items.length) return empty(filter ? "No document matches." : "There are no more.");
    return documentTable(corpus, page.items, model, ticks);
  });
  const finder = findForm(corpus, (asked) => {
    [filter, trail] = [asked, [{ cursor: null, first: 1 }]];
    return rows.reload();
  });
  const lead = `${count(corpus.n_documents, "document")} in ${count(corpus.columns.length, "column")}.`;
  const turning = h("nav.row.apart", { "aria-label": "Pages of documents" }, back, range, forth);
  const files = [
    fileAccount(corpus.read_as, { title: corpus.last_read_as && "The first upload" }),
    fileAccount(corpus.last_read_as, { title: "The latest addition" }),
  ];
  const unlisted =
    corpus.n_erased > 0 &&
    files.some(Boolean) &&
    h("small", "An erasure removes the names of the files uploaded before it.");
  return card("Documents", lead, finder, rows, turning, ticks && ticks.bar, files, unlisted);
}

/** `onFind` gets null when the form is blank. */
function findForm(corpus, onFind) {
  const [words, value] = [0, 1].map(() => h("input", { type: "search", dir: "auto" }));
  const { text_columns = [] } = corpus.read_as ?? {};
  const columns = corpus.columns.filter((name) => ![...text_columns, "text"].includes(name));
  const column = select(columns);
  const find = () => {
    const where = value.value.trim() ? [`${column.value}:${value.value}`] : [];
    return onFind(words.value.trim() || where.length ? { q: words.value, where } : null);
  };
  const byCell = columns.length > 0 && [field("Column", column), field("Value", value)];
  const form = inlineForm("Find", find, field("Words in the text", words), byCell);
  return Object.assign(form, { role: "search" });
}

/** Ticks last through pages and searches, so that one erasure can take all of a person's rows. */
function ticking(corpus, redraw) {
  const ids = new Set();
  const [all, chosen] = [h("div"), h("div.row")];
  const update = () =>
    fill(
      chosen,
      ids.size > 0 && [
        action("Untick all", () => set([...ids], false)),
        action(`Erase ${number(ids.size)} ticked…`, () => erase(corpus, [...ids]), "button.danger"),
      ],
    );
  const mark = (some, isTicked) => {
    for (const id of some) ids[isTicked ? "add" : "delete"](id);
    update();
  };
  const set = (some, isTicked) => (mark(some, isTicked), redraw());
  return {
    bar: h("div.row.apart", all, chosen),
    box(id) {
      const onchange = (event) => mark([id], event.target.checked);
      return checkbox({ "aria-label": `Tick ${id}`, checked: ids.has(id), onchange });
    },
    offerAll(n, load) {
      const tickAll = async () => {
        const found = (await load()).map(({ id }) => id);
        return set(found, true);
      };
      fill(all, n > 0 && action(`Tick all ${number(n)} found`, tickAll));
    },
  };
}

function documentTable(corpus, documents, model, ticks) {
  const { text_columns = [], id_column, date_column } = corpus.read_as ?? {};
  const hasDates = Boolean(date_column) || documents.some((each) => each.date);
  const others = corpus.columns.filter((column) =>
    documents.some((each) => Object.hasOwn(each.metadata, column)),
  );
  const heads = [
    ...(ticks ? ["Erase"] : []),
    columnHead(id_column, "Id"),
    ...(hasDates ? [columnHead(date_column, "Date")] : []),
    columnHead(text_columns.join(" + "), "Text"),
    ...others.map((column) => columnHead(column)),
  ];
  const row = ({ id, date, text, metadata }) => [
    ...(ticks ? [ticks.box(id)] : []),
    model ? h("a", { href: readerAddress(model.id, { document: id }) }, cell(id)) : cell(id),
    ...(hasDates ? [cell(dateOf(date))] : []),
    cell(text),
    ...others.map((column) => cell(metadata[column])),
  ];
  return table("The documents", heads, documents.map(row));
}
