/** Shows how files would be read and what storing them would do, then stores them. */

import { create } from "../../core/api.js";
import { fill, h, toast } from "../../core/dom.js";
import { bytes, count, path, percent } from "../../core/format.js";
import { leave } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { field } from "../../parts/fields.js";
import { fileAccount } from "../../parts/file_account.js";
import { endedBadly, jobProgress } from "../../parts/job.js";
import { card } from "../../parts/layout.js";
import { notice, region, warnings } from "../../parts/states.js";
import { sourceAddress } from "../model/source.js";
import { corrections } from "./corrections.js";
import { effectsNotice, promise, receipt } from "./effects.js";
import { absentColumns, passagesHint, previewTable, readingFacts } from "./preview.js";
import { answers, question } from "./question.js";

// Larger uploads are stored by a job, so that no gateway times out on them.
const JOB_FROM_BYTES = 20e6;

/**
 * @param {import("./draft.js").Draft} draft
 * @param {import("./page.js").Target} target
 * @param {{hold: (isHeld: boolean) => void, onDiscard: () => void}} actions `hold` says whether
 *   the files should wait for a user who leaves the page.
 * @param {AbortSignal} signal
 */
export function review(draft, target, { hold, onDiscard }, signal) {
  const route = target.corpus ? path`corpora/${target.corpus.id}/documents` : "corpora";
  const status = h("p.loading.outcome", { role: "status" });
  const progress = h("div.outcome");
  const oninput = () => (draft.name = name.value);
  const name = h("input", { value: draft.name, maxlength: 200, dir: "auto", oninput });
  const settings = corrections(draft);
  const discard = h("button.link", { type: "button", onclick: onDiscard }, "Remove");
  const onProgress = (sent) => fill(status, sent < 1 ? `Sending, ${percent(sent)}` : "Reading…");
  let stored = null; // so that a tagging that fails is tried again without a second upload

  async function upload() {
    const headers = draft.size >= JOB_FROM_BYTES ? { Prefer: "respond-async" } : {};
    const body = draft.formData({ name: target.corpus ? null : name.value.trim() || draft.folder });
    onProgress(0);
    const reply = await create(route, body, { signal, headers, onProgress }).finally(() =>
      fill(status),
    );
    if (reply.status === "succeeded") return reply;
    hold(false); // the job goes on if the user leaves, so Back must not offer the files again
    const stay = target.model && h("p", "Stay on this page: the tagging starts when this ends.");
    const job = await new Promise((onEnd) =>
      fill(progress, stay, jobProgress(reply.job_id, signal, onEnd)),
    );
    if (job.status === "succeeded") return reply;
    hold(true);
    fill(progress, endedBadly(job), h("p", "Nothing was stored."));
    return null;
  }
  async function store(report) {
    if (result.ariaBusy === "true") return; // what is on show is not what would be stored
    fill(progress);
    draft.isBeingStored = settings.element.inert = discard.hidden = true;
    try {
      stored ??= await upload();
    } finally {
      draft.isBeingStored = settings.element.inert = discard.hidden = Boolean(stored);
    }
    if (!stored) return;
    hold(false);
    const { model } = target;
    const batch =
      model && (await create(path`models/${model.id}/batches`, { corpus_id: stored.id }));
    toast(receipt(report, stored));
    leave(model ? sourceAddress(model.id, "changes", batch.id) : path`#/corpora/${stored.id}`);
  }
  async function read(readSignal) {
    if (draft.fields.text_columns?.length === 0) {
      return notice("No column is the text", h("p", "Tick at least one under “Text columns”."));
    }
    try {
      onProgress(0);
      const report = await draft.dryRun(route, { signal: readSignal, onProgress });
      name.placeholder = draft.folder ?? report.name ?? "";
      const label = promise(report, target);
      return [
        readingFacts(report),
        absentColumns(draft),
        warnings(report.warning_details),
        fileAccount(report.read_as, { answers: (file) => answers(file, draft) }),
        !target.corpus && passagesHint(report, draft),
        report.rows.length > 0 && previewTable(report),
        effectsNotice(report, target),
        label && form(label, () => store(report), !target.corpus && field("Corpus name", name)),
      ];
    } catch (error) {
      return [absentColumns(draft), question(error, draft)];
    } finally {
      if (!readSignal.aborted) {
        fill(status);
        settings.redraw();
      }
    }
  }
  settings.redraw(false);
  const result = region(signal, read, null);
  draft.onChange = () => (fill(status), result.reload());
  const { files, folder } = draft;
  const title = folder ?? (files.length > 1 ? count(files.length, "file") : files[0].name);
  const lead = [folder && `${count(files.length, "file")}, `, bytes(draft.size), " · ", discard];
  return h("div.with-side", card(title, lead, result, status, progress), settings.element);
}
