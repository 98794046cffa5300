/** Making an edit, which gives the model a new version, and staying on the same page in that. */

import { create, get, patch, post, Problem } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { refresh, remember } from "../../core/router.js";
import { ask } from "../../parts/dialog.js";
import { isUnderWay, jobProgress } from "../../parts/job.js";

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */

let isBusy = false;
/** The last request that was sent. If its reply was lost, the newer version may be its own. */
let lastSent = "";
/** The topics' sizes before the step that led to a version. */
let before = { modelId: null, topics: [] };

/** The rows that a topic gained in this tab's last step. @type {(visit: ModelVisit, topic: any) => number} */
export function gainOf({ model }, { topic, n_documents }) {
  return before.modelId === model.id ? n_documents - (before.topics[topic]?.n_documents ?? 0) : 0;
}

/** @type {(visit: ModelVisit, edits: object[]) => Promise<any>} The new version. */
export function makeVersion({ model }, edits) {
  return alone(async () => {
    const route = path`models/${model.id}`;
    const request = JSON.stringify([route, edits]);
    if (request !== lastSent && !model.superseded && (await get(route)).superseded) {
      const detail = "This model has just been edited elsewhere. Reload the page to see how.";
      throw new Problem({ status: 409, code: "conflict", detail });
    }
    lastSent = request;
    const version = await create(`${route}/edits`, { edits });
    if (!isUnderWay(version)) return version;
    await waitFor(version.job_id);
    return get(path`models/${version.id}`);
  });
}

/**
 * Draws this page again in another version.
 * @param {ModelVisit} visit
 * @param {any} version
 * @param {string} news
 * @param {number | ""} [topic] The one to show, if not the same.
 */
export function arrive(visit, version, news, topic) {
  before = { modelId: version.id, topics: visit.topics };
  if (visit.signal.aborted) return toast(news); // the user has moved on
  const [address, search] = inVersion(version).split("?");
  const query = new URLSearchParams(search);
  if (topic !== undefined) query.set("topic", topic);
  remember(query.size ? `${address}?${query}` : address);
  return alone(refresh).then(() => toast(news));
}

/** The address of this page in another version. */
export function inVersion(/** @type {{id: string}} */ version) {
  return location.hash.replace(/^#\/models\/[^/?]+/, path`#/models/${version.id}`);
}

/** @type {(visit: ModelVisit, edits: object[]) => Promise<void>} */
export async function edit(visit, edits) {
  const version = await makeVersion(visit, edits);
  await arrive(visit, version, version.last_edit);
}

/**
 * Asks for an edit in a dialog, which stays to show a refusal.
 * @param {ModelVisit} visit
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.yes
 * @param {import("../../core/dom.js").Child} question.content
 * @param {() => object[]} question.edits
 * @param {(version: any) => unknown} [question.afterwards] May give the topic to show.
 */
export async function askToEdit(visit, { title, yes, content, edits, afterwards }) {
  let version = null;
  let making = null;
  const make = async () => (version ??= await makeVersion(visit, edits()));
  await ask(title, yes, content, { check: () => (making = make()) });
  await making?.catch(() => null); // Escape closes the dialog, but cannot call an edit back
  if (version) await arrive(visit, version, version.last_edit, await afterwards?.(version));
}

/** @type {(visit: ModelVisit, version: {id: string}, news: string) => Promise<void>} */
export async function restore(visit, version, news) {
  await arrive(visit, await alone(() => post(path`models/${version.id}/restore`)), news);
}

/** @type {(model: {id: string}, topic: number, name: string | null) => Promise<any>} */
export const setName = (model, topic, name) =>
  patch(path`models/${model.id}/topics/${topic}`, { name });

/** Two edits at once would both start from the same version, and the second undo the first. */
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

/** On a large corpus an edit is a job. */
async function waitFor(jobId) {
  const { promise, resolve } = Promise.withResolvers();
  const progress = jobProgress(jobId, new AbortController().signal, resolve);
  const attributes = { "aria-label": "Editing", oncancel: (event) => event.preventDefault() };
  const dialog = h("dialog", attributes, h("div.stack", h("h2", "Editing"), progress));
  document.body.append(dialog);
  dialog.showModal();
  const job = await promise;
  dialog.close();
  dialog.remove();
  if (job.status === "succeeded") return;
  throw new Problem(
    job.error ?? { status: 409, title: "Canceled", detail: "Nothing has changed." },
  );
}
