/** The form that trains a model, afresh or from a base model. */

import { create } from "../core/api.js";
import { h } from "../core/dom.js";
import { path } from "../core/format.js";
import { forget, keep, keeping, recall } from "../core/kept.js";
import { FIELDS, optionsOf } from "../core/labels.js";
import { go } from "../core/router.js";
import { form } from "./actions.js";
import { codebookEditor, labelChoice } from "./codes.js";
import { field, listed, select } from "./fields.js";
import { folded } from "./layout.js";
import { embeddingChoice, trainingSettings } from "./training_settings.js";

const TAGS_HINT =
  "A review or an open answer often says several things, and each can earn a tag. " +
  "A short question has one subject.";

/** A number of topics for a comparison to start from, which grows slowly with the corpus. */
export function suggestedTopics(/** @type {number} */ nDocuments) {
  const rough = Math.sqrt(nDocuments) / 2.4;
  return rough < 8 ? Math.max(2, Math.round(rough)) : Math.min(50, 5 * Math.round(rough / 5));
}

/**
 * @param {object} given
 * @param {string} given.draft The name under which typing is kept.
 * @param {() => string} given.corpusId
 * @param {{n_topics?: number, name: string | null}} given.like A model, or as much of one as is
 *   known, whose settings the form starts from.
 * @param {any} [given.base] The model to retrain from. What the form leaves out follows it.
 * @param {string} [given.label]
 * @param {import("../core/dom.js").Child} [given.before] Fields to put first.
 * @returns {HTMLFormElement & {settings: () => object}}
 */
export function trainingForm({ draft, corpusId, like, base, label = "Train", before }) {
  const input = (part, attributes) => keeping(draft, part, h("input", attributes));
  const min = base?.n_topics ?? 1;
  const size = input("size", { type: "number", min, value: like.n_topics });
  const title = input("name", { value: like.name?.slice(0, 200), maxlength: 200, dir: "auto" });
  const seeds = seedEditor(draft, like.seed_words ?? []);
  const settings = trainingSettings(draft, like, base);
  const embedding = embeddingChoice(draft, like, base);
  const suitLabels = () => {
    size.placeholder = labels.value() ? "One for each label" : "Chosen for you";
    if (codes.isFilled()) size.placeholder = "One for each code";
  };
  const codes = codebookEditor(draft, like.codebook ?? [], suitLabels);
  const tags = keeping(draft, "tags", select(optionsOf("tags_per_row"), like.tags_per_row));
  const labels = labelChoice(draft, like.label_column ?? null, suitLabels);
  suitLabels();
  const chosen = () => ({
    ...settings.value(),
    embedding: embedding.value(),
    tags_per_row: tags.value,
  });
  const train = async () => {
    const model = await create("models", {
      corpus_id: corpusId(),
      base_model_id: base?.id,
      n_topics: size.valueAsNumber || null,
      codebook: await codes.value(),
      label_column: labels.value(),
      name: title.value.trim() || null,
      seed_words: seeds.value(),
      ...chosen(),
    });
    // A corpus's form stays as it was filled in, for the next try. A retraining has a new base.
    if (base) forget(draft);
    go(path`#/models/${model.id}`);
  };
  const hint = base
    ? `Raise it to make room for new topics.${base.n_emptied_topics ? " It counts merged and dissolved ones." : ""}`
    : "Fewer are broader, more are finer.";
  const element = form(
    label,
    train,
    before,
    h("div.fields", field(FIELDS.n_topics, size, hint), field("Model name", title)),
    labels.element,
    h("div.fields", embedding.element, field(FIELDS.tags_per_row, tags, TAGS_HINT)),
    h("div", codes.element, seeds.element, settings.element),
  );
  element.addEventListener("change", () => labels.load(corpusId()));
  labels.load(corpusId());
  return Object.assign(element, { settings: chosen });
}

function seedEditor(draft, initial) {
  const rows = new Map();
  const value = () => [...rows.values()].map((read) => read());
  const save = () => keep(draft, { ...recall(draft), seeds: value() });
  const list = h("div.stack", { oninput: save });
  const addRow = (seed = { name: "", words: [] }) => {
    const name = h("input", { value: seed.name, required: true, maxlength: 200, dir: "auto" });
    const words = h("input", { value: seed.words.join(", "), required: true, dir: "auto" });
    const drop = () => {
      rows.delete(row);
      row.remove();
      save();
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
  for (const seed of recall(draft)?.seeds ?? initial) addRow(seed);
  const lead =
    "Name a topic that you expect and give a few of its words. The model finds the rest.";
  const element = folded(FIELDS.seed_words, h("p.muted", lead), list, h("div", add));
  element.open = rows.size > 0;
  return { element, value };
}
