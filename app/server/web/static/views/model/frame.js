/** What all of a model's pages share: its heading, its tabs, and the wait while it trains. */

import { find, get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, nameOf, path, withQuery } from "../../core/format.js";
import { readBy } from "../../core/labels.js";
import { go, leave, refresh, remember } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action, deleteButton } from "../../parts/actions.js";
import { aliasFact, allAliases, modelTitle, topicCount } from "../../parts/entries.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";
import { notice, weakKey } from "../../parts/states.js";
import { hasSeveral, inUse } from "../../parts/topics.js";
import { trainingForm } from "../../parts/training_form.js";
import { askToRestore, forgetErased, inVersion } from "../workbench/editing.js";

/**
 * @typedef {object} ModelData
 * @property {any} model For an `infer` key, only `n_topics`, `tags_per_row` and, as `id`, its name in the address.
 * @property {string} title
 * @property {any} corpus Null if it was deleted, the model was imported, or the key cannot see it.
 * @property {any[]} versions Of this model, newest first.
 * @property {any[]} aliases Of every model, each with its `model`.
 * @property {import("../../parts/topics.js").Topic[]} topics By number.
 * @property {any} [tally] The rest of the `/topics` reply: the counts of all rows, and of themes.
 * @property {any} [batch] The one that the address names.
 */

/** @typedef {import("../../core/router.js").Visit & ModelData} ModelVisit */
/** @typedef {(visit: ModelVisit) => Promise<import("../../core/dom.js").Child>} ModelView */

/** Each with the end of its address, and the scope that it needs. */
const TABS = {
  Topics: ["", "infer"],
  Findings: ["/priorities", "read"],
  Workbench: ["/workbench", "read"],
  Reader: ["/read", "infer"],
  Trends: ["/trends", "read"],
  Alerts: ["/alerts", "read"],
  Downloads: ["/downloads", "read"],
  Manage: ["/manage", "read"],
};
/** These stay with a file that was tagged later. */
const TABS_OF_A_FILE = ["Findings", "Workbench", "Trends"];
const TOP_WORDS = { top_n: 10, rank: "relevance" };

export const NO_CORPUS =
  "This model's corpus is not here: it was deleted, or the model was imported.";

/**
 * @param {keyof TABS} tab
 * @param {ModelView} view
 * @returns {import("../../core/router.js").Page}
 */
export function modelPage(tab, view) {
  return async (visit) => {
    const { params, query, signal } = visit;
    const load = (id) => (may("read") ? everything : topicsAlone)(id, signal);
    const loadInstead = (id) => (remember(inVersion({ id })), load(id));
    // A tagged file is shown in the version whose tags it has, which is usually the current one.
    const batch = may("read") ? await find("batches", query.get("batch"), signal) : null;
    const data = await (batch ? loadInstead(batch.model_id) : load(params.id)).catch(
      async (error) => {
        if (!error.current_model_id) throw error;
        return { ...(await loadInstead(error.current_model_id)), wasPruned: true };
      },
    );
    const whole = { ...visit, ...data, batch };
    if (!data.topics) return h("div.narrow.stack", heading(data), await unfinished(data, visit));
    const content = may(TABS[tab][1]) ? await view(whole) : weakKey(refresh);
    const head = h("div", heading(data), tabs(data.model, tab, batch));
    return [head, versionNotice(whole), !batch && untaggedNotice(whole), content];
  };
}

export function deleteModelButton(/** @type {any} */ model) {
  const consequence =
    "Its topics, their names, its history and its tagged rows go. The corpus stays.";
  // An edit that has failed goes alone.
  const route = withQuery(path`models/${model.id}`, { lineage: model.status === "succeeded" });
  return deleteButton("model", route, consequence, () => leave("#/"));
}

async function everything(reference, signal) {
  const model = await get(path`models/${reference}`, {}, signal);
  const [corpus, all, reply] = await Promise.all([
    find("corpora", model.corpus_id, signal),
    getAll("models", { lineage_id: model.lineage_id }, signal),
    model.status === "succeeded" && get(path`models/${model.id}/topics`, TOP_WORDS, signal),
  ]);
  if (corpus) forgetErased(model, corpus.n_erased);
  const versions = all.filter(({ status }) => status === "succeeded");
  const aliases = await allAliases(versions, signal);
  const { items: topics, ...tally } = reply;
  return { model, title: modelTitle(model, corpus), corpus, versions, aliases, topics, tally };
}

async function topicsAlone(reference, signal) {
  const { model_id, tags_per_row, items } = await get(
    path`models/${reference}/topics`,
    TOP_WORDS,
    signal,
  );
  const model = { id: reference, n_topics: inUse(items).length, tags_per_row };
  const title = reference === model_id ? "Topic model" : reference;
  return { model, title, corpus: null, versions: [], aliases: [], topics: items };
}

function heading({ model, title, corpus, aliases }) {
  const source = corpus && h("a", { href: path`#/corpora/${corpus.id}` }, nameOf(corpus));
  return pageHead(
    title,
    topicCount(model),
    model.n_documents && [
      `learned from ${count(model.n_documents, "document")}`,
      source && [" of ", source],
    ],
    !model.n_documents && source && ["from ", source],
    model.status === "succeeded" && readBy(model),
    model.status === "succeeded" && (hasSeveral(model) ? "several tags a row" : "one tag a row"),
    model.n_edits > 0 &&
      h("a", { href: path`#/models/${model.id}/history` }, count(model.n_edits, "edit")),
    aliasFact(model, aliases),
    model.created_at && moment(model.created_at),
  );
}

function versionNotice(visit) {
  const { id, superseded } = visit.model;
  if (visit.wasPruned) return notice("That version is no longer kept. This is the current one.");
  if (!superseded) return null;
  const toCurrent = async () => {
    const address = inVersion({ id: (await get(path`models/${id}`)).current_model_id });
    go(visit.batch ? address.split("?")[0] : address); // this batch stays with its version
  };
  const ways = h(
    "div.row.small",
    action("Go to the current version", toCurrent),
    may("write") && action("Make this one current", () => askToRestore(visit, id)),
  );
  const edits = may("write") && h("p", "An edit that you make here goes to the current version.");
  return notice("This is not the current version of this model", edits, ways);
}

/** Many appended rows take a job, after which the page draws itself again. */
function untaggedNotice({ tally, signal }) {
  if (!tally?.tagging_job_id) return null;
  const onEnd = ({ status }) => {
    if (status === "succeeded" && !document.querySelector("dialog, .working")) refresh();
  };
  const title = `These counts lack ${count(tally.n_not_assigned, "new row")}, now being tagged`;
  return notice(title, jobProgress(tally.tagging_job_id, signal, onEnd, false));
}

function tabs(model, current, batch) {
  const link = ([name, [suffix, scope]]) => {
    const file = TABS_OF_A_FILE.includes(name) ? batch?.id : null;
    const href = withQuery(path`#/models/${model.id}` + suffix, { batch: file });
    const label = name === "Manage" && !may("write") ? "Settings" : name;
    return may(scope) && h("a", { href, "aria-current": name === current ? "page" : null }, label);
  };
  return h("nav.tabs", { "aria-label": "Model" }, Object.entries(TABS).map(link));
}

async function unfinished({ model, corpus }, { signal }) {
  if (isUnderWay(model)) {
    const lead = "You can leave this page: the training goes on.";
    return card("Training", lead, jobProgress(model.job_id, signal, refresh));
  }
  const again =
    may("write") && corpus && !model.parent_model_id && (await secondTry(model, signal));
  return [endedBadly(model), again, deleteModelButton(model)];
}

async function secondTry(model, signal) {
  const training = trainingForm({
    draft: `again ${model.id}`,
    corpusId: () => model.corpus_id,
    like: model,
    base: await find("models", model.base_model_id, signal),
    label: "Train again",
  });
  return card("Another try", "These are the settings that you chose.", training);
}
