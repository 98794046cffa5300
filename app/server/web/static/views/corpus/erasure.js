/** Erasing rows: those that are ticked, or those whose ids are typed. */

import { get, post } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, number, path, shorten } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { form } from "../../parts/actions.js";
import { cell } from "../../parts/cells.js";
import { ask } from "../../parts/dialog.js";
import { field } from "../../parts/fields.js";
import { jobProgress } from "../../parts/job.js";
import { card, table } from "../../parts/layout.js";
import { notice } from "../../parts/states.js";

const SHOWN_IDS = 10;
const SHOWN_ROWS = 20;
const IDS_AT_ONCE = 10_000;

/** The ids that the last erasure did not find, for the page that is drawn after it. */
let outcome = null;

/** @type {(corpus: any, signal: AbortSignal) => Promise<HTMLElement | false>} */
export async function erasureCard(corpus, signal) {
  const state = corpus.n_erased > 0 && (await get(path`corpora/${corpus.id}/erasures`, {}, signal));
  const unknown = outcome?.corpusId === corpus.id ? outcome.unknown : [];
  const isUnfinished = state && !state.is_finished;
  outcome = null;
  const lead =
    "Give their ids here, or use the ticks and the button of the list above. They go for good, " +
    "and every model loses the names and words that only they held. Other rows keep their topics.";
  return (
    (may("write") || isUnfinished) &&
    card(
      "Erase documents",
      lead,
      isUnfinished &&
        notice(
          "An erasure is being finished",
          h("p", "Its rows are gone. The models are losing their words, which needs no help."),
          state.job_id && jobProgress(state.job_id, signal, refresh),
        ),
      may("write") && erasureForm(corpus, unknown),
    )
  );
}

/** Shows what these ids stand for, and erases it if the user agrees. */
export async function erase(/** @type {any} */ corpus, /** @type {string[]} */ ids) {
  const plan = await send(corpus, ids, true);
  if (plan.nRows && !(await agrees(corpus, plan))) return;
  const done = plan.nRows ? await send(corpus, ids, false) : plan;
  outcome = { corpusId: corpus.id, unknown: done.unknown };
  await refresh();
  if (done.nRows) toast(`Erased ${count(plan.nDocuments, "document")}.`);
}

async function send(corpus, ids, dry_run) {
  const route = path`corpora/${corpus.id}/erasures`;
  const before = (await get(route)).n_documents;
  const all = { nRows: 0, nDocuments: 0, unknown: [], shown: [] };
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE) {
    const document_ids = ids.slice(start, start + IDS_AT_ONCE);
    const reply = await post(route, { document_ids, dry_run });
    all.nRows += reply.n_erased;
    all.nDocuments += before - reply.n_documents;
    all.unknown.push(...reply.unknown_ids);
    all.shown.push(...reply.documents);
  }
  return all;
}

function agrees(corpus, { nRows, nDocuments, unknown, shown }) {
  const rows = shown.slice(0, SHOWN_ROWS).map(({ id, text }) => [cell(id), cell(text)]);
  const question = [
    table("The documents to erase", ["Id", "Text"], rows),
    nDocuments > rows.length && h("p.muted", `And ${number(nDocuments - rows.length)} more.`),
    nRows > nDocuments && h("p", `Also erased: ${count(nRows - nDocuments, "earlier version")}.`),
    unknown.length > 0 && h("p", { dir: "auto" }, `No document has these ids: ${listed(unknown)}`),
    h("p", "Every model loses the names and words that only these hold. This cannot be undone."),
    h("p", "Copies in another corpus, such as a file that was tagged, must be erased there."),
    (corpus.warnings.length > 0 || listsFiles(corpus)) &&
      h("p", "The list of uploaded files and the warnings go too, since they may name someone."),
  ];
  return ask(`Erase ${count(nDocuments, "document")}?`, "Erase", question, { dangerous: true });
}

function listsFiles({ read_as, last_read_as }) {
  return [read_as, last_read_as].some((each) => each?.files?.length || each?.unread_files?.length);
}

function erasureForm(corpus, unknown) {
  const input = h("textarea", { rows: 3, required: true, spellcheck: "false", dir: "auto" });
  input.value = unknown.join("\n");
  const submit = async () => {
    const ids = [...new Set(input.value.split("\n").map((id) => id.trim()))].filter(Boolean);
    return ids.length ? erase(corpus, ids) : input.focus();
  };
  return form(
    "Erase…",
    submit,
    field("Ids to erase", input, "One on each line."),
    unknown.length > 0 && notice("No document has these ids", h("p", listed(unknown))),
  );
}

function listed(ids) {
  const shown = ids.slice(0, SHOWN_IDS).map((id) => shorten(id, 60));
  return shown.join(", ") + (ids.length > SHOWN_IDS ? ` and ${ids.length - SHOWN_IDS} more` : "");
}
