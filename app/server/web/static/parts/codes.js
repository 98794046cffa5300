/** The training form's fields for the user's own codes: a codebook, and columns of labels. */

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { path } from "../core/format.js";
import { keep, keeping, recall } from "../core/kept.js";
import { FIELDS } from "../core/labels.js";
import { checkbox, choice, field, select } from "./fields.js";
import { folded } from "./layout.js";
import { failure, warnings } from "./states.js";

const CODEBOOK_HINT =
  "Your codes become the first topics, and need no coded rows. Descriptions help. With a " +
  "larger number of topics, the model finds the rest.";
const LABELS_HINT =
  "If some rows are coded already, their labels become the first topics, and the model learns " +
  "from them. A cell may list several, or be blank.";

/** @typedef {{name: string, description?: string | null, theme?: string | null}} Code */

/**
 * @param {string} draft The name under which typing is kept.
 * @param {Code[]} initial
 * @param {() => void} onChange
 */
export function codebookEditor(draft, initial, onChange) {
  /** @type {Code[]} */
  let codes = [];
  const [list, outcome] = [h("div.stack"), h("div.outcome")];
  const save = () => {
    keep(draft, { ...recall(draft), codes });
    onChange();
  };
  const show = (/** @type {Code[]} */ shown) => {
    codes = shown;
    fill(list, codes.map(row));
  };
  const row = (/** @type {Code} */ code) => {
    const input = (/** @type {"name" | "description"} */ part, /** @type {object} */ limits) => {
      const control = h("input", { value: code[part] ?? "", dir: "auto", ...limits });
      control.addEventListener("input", () => {
        code[part] = control.value;
        save();
      });
      return control;
    };
    const drop = () => {
      show(codes.filter((other) => other !== code));
      save();
      typed.focus();
    };
    return h(
      "div.seed",
      field("Code", input("name", { required: true, maxlength: 200 })),
      field("Description", input("description", { maxlength: 5000 })),
      h("button", { type: "button", onclick: drop, "aria-label": `Remove ${code.name}` }, "Remove"),
    );
  };

  const picker = h("input.unseen", { type: "file" });
  picker.addEventListener("change", async () => {
    const [file] = picker.files ?? [];
    if (!file) return;
    try {
      const reply = await read(file);
      show(reply.codebook);
      save();
      fill(outcome, warnings(reply.warning_details));
    } catch (error) {
      fill(outcome, failure(/** @type {Error} */ (error)));
    }
    picker.value = ""; // The same file can then be chosen again once it is mended.
  });
  const placeholder = "Price: what it costs, and value for money\nStaff\nWaiting time";
  const area = h("textarea.compact", { rows: 4, dir: "auto", placeholder, oninput: onChange });
  const typed = keeping(draft, "typed codes", area);
  show(recall(draft)?.codes ?? structuredClone(initial));

  const element = folded(
    FIELDS.codebook,
    h("p.muted", CODEBOOK_HINT),
    h("div.row", h("label.button", picker, "Choose a sheet of codes")),
    outcome,
    list,
    field("Type or paste codes", typed, "One on each line. A description may follow a colon."),
  );
  const isFilled = () => codes.length > 0 || typed.value.trim() !== "";
  element.open = isFilled();
  const value = async () => {
    const more = typed.value.trim() && (await read(new File([typed.value], "typed codes")));
    return [...codes, ...(more ? more.codebook : [])];
  };
  return { element, isFilled, value };
}

function read(/** @type {File} */ file) {
  const body = new FormData();
  body.append("file", file);
  return post("codebooks/read", body);
}

/**
 * It shows only for a corpus that has such columns. Until they are known, the value is `initial`.
 * @param {string} draft
 * @param {string | string[] | null} initial
 * @param {() => void} onChange
 */
export function labelChoice(draft, initial, onChange) {
  const element = h("div.stack");
  let value = () => initial;
  let latest = "";
  const draw = (/** @type {string[]} */ names) => {
    const [first = null, ...others] = [initial ?? []].flat();
    const menu = keeping(draft, "labels", select([["", "None"], ...names], first));
    const boxes = names.map((name) =>
      keeping(draft, `label ${name}`, checkbox({ value: name, checked: others.includes(name) })),
    );
    const tickRest = () => {
      for (const box of boxes.slice(names.indexOf(menu.value) + 1)) if (!box.checked) box.click();
    };
    const choices = h("div.choices");
    const more = folded(
      "More columns of labels",
      h("p.muted", "Such as Code 2 and Code 3, or a column of ticks for each code."),
      choices,
      h("div", h("button", { type: "button", onclick: tickRest }, "Tick all that follow it")),
    );
    const rest = () => boxes.filter((box) => box.value !== menu.value);
    const ticked = () => rest().flatMap((box) => (box.checked ? [box.value] : []));
    value = () => (menu.value && ticked().length ? [menu.value, ...ticked()] : menu.value || null);
    const suit = () => {
      more.hidden = !menu.value || names.length < 2;
      fill(choices, more.hidden ? [] : rest().map((box) => choice(box, box.value)));
      onChange();
    };
    menu.addEventListener("change", suit);
    more.open = ticked().length > 0;
    fill(element, names.length > 0 && [field(FIELDS.label_column, menu, LABELS_HINT), more]);
    suit();
  };
  const load = async (/** @type {string} */ corpusId) => {
    if (!corpusId || corpusId === latest) return;
    latest = corpusId;
    try {
      /** @type {{items: {name: string, role: string}[]}} */
      const { items } = await get(path`corpora/${corpusId}/columns`);
      const names = items.filter(({ role }) => role === "metadata").map(({ name }) => name);
      if (corpusId === latest) draw(names);
    } catch (error) {
      latest = "";
      const retry = () => load(corpusId);
      fill(element, failure(/** @type {Error} */ (error), retry));
    }
  };
  return { element, load, value: () => value() };
}
