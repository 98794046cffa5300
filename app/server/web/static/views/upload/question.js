/** Turns a refusal that one field would settle into a question. */

import { h } from "../../core/dom.js";
import { valueLabel } from "../../core/labels.js";
import { causeOf, explained } from "../../core/wording.js";
import { prose } from "../../parts/prose.js";
import { notice } from "../../parts/states.js";
import { columnChoices, vocabularyField } from "./corrections.js";

const QUESTIONS = {
  text_columns: "Which columns hold the text?",
  date_order: "Which way round are the dates?",
  on_duplicate_id: "What should happen to rows with the same id?",
  on_repeated_row: "What should happen to these rows?",
  encoding: "How should this file's letters be read?",
  sheet: "Which sheet holds the documents?",
  vocabulary: "Which words do the numbers stand for?",
};
const WAYS_AROUND = {
  date_order: ["Do without dates", { date_column: "none" }],
};

/**
 * @param {import("../../core/api.js").Problem} problem Thrown again if no answer would settle it.
 * @param {import("./draft.js").Draft} draft
 */
export function question(problem, draft) {
  if (!problem.choices && problem.field !== "vocabulary") throw problem;
  const title = QUESTIONS[problem.field] ?? explained(problem).title;
  const asked = notice(title, h("p", prose(causeOf(problem))), answers(problem, draft));
  asked.role = "alert";
  return asked;
}

/** Controls that set a field to one of its choices. */
export function answers({ field, choices }, draft) {
  const answer = (label, changes) =>
    h("button", { type: "button", dir: "auto", onclick: () => draft.change(changes) }, label);
  if (field === "vocabulary") return vocabularyField(draft);
  if (field === "text_columns") {
    const changes = { text_columns: [] };
    const boxes = columnChoices(choices, [], (chosen) => (changes.text_columns = chosen));
    const onclick = () =>
      changes.text_columns.length ? draft.change(changes) : boxes.querySelector("input").focus();
    return [boxes, h("button", { type: "button", onclick }, "Use these columns")];
  }
  return h(
    "div.row",
    choices.map((value) => answer(valueLabel(field, value), { [field]: value })),
    WAYS_AROUND[field] && answer(...WAYS_AROUND[field]),
  );
}
