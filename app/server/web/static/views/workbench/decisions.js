/** What the user has decided in the review, kept by the tab until it is sent as one edit. */

import { fill, h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { action } from "../../parts/actions.js";
import { card } from "../../parts/layout.js";
import { toneMark } from "../../parts/tones.js";
import { isInUse, topicLabel } from "../../parts/topics.js";
import { arrive, editsOf, makeVersion } from "./editing.js";

/** @typedef {import("./questions.js").Answer & {text: string}} Decision */
/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */

const DECISIONS_SHOWN = 6;
const VERBS = { tag: "Mentions ", set_sentiment: "Mentions ", untag: "Does not mention " };

/**
 * By the row's id, oldest first. A decision follows its topic into a merge, unless it denies
 * that topic. If its topic is gone, the row is undecided again.
 * @type {(visit: ModelVisit) => Map<string, Decision>}
 */
export function decisionsOf({ model, topics }) {
  const heir = (topic) =>
    Number.isInteger(topics[topic]?.merged_into) ? heir(topics[topic].merged_into) : topic;
  const follow = (change) =>
    change.op === "untag" ? change : { ...change, topic: heir(change.topic) };
  const decisions = (recall(`decisions ${model.lineage_id}`) ?? [])
    .map(([id, decision]) => [id, { ...decision, changes: decision.changes?.map(follow) }])
    .filter(([, { changes }]) => changes?.every(({ topic }) => isInUse(topics[topic])));
  return new Map(decisions);
}

/** @type {(visit: ModelVisit, decisions: Map<string, Decision>) => void} */
export function keepDecisions({ model }, decisions) {
  keep(`decisions ${model.lineage_id}`, [...decisions]);
}

/**
 * @param {ModelVisit} visit
 * @param {Map<string, Decision>} decisions
 * @param {() => void} onChange
 * @returns {HTMLElement & {update: () => void, apply: () => void}}
 */
export function decisionsCard(visit, decisions, onChange) {
  const apply = action(
    "",
    async () => {
      const sent = new Map(decisions);
      if (!sent.size) return;
      const drop = (ids) => (ids.forEach((id) => decisions.delete(id)), onChange());
      const edits = editsOf([...sent.keys()], (id) => sent.get(id).changes);
      const version = await makeVersion(visit, edits).catch((error) => {
        if (error.unknown_ids) drop(error.unknown_ids);
        throw error;
      });
      drop([...sent.keys()]); // but not those made meanwhile
      await arrive(visit, version, "The model has learned from your decisions.");
    },
    "button.primary",
  );
  const entry = ([id, decision]) => {
    const { changes, stays, text } = decision;
    const said = ({ op, topic, sentiment }) =>
      h(
        "div",
        VERBS[op] ?? (stays ? "Stays in " : "Goes to "),
        topicLabel(visit.topics[topic]),
        " ",
        toneMark(sentiment),
      );
    const onclick = () => (decisions.delete(id), onChange(), list.focus());
    const label = `Take back the decision on ${text}`;
    return h(
      "li",
      h("p", { dir: "auto" }, text),
      h(
        "div.pair",
        h("div", changes.map(said)),
        h("button.link", { type: "button", "aria-label": label, onclick }, "Take back"),
      ),
    );
  };
  const tally = h("p", { role: "status" });
  const list = h("ul.entries.decisions", { tabindex: -1 });
  const update = () => {
    const nMoved = decisions.size - [...decisions.values()].filter(({ stays }) => stays).length;
    const made = `${number(decisions.size - nMoved)} confirmed, ${number(nMoved)} corrected.`;
    tally.textContent = decisions.size ? made : "None yet.";
    apply.firstChild.hidden = !decisions.size;
    apply.firstChild.textContent = `Apply ${count(decisions.size, "decision")}`;
    fill(list, [...decisions].slice(-DECISIONS_SHOWN).reverse().map(entry));
  };
  update();
  const lead = "This tab keeps them until you apply them, as one edit. Ctrl+Enter does it too.";
  const element = card("Your decisions", lead, tally, apply, list);
  return Object.assign(element, { update, apply: () => apply.firstChild.click() });
}
