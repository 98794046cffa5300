/** What the user has decided in the review, kept by the tab until it is sent as one edit. */

import { keep, recall } from "../../core/kept.js";
import { isInUse } from "../../parts/topics.js";

/** @typedef {{topic: number, was: number, text: string}} Decision */
/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */

/**
 * By the row's id, oldest first. A decision follows its topic into a merge. If its topic is gone,
 * the row is undecided again.
 * @type {(visit: ModelVisit) => Map<string, Decision>}
 */
export function decisionsOf({ model, topics }) {
  const heir = (topic) =>
    Number.isInteger(topics[topic]?.merged_into) ? heir(topics[topic].merged_into) : topic;
  const decisions = (recall(`decisions ${model.lineage_id}`) ?? [])
    .map(([id, decision]) => [id, { ...decision, topic: heir(decision.topic) }])
    .filter(([, { topic }]) => isInUse(topics[topic]));
  return new Map(decisions);
}

/** @type {(visit: ModelVisit, decisions: Map<string, Decision>) => void} */
export function keepDecisions({ model }, decisions) {
  keep(`decisions ${model.lineage_id}`, [...decisions]);
}

export function editsFor(/** @type {Map<string, Decision>} */ decisions) {
  const byTopic = Map.groupBy(decisions.keys(), (id) => decisions.get(id).topic);
  return [...byTopic].map(([topic, document_ids]) => ({ op: "assign", topic, document_ids }));
}
