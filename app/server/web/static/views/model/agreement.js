/** How well a model that learned from labels agrees with them. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, percent } from "../../core/format.js";
import { card, shortList } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { bar, colorOf, isInUse, topicLink } from "../../parts/topics.js";

const FIRST_TOPICS = 8;

/**
 * Nothing for a model without labels.
 * @param {import("./frame.js").ModelVisit} visit
 * @param {number} [only] One topic's number.
 */
export function agreementCard({ model, topics, signal: pageSignal }, only) {
  if (!model.label_column) return null;
  const figures = region(pageSignal, async (signal) => {
    const { label_agreement: all } = await get(path`models/${model.id}/metrics`, {}, signal);
    const isListed = ({ topic }) => isInUse(topics[topic]) && (only ?? topic) === topic;
    const worstFirst = (all?.topics ?? [])
      .filter(isListed)
      .sort((a, b) => (a.agreement ?? 2) - (b.agreement ?? 2));
    if (!worstFirst.length) return empty("No label stands for this topic.");
    const item = (label) => labelItem(model, topics, label);
    return [
      only === undefined && overall(all),
      shortList("ul.entries", worstFirst, item, FIRST_TOPICS),
    ];
  });
  const lead = [
    "How often a row gets its label from ",
    h("bdi", `“${model.label_column}”`),
    ` when that is hidden from the model${model.n_edits ? ", as measured before any edit" : ""}.`,
  ];
  return card("Agreement with your labels", lead, figures);
}

function overall({ agreement, n_checked, note }) {
  if (agreement === null) return h("p.muted", note);
  const figure = h("strong", percent(agreement));
  return h("p", figure, ` of ${count(n_checked, "labelled text")}. The weakest topics come first.`);
}

function labelItem(model, topics, { topic, agreement, n_labelled, confused_with, note }) {
  const other = topics[confused_with];
  return h(
    "li.colored.agreement",
    { style: colorOf(topic) },
    h("div.pair", topicLink(model.id, topics[topic]), h("strong", percent(agreement))),
    agreement !== null && bar(agreement),
    h(
      "small",
      `${number(n_labelled)} labelled. `,
      isInUse(other) && ["Most often taken for ", topicLink(model.id, other), " "],
      note,
    ),
  );
}
