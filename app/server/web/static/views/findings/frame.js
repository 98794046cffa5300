/** What the findings share: their sections, and the choice of whose rows they are about. */

import { get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { moment, nameOf, path, withQuery } from "../../core/format.js";
import { go, refresh, remember } from "../../core/router.js";
import { select } from "../../parts/fields.js";
import { endedBadly, jobProgress } from "../../parts/job.js";
import { card } from "../../parts/layout.js";
import { empty, warnings } from "../../parts/states.js";
import { modelPage } from "../model/frame.js";
import { findSource, sourceAddress } from "../model/source.js";

/**
 * `note` puts the page's choices in its address.
 * @typedef {import("../model/source.js").Source & {note: (choices: object) => void}} Source
 */

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */
/** @typedef {(visit: ModelVisit, source: Source) => Promise<any>} FindingsView */

const SECTIONS = {
  priorities: "Complaints and praise",
  changes: "What changed",
  compare: "Compare",
  impact: "Impact",
  report: "Report",
};
const NO_BATCH = "This tagging has been deleted.";

/** @type {(section: keyof SECTIONS, view: FindingsView) => import("../../core/router.js").Page} */
export function findingsPage(section, view) {
  return modelPage("Findings", async (visit) => {
    const { model, signal } = visit;
    const [source, tagged, corpora] = await Promise.all([
      findSource(visit),
      getAll(path`models/${model.id}/batches`, {}, signal),
      getAll("corpora", {}, signal),
    ]);
    const batches = tagged
      .map((batch) => ({ ...batch, corpus: corpora.find(({ id }) => id === batch.corpus_id) }))
      .filter((batch) => batch.corpus);
    const batch = batches.find(({ id }) => id === source.batch);
    const head = h(
      "div.row.apart",
      sections(model, section, source.batch),
      sourceMenu(visit, batches, source.batch, (id) => go(sourceAddress(model.id, section, id))),
    );
    if (!source.corpus || (source.batch && !batch)) {
      return [
        head,
        batch ? unfinished(batch, signal) : empty(source.batch ? NO_BATCH : source.absence),
      ];
    }
    const address = path`#/models/${model.id}/${section}`;
    const note = (choices) => remember(withQuery(address, { batch: source.batch, ...choices }));
    return [head, batch && warnings(batch.warning_details), await view(visit, { ...source, note })];
  });
}

/** The columns that suit groups, scores and weights. @param {Source} source */
export function suitableColumns({ route }, /** @type {AbortSignal} */ signal) {
  return get(`${route}/columns`, {}, signal);
}

function sections(model, current, batchId) {
  const link = ([section, label]) => {
    const href = sourceAddress(model.id, section, batchId);
    return h("a", { href, "aria-current": section === current ? "page" : null }, label);
  };
  return h("nav.sections", { "aria-label": "Findings" }, Object.entries(SECTIONS).map(link));
}

function sourceMenu({ corpus }, batches, chosen, onChange) {
  const label = (batch) => `${nameOf(batch.corpus)}, tagged ${moment(batch.created_at)}`;
  const own = ["", corpus ? `${nameOf(corpus)}, its own corpus` : "Choose a tagged corpus…"];
  const options = [own, ...batches.map((batch) => [batch.id, label(batch)])];
  const menu = Object.assign(select(options, chosen ?? "", onChange), { ariaLabel: "Rows of" });
  return batches.length > 0 && h("div", menu);
}

function unfinished(batch, signal) {
  if (["failed", "canceled"].includes(batch.status)) return endedBadly(batch);
  const lead = "You can leave this page: the tagging goes on.";
  return card(`Tagging ${nameOf(batch.corpus)}`, lead, jobProgress(batch.job_id, signal, refresh));
}
