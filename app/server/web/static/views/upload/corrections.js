/** Controls for each guess about how to read an upload. */

import { fill, h } from "../../core/dom.js";
import { checkbox, choice, field, select } from "../../parts/fields.js";
import { card, folded } from "../../parts/layout.js";

/** @typedef {import("./page.js").Draft} Draft */

export const FORMATS = {
  csv: "CSV",
  tsv: "TSV",
  xlsx: "Excel",
  json: "JSON",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  lines: "Text, a document a line",
  text: "Text, a document a file",
  markdown: "Markdown",
  html: "HTML",
  docx: "Word",
  pdf: "PDF",
  mallet: "MALLET lines",
  ldac: "LDA-C",
  uci: "UCI bag of words",
  matrix_market: "Matrix Market",
};
export const DELIMITERS = { ",": "Comma", ";": "Semicolon", tab: "Tab", "\t": "Tab", "|": "Pipe" };
export const DATE_ORDERS = { dmy: "Day first", mdy: "Month first", ymd: "Year first" };
export const DUPLICATES = { skip: "Keep the first", replace: "Keep the last" };
const ENCODINGS = [
  "utf-8",
  "utf-16",
  "windows-1250",
  "windows-1251",
  "windows-1252",
  "windows-1254",
  "windows-1256",
  "gb18030",
  "big5",
  "shift_jis",
  "euc-kr",
];
const GUESS = ["", "Detect"];

/** @param {Draft} draft */
export function corrections(draft) {
  const columns = h("div.stack");
  const file = h("div.stack");
  const more = folded("File settings", file);
  const element = card("Not quite right?", "Change anything, and it is read again.", columns, more);
  const redraw = () => {
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    fill(columns, draft.readAs?.columns.length > 0 && columnControls(draft));
    fill(file, fileControls(draft));
    more.open ||= !columns.children.length;
    if (focused) element.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
  };
  return { element, redraw };
}

/**
 * A checkbox for each column.
 * @param {string[]} columns
 * @param {string[]} chosen
 * @param {(chosen: string[]) => void} onChange
 */
export function columnChoices(columns, chosen, onChange) {
  const box = (column) => checkbox({ name: `column ${column}`, checked: chosen.includes(column) });
  const boxes = columns.map(box);
  const onchange = () => onChange(columns.filter((_, index) => boxes[index].checked));
  const choices = h(
    "div.choices",
    boxes.map((input, index) => choice(input, columns[index])),
  );
  return h("fieldset", { onchange }, h("legend", "Text columns"), choices);
}

/** @param {Draft} draft */
export function vocabularyField(draft) {
  const onchange = () => draft.change({ vocabulary: [...input.files] });
  const input = h("input", { type: "file", onchange });
  const hint = draft.fields.vocabulary?.[0]?.name ?? "For files of word counts: one word a line.";
  return field("Vocabulary file", input, hint);
}

function columnControls(draft) {
  const { readAs, fields } = draft;
  const columns = [["none", "None"], ...readAs.columns];
  // With no box ticked the service would guess again, and tick one while the user picks another.
  const setText = (text_columns) => text_columns.length && draft.change({ text_columns });
  return [
    columnChoices(readAs.columns, fields.text_columns ?? readAs.text_columns, setText),
    menu(draft, "Id column", "id_column", columns, readAs.id_column),
    menu(draft, "Date column", "date_column", columns, readAs.date_column),
    (readAs.date_order || fields.date_order) &&
      menu(draft, "Dates", "date_order", Object.entries(DATE_ORDERS), readAs.date_order),
    readAs.sheets.length > 1 && menu(draft, "Sheet", "sheet", readAs.sheets, readAs.sheet),
  ];
}

function fileControls(draft) {
  const delimiters = Object.entries(DELIMITERS).filter(([value]) => value !== "\t");
  const duplicates = [["", "Refuse"], ...Object.entries(DUPLICATES)];
  return [
    numberField(draft, "Words per passage", "split_words", 1, "Cuts long documents into passages."),
    numberField(draft, "Header row", "header_row", 0, "From 1. Use 0 if there is none."),
    menu(draft, "Format", "format", [GUESS, ...Object.entries(FORMATS)]),
    menu(draft, "Encoding", "encoding", [GUESS, ...ENCODINGS]),
    menu(draft, "Delimiter", "delimiter", [GUESS, ...delimiters]),
    menu(draft, "Repeated ids", "on_duplicate_id", duplicates),
    draft.fields.vocabulary && vocabularyField(draft),
  ];
}

function menu(draft, label, name, options, guessed) {
  const onChange = (value) => draft.change({ [name]: value });
  return field(
    label,
    Object.assign(select(options, draft.fields[name] ?? guessed, onChange), { name }),
  );
}

function numberField(draft, label, name, min, hint) {
  const onchange = () => draft.change({ [name]: input.value });
  const attributes = { type: "number", name, min, value: draft.fields[name], onchange };
  const input = h("input", { ...attributes, placeholder: draft.readAs?.[name] });
  return field(label, input, hint);
}
