/** A model's versions: what made each, which are in use, and the way back to any. */

import { get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, path } from "../../core/format.js";
import { may } from "../../core/session.js";
import { action } from "../../parts/actions.js";
import { ask } from "../../parts/dialog.js";
import { card, factLine, folded, shortList } from "../../parts/layout.js";
import { aliasCard, basesOf } from "../model/aliases.js";
import { movedAddress, workbenchBar } from "./bar.js";
import { ROW_OPS } from "./conflicts.js";
import { arrive, askToRestore, makeVersion } from "./editing.js";

const STEPS_SHOWN = 3;

/** @type {import("../model/frame.js").ModelView} */
export async function historyView(visit) {
  const { model, versions, signal } = visit;
  const versionsOf = ({ lineage_id }) => getAll("models", { lineage_id }, signal);
  const [{ items }, aliases, earlier] = await Promise.all([
    get(path`models/${model.id}/history`, {}, signal),
    aliasCard(visit),
    basesOf(model, signal).then((bases) => Promise.all(bases.map(versionsOf))),
  ]);
  const first = versions.find(({ id }) => id === model.lineage_id);
  const made = [...Map.groupBy(items, (step) => step.model_id)].map(([id, steps]) => ({
    id,
    created_at: steps[0].created_at,
    texts: steps.map((step) => step.description),
    summary: summaryOf(steps),
    mayUndo: new Date(steps[0].created_at) > new Date(first?.created_at ?? 0),
  }));
  // A retrained or imported model may begin after edits that were made to another.
  const start = first && { ...first, texts: [originOf(first)] };
  const line = [...made, start].filter(Boolean);
  const newestFirst = line.sort((a, b) => new Date(b.created_at) - new Date(a.created_at));
  const aside = versions
    .filter(({ id }) => !line.some((version) => version.id === id))
    .map((version) => ({ ...version, texts: [version.last_edit] }));
  const kept = new Map([...versions, ...earlier.flat()].map((version) => [version.id, version]));
  const list = (some) => shortList("ul.entries.versions", some, (v) => entry(visit, kept, v), 30);
  const lead = "Newest first. Old versions are removed in time, unless they are in use.";
  const others =
    aside.length > 0 &&
    card("Other versions", "These were undone, or came after the one shown.", list(aside));
  return [
    workbenchBar(visit, "History"),
    h(
      "div.with-side.wide",
      h("div.stack", card("History", lead, list(newestFirst)), others),
      aliases,
    ),
  ];
}

function summaryOf(steps) {
  if (steps.some(({ op }) => !ROW_OPS.includes(op))) return count(steps.length, "edit");
  const nRows = steps.reduce((sum, step) => sum + step.n_documents, 0);
  if (steps.some(({ op }) => op !== "assign"))
    return `Corrected or confirmed ${count(nRows, "tag")}.`;
  return `Moved or confirmed ${count(nRows, "row")} in ${count(steps.length, "topic")}.`;
}

function originOf({ job_id, base_model_id }) {
  if (!job_id) return "Imported.";
  return base_model_id ? "Retrained." : "Trained.";
}

function entry(visit, kept, { id, created_at, texts, summary, mayUndo }) {
  const version = kept.get(id);
  const isOwn = version?.lineage_id === visit.model.lineage_id;
  const isShown = id === visit.model.id;
  const sentences = texts.map((text) => h("p", { dir: "auto" }, text));
  const aliases = visit.aliases.filter((alias) => alias.model_id === id);
  const open = version && !isShown && h("a", { href: path`#/models/${id}/history` }, "Open");
  const parent = isOwn && visit.corpus && kept.get(version.parent_model_id);
  const undo = async () => {
    const question = [h("p", "The edits after it stay."), texts.map((text) => h("p.muted", text))];
    if (!(await ask("Undo this step for everyone?", "Undo it", question))) return;
    const news = `Undone: ${texts.length > 1 ? summary : texts[0]}`;
    await arrive(visit, await makeVersion(visit, [{ op: "undo", model_id: id }], news), news);
  };
  const buttons = [
    mayUndo && !visit.model.superseded && action("Undo this step", undo),
    isOwn && version.superseded && action("Make current", () => askToRestore(visit, id)),
  ];
  return h(
    "li.row.apart",
    { "aria-current": isShown ? "true" : null },
    h(
      "div.grow",
      sentences.length > STEPS_SHOWN ? folded(summary, sentences) : sentences,
      factLine(
        moment(created_at),
        isOwn && !version.superseded && h("span.tag.strong", "Current"),
        version && !isOwn && "in its base model",
        aliases.length > 0 && ["in use as ", aliases.map(({ name }) => [h("code", name), " "])],
        open,
        parent && h("a", { href: movedAddress(id, parent.id) }, "Rows that moved"),
        !version && "no longer kept",
      ),
    ),
    may("write") && h("div.row.small", buttons),
  );
}
