/** Controls for each guess about how to read an upload. */

import { fill, h } from "../../core/dom.js";
import { FIELDS, optionsOf } from "../../core/labels.js";
import { checkbox, choice, field, select } from "../../parts/fields.js";
import { card, folded } from "../../parts/layout.js";

/** @typedef {import("./draft.js").Draft} Draft */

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
  const redraw = (isRead = true) => {
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    fill(columns, draft.readAs?.columns.length > 0 && columnControls(draft), answers(draft));
    fill(file, fileControls(draft));
    more.open ||= isRead && !columns.children.length;
    const ticked = columns.querySelector(".choices :checked")?.parentElement;
    ticked?.parentElement.scrollTo(0, ticked.offsetTop - ticked.offsetHeight);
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
  return h("fieldset", { onchange }, h("legend", FIELDS.text_columns), choices);
}

/** @param {Draft} draft */
export function vocabularyField(draft) {
  const onchange = () => draft.change({ vocabulary: [...input.files] });
  const input = h("input", { type: "file", onchange });
  const hint = draft.fields.vocabulary?.[0]?.name ?? "For files of word counts: one word a line.";
  return field(FIELDS.vocabulary, input, hint);
}

function columnControls(draft) {
  const { readAs } = draft;
  const columns = [["none", "None"], ...readAs.columns];
  const text = draft.chosen("text_columns") ?? readAs.text_columns;
  return [
    columnChoices(readAs.columns, text, (text_columns) => draft.change({ text_columns })),
    (text.length > 1 || draft.fields.split_answers || readAs.split_answers) &&
      toggle(draft, "split_answers"),
    menu(draft, "id_column", columns, readAs.id_column),
    menu(draft, "date_column", columns, readAs.date_column),
    (readAs.date_order || draft.fields.date_order) &&
      menu(draft, "date_order", optionsOf("date_order"), readAs.date_order),
    readAs.sheets.length > 1 &&
      menu(draft, "sheet", [...readAs.sheets, ["all", "All with these columns"]], readAs.sheet),
  ];
}

/** The answers that the user has given about repeats, which can be taken back. */
function answers(draft) {
  const given = ["on_duplicate_id", "on_repeated_row"].filter((name) => draft.fields[name]);
  return given.map((name) => menu(draft, name, optionsOf(name)));
}

function fileControls(draft) {
  return [
    numberField(draft, "split_words", 1, "Cuts long documents into passages."),
    numberField(draft, "header_row", 0, "From 1. Use 0 if there is none."),
    numberField(draft, "header_rows", 1, "Survey tools often write two or three."),
    draft.readAs?.columns.length > 0 && toggle(draft, "strip_html"),
    menu(draft, "format", [GUESS, ...optionsOf("format")]),
    menu(draft, "encoding", [GUESS, ...new Set([...ENCODINGS, draft.fields.encoding || "utf-8"])]),
    menu(draft, "delimiter", [GUESS, ...optionsOf("delimiter")]),
    draft.fields.vocabulary && vocabularyField(draft),
  ];
}

function menu(draft, name, options, guessed) {
  const control = select(options, draft.chosen(name) ?? guessed, (value) =>
    draft.change({ [name]: value }),
  );
  return field(FIELDS[name], Object.assign(control, { name }));
}

function toggle(draft, name) {
  const onchange = () => draft.change({ [name]: box.checked });
  const box = checkbox({ name, checked: draft.fields[name] ?? draft.readAs[name], onchange });
  return choice(box, FIELDS[name]);
}

function numberField(draft, name, min, hint) {
  const onchange = () => draft.change({ [name]: input.value });
  const attributes = { type: "number", name, min, value: draft.fields[name], onchange };
  const input = h("input", { ...attributes, placeholder: draft.readAs?.[name] });
  return field(FIELDS[name], input, hint);
}
