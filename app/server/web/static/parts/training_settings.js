/** The settings of a training whose defaults suit most people. */

import { h } from "../core/dom.js";
import { keeping, recall } from "../core/kept.js";
import { FIELDS, optionsOf, valueLabel } from "../core/labels.js";
import { checkbox, choice, field, listed, select } from "./fields.js";
import { folded } from "./layout.js";

const SWITCHES = ["stem", "phrases", "strip_boilerplate"];
const EFFORTS = [0.3, 1, 4];
const HINTS = {
  extra_stop_words: "With commas, such as your company's name.",
  keep_phrases: "With commas. Each counts as one word: cost of living, Apple Pay.",
  no_stem: "With commas. Then “housing” is not “House”, nor “officer” “office”.",
};
const SYNONYM_LINE = /^([^=]*[^=\s])\s*=(.*\S.*)$/;

/**
 * @param {string} draft The name under which typing is kept.
 * @param {any} like The settings to start from.
 * @param {any} [base] In a retraining, its text processing holds, and lists of words add to its.
 */
export function trainingSettings(draft, like, base) {
  const names = [];
  const kept = (name, control) => (names.push(name), keeping(draft, name, control));
  const efforts = [...new Set([...EFFORTS, like.effort ?? 1])].map(String);
  const labelled = efforts.map((value) => [value, valueLabel("effort", value)]);
  const effort = kept("effort", select(labelled, String(like.effort ?? 1)));
  const method = kept("method", select(optionsOf("method"), like.method));
  const number = { type: "number", required: true, min: 0 };
  const seed = kept("seed", h("input", { ...number, value: like.seed ?? 0 }));
  const share = { ...number, max: 0.95, step: "any", value: like.spike_share ?? 0.2 };
  const spike = kept("spike_share", h("input", share));
  const text = base ? changedWords(kept, like, base) : textSettings(kept, like.preprocessing ?? {});
  const fields = h(
    "div.fields",
    field(FIELDS.effort, effort, "More takes longer and fits closer."),
    field(FIELDS.method, method),
    field(FIELDS.spike_share, spike, "Of words, expected. 0 is plain LDA."),
    field(FIELDS.seed, seed, "The same seed gives the same model."),
  );
  const element = folded(FIELDS.preprocessing, text.element, fields);
  element.open = names.some((name) => name in (recall(draft) ?? {}));
  const value = () => ({
    effort: Number(effort.value),
    method: method.value,
    spike_share: spike.valueAsNumber,
    seed: seed.valueAsNumber,
    preprocessing: text.value(),
  });
  return { element, value };
}

/**
 * The choice between an encoder and words only.
 * @param {string} draft
 * @param {{embedding?: string | null}} like
 * @param {any} [base] A retraining keeps its encoder, if it has one.
 */
export function embeddingChoice(draft, { embedding = "auto" }, base) {
  const named = embedding === "auto" ? null : embedding;
  const meaning = valueLabel("embedding", "auto");
  const options = [
    !(named && named === base?.embedding) && ["auto", `${meaning} (recommended)`],
    named && [named, `${meaning}, with ${named}`],
    ["", valueLabel("embedding", null)],
  ];
  const menu = keeping(draft, "embedding", select(options.filter(Boolean), embedding ?? ""));
  const hint =
    "Meaning puts “charged twice” with “duplicate payment”, and tags short texts better. " +
    "Words only is quicker, and needs no download. No text leaves this service.";
  return { element: field(FIELDS.embedding, menu, hint), value: () => menu.value || null };
}

function changedWords(kept, like, base) {
  // A second try starts from what the first one asked for.
  const asked = Object.entries(like.preprocessing).filter(([, list]) => list !== null);
  const lists = wordLists(kept, { ...base.preprocessing, ...Object.fromEntries(asked) });
  const value = () => {
    const wanted = lists.value();
    return { ...wanted, drop_inherited: entriesLost(base.preprocessing, wanted) };
  };
  return { element: lists.element, value };
}

function textSettings(kept, like) {
  const input = (name, value, more) => kept(name, h("input", { value, ...more }));
  const lists = wordLists(kept, like);
  const language = input("language", like.language, { placeholder: "Detected" });
  const most = { type: "number", min: 1, placeholder: "To suit the corpus" };
  const vocabulary = input("max_vocabulary", like.max_vocabulary, most);
  const boxes = SWITCHES.map((name) => kept(name, checkbox({ name, checked: like[name] ?? true })));
  const fields = h(
    "div.fields",
    field(FIELDS.language, language, "Such as English, de or zh."),
    field(FIELDS.max_vocabulary, vocabulary),
  );
  const switches = boxes.map((box) => choice(box, FIELDS[box.name]));
  return {
    element: [lists.element, fields, h("div.choices", switches)],
    value: () => ({
      ...like, // with whatever was set through the API and has no control here
      language: language.value.trim() || null,
      ...lists.value(),
      max_vocabulary: vocabulary.valueAsNumber || null,
      ...Object.fromEntries(
        boxes.map((box) => [box.name, box.checked && (like[box.name] || null)]),
      ),
    }),
  };
}

/**
 * @param {(name: string, control: any) => any} kept
 * @param {any} like The `preprocessing` to start from.
 * @returns {{element: import("../core/dom.js").Child, value: () => object}}
 */
function wordLists(kept, like) {
  const inputs = Object.keys(HINTS).map((name) =>
    kept(name, h("input", { name, value: like[name]?.join(", "), dir: "auto" })),
  );
  const synonyms = h("textarea.compact", { rows: 2, dir: "auto" }, synonymLines(like).join("\n"));
  kept("synonyms", synonyms);
  const lines = () => synonyms.value.split("\n").filter((line) => line.trim());
  const check = () => {
    const bad = lines().find((line) => !SYNONYM_LINE.test(line));
    synonyms.setCustomValidity(bad ? `Write “${bad}” as: word = spelling, spelling` : "");
  };
  synonyms.addEventListener("input", check);
  check();
  const value = () => {
    const groups = new Map();
    for (const [, word, others] of lines().map((line) => line.match(SYNONYM_LINE) ?? [])) {
      if (word) groups.set(word, [...(groups.get(word) ?? []), ...listed(others)]);
    }
    const lists = inputs.map((input) => [input.name, listed(input.value)]);
    return { ...Object.fromEntries(lists), synonyms: Object.fromEntries(groups) };
  };
  const hint = "One word on each line: refund = reimbursement, money back";
  const fields = inputs.map((input) => field(FIELDS[input.name], input, HINTS[input.name]));
  return { element: [fields, field(FIELDS.synonyms, synonyms, hint)], value };
}

/** The phrases, unstemmed words and synonyms that one `preprocessing` has and the next lacks. */
function entriesLost(/** @type {any} */ before, /** @type {any} */ after) {
  const lost = (had, has) => (had ?? []).filter((entry) => !has?.includes(entry));
  const synonyms = new Map(Object.entries(after.synonyms));
  return [
    ...lost(before.keep_phrases, after.keep_phrases),
    ...lost(before.no_stem, after.no_stem),
    ...Object.entries(before.synonyms ?? {}).flatMap(([word, had]) =>
      lost(had, synonyms.get(word)),
    ),
  ];
}

export function synonymLines(/** @type {{synonyms?: object | null}} */ { synonyms }) {
  return Object.entries(synonyms ?? {}).map(([word, others]) => `${word} = ${others.join(", ")}`);
}
