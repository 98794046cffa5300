/** The lists of words that a training takes: to leave out, keep whole, join, or keep apart. */

import { h } from "../core/dom.js";
import { FIELDS } from "../core/labels.js";
import { field, listed } from "./fields.js";

const HINTS = {
  extra_stop_words: "With commas, such as your company's name.",
  keep_phrases: "With commas. Each counts as one word: cost of living, Apple Pay.",
  no_stem: "With commas. Then “housing” is not “House”, nor “officer” “office”.",
};
const SYNONYM_LINE = /^([^=]*[^=\s])\s*=(.*\S.*)$/;

/**
 * @param {(name: string, control: any) => any} kept
 * @param {any} like The `preprocessing` to start from.
 * @returns {{element: import("../core/dom.js").Child, value: () => object}}
 */
export function wordLists(kept, like) {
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
export function entriesLost(/** @type {any} */ before, /** @type {any} */ after) {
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
