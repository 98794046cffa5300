/** Making an edit, which gives the model a new version, and staying on the same page in that. */

import { create, get, patch, post, Problem } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, path } from "../../core/format.js";
import { forget, keep, recall } from "../../core/kept.js";
import { refresh, remember } from "../../core/router.js";
import { ask } from "../../parts/dialog.js";
import { isUnderWay, jobProgress } from "../../parts/job.js";
import { mayCarryOver, stepList, stepsBetween } from "./conflicts.js";

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */
/** @typedef {{op: string, topic: number, sentiment?: string}} RowChange An edit without its rows. */

const STEPS_KEPT = 50;

let isBusy = false;
/** Where the last request went. A second try goes there too, in case only the reply was lost. */
let lastTry = {};

/** This tab's own steps in a model, oldest first, for Undo and Redo. */
export const ownSteps = (model) => recall(`steps ${model.lineage_id}`) ?? { done: [], undone: [] };
export const isEditStep = (step) => step.topic === undefined && !step.topicIds;
export const keepSteps = (model, steps) => keep(`steps ${model.lineage_id}`, steps);

export function addStep(model, step) {
  keepSteps(model, { done: [...ownSteps(model).done, step].slice(-STEPS_KEPT), undone: [] });
}

/** Steps and decisions quote names and rows, which this tab must not keep past an erasure. */
export function forgetErased(model, /** @type {number} */ nErased) {
  const [seen, waiting] = [`erased ${model.lineage_id}`, `decisions ${model.lineage_id}`];
  if (recall(seen) === nErased) return;
  keep(seen, nErased);
  const edits = ownSteps(model).done.filter(isEditStep);
  const bare = ({ made, before, after }) => ({ text: "Your earlier edit.", made, before, after });
  keepSteps(model, { done: edits.map(bare), undone: [] });
  const unquoted = ([id, decision]) => [id, { ...decision, text: id }];
  keep(waiting, recall(waiting)?.map(unquoted) ?? []);
}

/** How this tab came to the version shown: from the version `since`, with `notes` for the user. */
export const lastMove = (model) => recall(`move to ${model.id}`);
const noteMove = (since, id, notes = []) => keep(`move to ${id}`, { since, notes });

/** @type {(visit: ModelVisit, edits: object[], text?: string) => Promise<any>} The new version. */
export async function makeVersion(visit, edits, text) {
  const { version, before } = await sendEdits(visit, edits, visit.model.id);
  // To undo the latest edit makes no version: it restores the one before.
  const made = version.parent_model_id === before && version.id;
  addStep(visit.model, { text: text ?? version.last_edit, edits, made, before, after: version.id });
  return version;
}

/**
 * The service takes edits of the current version only, one at a time. So this waits for any other
 * edit, follows the model if the edits still make sense there, and leaves out rows that are gone.
 * If the user would rather look first, it shows the current version and throws an AbortError.
 * @type {(visit: ModelVisit, edits: any[], meantFor: string) => Promise<any>} The new
 *   `version`, and the id of the one that was current `before`.
 */
export function sendEdits(visit, edits, meantFor) {
  const request = JSON.stringify([meantFor, edits]);
  const isRetry = request === lastTry.request;
  const attempt = (lastTry = isRetry
    ? lastTry
    : { request, id: meantFor, edits, notes: new Set() });
  const recover = async (error) => {
    const { job_id, current_model_id: id, unknown_ids } = error;
    if (unknown_ids?.length) {
      const others = withoutRows(attempt.edits, new Set(unknown_ids));
      if (!others.length) throw error;
      attempt.edits = others;
      attempt.notes.add(`Left out ${count(unknown_ids.length, "row")} no longer in the corpus.`);
    } else if (job_id) await waitFor(job_id, false);
    else if (!id || id === attempt.id) throw error;
    else if (await mayCarryOver(attempt.edits, attempt.id, id)) {
      attempt.id = id;
      attempt.notes.add("The model had been edited meanwhile, and keeps those edits too.");
    } else {
      noteMove(attempt.id, id);
      await showVersion(visit, { id });
      toast("Your edit was not made. This is the current version.");
      throw new DOMException("The user has called the edit off.", "AbortError");
    }
  };
  return alone(async () => {
    let version;
    while (!version) version = await sendOnce(attempt).catch(recover);
    lastTry = {};
    noteMove(attempt.id, version.id, [...attempt.notes]);
    return { version, before: attempt.id };
  });
}

async function sendOnce({ id, edits }) {
  const version = await create(path`models/${id}/edits`, { edits });
  if (!isUnderWay(version)) return version;
  const { status, error } = await waitFor(version.job_id, true);
  if (status === "succeeded") return get(path`models/${version.id}`);
  throw new Problem(error ?? { status: 409, title: "Canceled", detail: "Nothing has changed." });
}

/** The changes that give a row these topics and no other. @type {(topics: number[]) => RowChange[]} */
export const giving = (topics) => topics.map((topic, n) => ({ op: n ? "tag" : "assign", topic }));

/**
 * One edit for all the rows of each change. An `assign` clears a row's tags, so those come first.
 * @type {(ids: string[], changesOf: (id: string) => RowChange[]) => object[]}
 */
export function editsOf(ids, changesOf) {
  const changes = ids.flatMap((id) => changesOf(id).map((change) => ({ id, change })));
  return [...Map.groupBy(changes, ({ change }) => JSON.stringify(change)).values()]
    .map((same) => ({ ...same[0].change, document_ids: same.map(({ id }) => id) }))
    .sort((a, b) => (b.op === "assign") - (a.op === "assign"));
}

function withoutRows(edits, gone) {
  return edits
    .map((edit) => ({ ...edit, document_ids: edit.document_ids?.filter((id) => !gone.has(id)) }))
    .filter(({ document_ids }) => document_ids?.length !== 0);
}

/**
 * Draws this page again in another version.
 * @param {ModelVisit} visit
 * @param {any} version
 * @param {string} news
 * @param {number | ""} [topic] The one to show, if not the same.
 */
export async function arrive(visit, version, news = version.last_edit, topic) {
  await alone(() => showVersion(visit, version, topic));
  // The count of moved rows may have scrolled out of sight.
  const moved = document.querySelector(".moved strong")?.textContent;
  toast(moved ? `${news} ${moved}` : news);
}

/** It follows a user who has moved on meanwhile, but not out of this model. */
function showVersion(visit, version, topic) {
  if (!visit.versions.some(({ id }) => location.hash.includes(id)) && visit.signal.aborted) return;
  const [address, search] = inVersion(version).split("?");
  const query = new URLSearchParams(search);
  if (topic !== undefined && !visit.signal.aborted) query.set("topic", topic);
  remember(query.size ? `${address}?${query}` : address);
  return refresh();
}

/** The address of this page in another version. */
export function inVersion(/** @type {{id: string}} */ version) {
  return location.hash.replace(/^#\/models\/[^/?]+/, path`#/models/${version.id}`);
}

/**
 * Asks for an edit in a dialog, which stays to show a refusal.
 * @param {ModelVisit} visit
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.yes
 * @param {import("../../core/dom.js").Child} question.content
 * @param {() => object[]} question.edits
 * @param {string} [question.draft] Under which the answers are kept, until it is made or canceled.
 * @param {(version: any) => unknown} [question.afterwards] May give the topic to show.
 */
export async function askToEdit(visit, { title, yes, content, edits, draft, afterwards }) {
  let making = null;
  const make = async () => makeVersion(visit, edits());
  await ask(title, yes, content, { check: () => (making = make()) });
  const version = await making?.catch(() => null); // Escape cannot call an edit back
  if (draft && (version || !visit.signal.aborted)) forget(draft);
  if (version) await arrive(visit, version, version.last_edit, afterwards?.(version));
}

/** Makes a version current, or gets 409 unless `expected` still is. */
export async function switchVersion(/** @type {string} */ id, /** @type {string} */ expected) {
  const restored = () => post(path`models/${id}/restore`, { expected_model_id: expected });
  await alone(restored).catch((error) => {
    if (error.current_model_id !== id) throw error; // else an earlier try has done it
  });
  noteMove(expected, id);
}

/** Goes back to a version, once the user has seen what that undoes. @param {ModelVisit} visit */
export async function askToRestore(visit, /** @type {string} */ id) {
  const before = (await get(path`models/${id}`)).current_model_id;
  const content = [
    h("p", "It changes the model for everyone. Names and themes stay as they are."),
    stepList((await stepsBetween(before, id)) ?? []),
  ];
  if (!(await ask("Make this version current?", "Make current", content))) return;
  await switchVersion(id, before);
  addStep(visit.model, { text: "Made another version current.", before, after: id });
  await arrive(visit, { id }, "This version is now the current one.");
}

/** Sets a topic's name, theme or hidden flag, which all versions share. */
export async function changeTopic(
  model,
  /** @type {number} */ topic,
  /** @type {object} */ change,
) {
  const through = (id) => patch(path`models/${id}/topics/${topic}`, change);
  return through(model.id).catch((error) => {
    if (error.status !== 404 || !error.current_model_id) throw error;
    return through(error.current_model_id); // the page's version is no longer kept
  });
}

/** The same, as a step that can be undone. @type {(model: any, topic: any, change: object) => Promise<void>} */
export async function saveTopic(model, old, change) {
  const saved = await changeTopic(model, old.topic, change);
  const partsOf = (topic) => ({
    shown: Object.fromEntries(Object.keys(change).map((key) => [key, topic[key]])),
    isAutomatic: "name" in change && topic.named_by === "model",
  });
  const text =
    old.name === saved.name
      ? `Changed “${old.name}”.`
      : `Renamed “${old.name}” to “${saved.name}”.`;
  addStep(model, { text, topic: old.topic, before: partsOf(old), after: partsOf(saved) });
}

/** It looks by a timer, so that it cannot come between an edit and the drawing of its version. */
export async function untilFree() {
  while (isBusy) await new Promise((resolve) => setTimeout(resolve, 50));
}

/** A tab takes one step at a time, so that a key pressed twice does not act on an old page. */
async function alone(act) {
  if (isBusy) {
    const detail = "The last change is still being made.";
    throw new Problem({ status: 429, title: "One moment", detail });
  }
  isBusy = true;
  document.body.classList.add("working");
  try {
    return await act();
  } finally {
    isBusy = false;
    document.body.classList.remove("working");
  }
}

/** On a large corpus an edit is a job. The user can cancel their own, or stop waiting for another. */
async function waitFor(jobId, isOwn) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const watching = new AbortController();
  const stop = () => (watching.abort(), reject(watching.signal.reason));
  const title = isOwn ? "Editing" : "Another edit comes before yours";
  const content = h(
    "div.stack",
    h("h2", title),
    jobProgress(jobId, watching.signal, resolve, isOwn),
    !isOwn && h("div", h("button", { type: "button", onclick: stop }, "Stop waiting")),
  );
  const oncancel = (event) => (isOwn ? event.preventDefault() : stop());
  const dialog = h("dialog", { "aria-label": title, oncancel }, content);
  document.body.append(dialog);
  dialog.showModal();
  return promise.finally(() => (dialog.close(), dialog.remove()));
}
