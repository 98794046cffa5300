/** Shows how files would be read, takes corrections, then stores them. */

import { get, post } from "../../core/api.js";
import { fill, h, toast } from "../../core/dom.js";
import { bytes, count, nameOf, path, percent } from "../../core/format.js";
import { go } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { dropzone } from "../../parts/dropzone.js";
import { field } from "../../parts/fields.js";
import { endedBadly, jobProgress } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";
import { failure, region, warnings } from "../../parts/states.js";
import { corrections } from "./corrections.js";
import { passagesHint, previewTable, readingFacts } from "./preview.js";
import { question } from "./question.js";

/**
 * @typedef {object} Draft
 * @property {File[]} files
 * @property {Record<string, any>} fields The upload fields that the user has set.
 * @property {any} readAs From the last reading that worked.
 * @property {(changes: Record<string, any>) => void} change Sets fields, and reads again.
 */

// Larger uploads are stored by a job, so that no gateway times out on them.
const JOB_FROM_BYTES = 20e6;
const LAYOUT_FIELDS = ["format", "encoding", "delimiter", "sheet", "header_row"];
const COLUMN_FIELDS = ["text_columns", "id_column", "date_column"];

/** @type {File[]} */
let handedOver = [];

/** Opens this page with files from another. */
export function startUpload(/** @type {File[]} */ files) {
  handedOver = files;
  go("#/upload");
}

/**
 * `?corpus=` adds to that corpus, and `?model=` has that model tag the upload.
 * @type {import("../../core/router.js").Page}
 */
export async function uploadPage({ query, signal }) {
  const find = (kind, id) => id && get(path`${kind}/${id}`, {}, signal);
  const corpus = await find("corpora", query.get("corpus"));
  const model = await find("models", query.get("model"));
  const body = h("div.stack");
  let reading = new AbortController();
  const take = (/** @type {File[]} */ files) => {
    reading.abort();
    reading = new AbortController();
    zone.classList.add("compact");
    fill(body, review(files, { corpus, model }, AbortSignal.any([signal, reading.signal])));
  };
  const zone = dropzone(take, signal);
  if (handedOver.length) take(handedOver.splice(0));
  const title = corpus
    ? `Add to ${nameOf(corpus)}`
    : model
      ? `Tag with ${nameOf(model)}`
      : "Upload";
  return [h("div.row.apart", pageHead(title, "Nothing is stored until you say so."), zone), body];
}

function review(files, target, signal) {
  /** @type {Draft} */
  const draft = { files, fields: {}, readAs: null, change };
  const route = target.corpus ? path`corpora/${target.corpus.id}/documents` : "corpora";
  const status = h("p.loading.outcome", { role: "status" });
  const name = h("input", { maxlength: 200, dir: "auto" });
  const settings = corrections(draft);

  function change(changes) {
    if (LAYOUT_FIELDS.some((key) => key in changes)) {
      for (const key of COLUMN_FIELDS) delete draft.fields[key]; // the columns may now be others
    }
    Object.assign(draft.fields, changes);
    result.reload();
  }
  async function send(extra, options) {
    const onProgress = (sent) => fill(status, sent < 1 ? `Sending, ${percent(sent)}` : "Reading…");
    onProgress(0);
    return post(route, formData(draft, extra), { ...options, onProgress }).finally(() =>
      fill(status),
    );
  }
  async function store() {
    if (result.ariaBusy === "true") return; // what is on show is not what would be stored
    const headers = totalSize(files) >= JOB_FROM_BYTES ? { Prefer: "respond-async" } : {};
    const corpus = await send({ name: name.value.trim() }, { signal, headers });
    if (corpus.status === "succeeded") return carryOn(corpus, target);
    const failed = (error) => fill(result, failure(error));
    const onEnd = (job) =>
      job.status === "succeeded"
        ? carryOn(corpus, target).catch(failed)
        : fill(result, endedBadly(job));
    fill(result, jobProgress(corpus.job_id, signal, onEnd));
  }
  async function read(readSignal) {
    try {
      const report = await send({ dry_run: true }, { signal: readSignal });
      draft.readAs = report.read_as;
      name.placeholder = report.name ?? "";
      const label = `${target.model ? "Tag" : target.corpus ? "Add" : "Upload"} ${count(report.n_documents, "document")}`;
      const confirm = form(label, store, !target.corpus && field("Corpus name", name));
      return [
        readingFacts(report),
        warnings(report.warnings),
        !target.corpus && passagesHint(report, draft),
        previewTable(report),
        confirm,
      ];
    } catch (error) {
      return question(error, draft);
    } finally {
      if (!readSignal.aborted) settings.redraw();
    }
  }
  const result = region(signal, read, null);
  const title = files.length > 1 ? count(files.length, "file") : files[0].name;
  return h("div.with-side", card(title, bytes(totalSize(files)), result, status), settings.element);
}

async function carryOn(corpus, { model }) {
  toast("The documents are stored.");
  if (!model) return go(path`#/corpora/${corpus.id}`);
  await post(path`models/${model.id}/batches`, { corpus_id: corpus.id });
  go(path`#/models/${model.id}/downloads`);
}

function formData(draft, extra) {
  const data = new FormData();
  for (const [name, values] of Object.entries({ ...draft.fields, ...extra, file: draft.files })) {
    for (const value of [values].flat()) if (value !== "") data.append(name, value);
  }
  return data;
}

function totalSize(files) {
  return files.reduce((sum, file) => sum + file.size, 0);
}
