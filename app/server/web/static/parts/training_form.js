/** The form that trains a model, afresh or from a base model. */

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { path } from "../core/format.js";
import { go } from "../core/router.js";
import { form } from "./actions.js";
import { checkbox, choice, field, listed, select } from "./fields.js";
import { folded } from "./layout.js";

const EFFORTS = [
  ["0.3", "Quick draft"],
  ["1", "Standard"],
  ["4", "Thorough"],
];
const METHODS = [
  ["collapsed", "Collapsed (recommended)"],
  ["vb", "Variational EM"],
];
const SWITCHES = {
  stem: "Count the forms of a word as one",
  phrases: "Join frequent phrases",
  strip_boilerplate: "Ignore signatures and other boilerplate",
};

/** A number of topics to start from, which grows slowly with the corpus. */
export function suggestedTopics(/** @type {number} */ nDocuments) {
  const rough = Math.sqrt(nDocuments) / 2.4;
  return rough < 8 ? Math.max(2, Math.round(rough)) : Math.min(50, 5 * Math.round(rough / 5));
}

/**
 * @param {object} given
 * @param {() => string} given.corpusId
 * @param {number} given.nTopics
 * @param {string} given.name
 * @param {any} [given.base] The model to retrain from. What the form leaves out follows it.
 * @param {import("../core/dom.js").Child} [given.before] Fields to put first.
 */
export function trainingForm({ corpusId, nTopics, name, base, before }) {
  const size = h("input", {
    type: "number",
    required: true,
    min: base?.n_topics ?? 1,
    value: nTopics,
  });
  const title = h("input", { value: name.slice(0, 200), maxlength: 200, dir: "auto" });
  const seeds = seedEditor(base?.seed_words ?? []);
  const settings = moreSettings(base);
  const train = async () => {
    const model = await post("models", {
      corpus_id: corpusId(),
      base_model_id: base?.id,
      n_topics: size.valueAsNumber,
      name: title.value.trim() || null,
      seed_words: seeds.value(),
      ...settings.value(),
    });
    go(path`#/models/${model.id}`);
  };
  const hint = base
    ? "Raise it to make room for new topics."
    : "Fewer are broader, more are finer.";
  return form(
    base ? "Retrain" : "Train",
    train,
    before,
    h("div.fields", field("Number of topics", size, hint), field("Model name", title)),
    h("div", seeds.element, settings.element),
  );
}

function seedEditor(initial) {
  const rows = new Map();
  const list = h("div.stack");
  const addRow = (seed = { name: "", words: [] }) => {
    const name = h("input", { value: seed.name, required: true, maxlength: 200, dir: "auto" });
    const words = h("input", { value: seed.words.join(", "), required: true, dir: "auto" });
    const drop = () => {
      rows.delete(row);
      row.remove();
      add.focus();
    };
    const remove = h("button", { type: "button", onclick: drop }, "Remove");
    const row = h(
      "div.seed",
      field("Topic name", name),
      field("Words, with commas", words),
      remove,
    );
    rows.set(row, () => ({ name: name.value.trim(), words: listed(words.value) }));
    list.append(row);
    return name;
  };
  const add = h(
    "button",
    { type: "button", onclick: () => addRow().focus() },
    "Add a seeded topic",
  );
  for (const seed of initial) addRow(seed);
  const lead =
    "Name a topic that you expect and give a few of its words. The model finds the rest.";
  return {
    element: folded("Seed words", h("p.muted", lead), list, h("div", add)),
    value: () => [...rows.values()].map((read) => read()),
  };
}

function moreSettings(base) {
  const effort = select(EFFORTS, "1");
  const method = select(METHODS, base?.method);
  const seed = h("input", { type: "number", required: true, min: 0, value: base?.seed ?? 0 });
  const share = { type: "number", required: true, min: 0, max: 0.95, step: "any" };
  const spike = h("input", { ...share, value: base?.spike_share ?? 0.2 });
  const text = base ? null : textSettings();
  const fields = h(
    "div.fields",
    field("Effort", effort, "More takes longer and fits closer."),
    field("Method", method),
    field("Background share", spike, "Of words, expected. 0 is plain LDA."),
    field("Random seed", seed, "The same seed gives the same model."),
  );
  return {
    element: folded("More settings", text?.element, fields),
    value: () => ({
      effort: Number(effort.value),
      method: method.value,
      spike_share: spike.valueAsNumber,
      seed: seed.valueAsNumber,
      preprocessing: text?.value(),
    }),
  };
}

function textSettings() {
  const ignored = h("input", { dir: "auto" });
  const language = h("input", { placeholder: "Detected" });
  const boxes = Object.keys(SWITCHES).map((name) => checkbox({ name, checked: true }));
  const fields = h(
    "div.fields",
    field("Words to leave out", ignored, "With commas, such as your company's name."),
    field("Language", language, "A code such as en, de or zh."),
  );
  const turnedOff = () => boxes.filter((box) => !box.checked).map((box) => [box.name, false]);
  return {
    element: [
      fields,
      h(
        "div.choices",
        boxes.map((box) => choice(box, SWITCHES[box.name])),
      ),
    ],
    value: () => ({
      language: language.value.trim() || null,
      extra_stop_words: listed(ignored.value),
      ...Object.fromEntries(turnedOff()),
    }),
  };
}
