/** What has happened to a model since a page was drawn, and whether an edit still means the same. */

import { get, getAll, ifMissing } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, path } from "../../core/format.js";
import { ask } from "../../parts/dialog.js";
import { shortList } from "../../parts/layout.js";
import { isInUse } from "../../parts/topics.js";

/** @typedef {{op: string, topic?: number, topics?: number[], word?: string}} Change */
/** @typedef {Change & {document_ids?: string[]}} Edit */
/** @typedef {Change & {model_id: string, description: string}} Step */
/** @typedef {{id: string, tags: import("../../parts/tags.js").Tag[], previous_topics: number[]}} MovedRow */

export const ROW_OPS = ["assign", "tag", "untag", "set_sentiment"];
/** These leave every topic about what it was about. */
const CORRECTIONS = [...ROW_OPS, "add_word", "remove_word"];

/**
 * The steps that lead from one version to another, with those that are undone on the way.
 * @type {(fromId: string, toId: string) => Promise<Step[] | null>} Null if the first is not kept.
 */
export async function stepsBetween(fromId, toId) {
  /** @type {(id: string) => Promise<Step[]>} */
  const history = async (id) => (await get(path`models/${id}/history`)).items;
  /** @type {(steps: Step[], others: Step[]) => Step[]} */
  const beyond = (steps, others) =>
    steps.filter((step) => !others.some((other) => other.model_id === step.model_id));
  const [old, now] = await Promise.all([history(fromId).catch(ifMissing), history(toId)]);
  if (!old) return null;
  const undone = beyond(old, now).map((s) => ({ ...s, description: `Undone: ${s.description}` }));
  return [...undone.reverse(), ...beyond(now, old)];
}

export function stepList(/** @type {Step[]} */ steps) {
  return shortList("ul", steps, (step) => h("li", { dir: "auto" }, step.description), 8);
}

/**
 * Whether edits that were meant for one version may go to the current one. The user is asked,
 * unless the changes in between have nothing to do with them.
 * @type {(edits: Edit[], seenId: string, currentId: string) => Promise<boolean>}
 */
export async function mayCarryOver(edits, seenId, currentId) {
  if (edits.every(({ op }) => op === "undo")) return true; // The service checks an undo itself.
  const steps = await stepsBetween(seenId, currentId);
  const clashing = steps?.filter((step) => edits.some((edit) => clashes(edit, step))) ?? [];
  const nDisputed =
    steps && !clashing.length ? await countDisputed(edits, steps, seenId, currentId) : 0;
  if (steps && !clashing.length && !nDisputed) return true;

  const { items } = await get(path`models/${currentId}/topics`, { top_n: 1 });
  const isPossible = edits.flatMap(topicsOf).every((topic) => isInUse(items[topic]));
  const content = [
    h("p", "It has been edited since the version on this page, so your edit has not been made."),
    steps && stepList(clashing.length ? clashing : steps),
    nDisputed > 0 && h("p", `Someone has given ${count(nDisputed, "row")} of yours other tags.`),
    !isPossible && h("p", "A topic that you chose is no longer there."),
    h("p.muted", "What you have typed or selected is kept."),
  ];
  const yes = isPossible ? "Make my edit anyway" : "";
  const no = "See the current version";
  return Boolean(await ask("This model has changed", yes, content, { no }));
}

/** @type {(change: Change) => number[]} */
const topicsOf = ({ topic, topics }) => [topic ?? [], topics ?? []].flat();

/** @type {(edit: Edit, step: Step) => boolean} */
function clashes(edit, step) {
  if (edit.word && edit.word.toLowerCase() === step.word?.toLowerCase()) return true;
  if (CORRECTIONS.includes(edit.op) && CORRECTIONS.includes(step.op)) return false;
  return topicsOf(edit).some((topic) => topicsOf(step).includes(topic));
}

/**
 * The edits' rows about which a person has decided otherwise in the meantime.
 * @type {(edits: Edit[], steps: Step[], seenId: string, currentId: string) => Promise<number>}
 */
async function countDisputed(edits, steps, seenId, currentId) {
  const named = edits.flatMap((edit) => (edit.document_ids ?? []).map((id) => ({ id, edit })));
  if (!named.length) return 0;
  const query = { moved_since: seenId, max_chars: 0 };
  /** @type {MovedRow[]} */
  const moved = await getAll(path`models/${currentId}/documents`, query);
  /** @type {(edit: Edit, row: MovedRow) => boolean | undefined} */
  const isDisputed = ({ op, topic }, { tags, previous_topics }) => {
    const own = tags.find((tag) => tag.topic === topic);
    if (op === "untag") return own?.confirmed;
    if (op === "assign" && tags.some((tag) => tag.confirmed && tag !== own)) return true;
    const mayRemove = (/** @type {Step} */ step) =>
      step.op === "untag" ? step.topic === topic : step.op === "assign" && tags[0]?.confirmed;
    return !own && previous_topics.some((k) => k === topic) && steps.some(mayRemove);
  };
  const byRow = Map.groupBy(named, ({ id }) => id);
  return moved.filter((row) => byRow.get(row.id)?.some(({ edit }) => isDisputed(edit, row))).length;
}
