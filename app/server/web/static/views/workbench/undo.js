/** Undo and redo of this tab's own steps. What other people have done since stays. */

import { get } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { action } from "../../parts/actions.js";
import { ask } from "../../parts/dialog.js";
import {
  arrive,
  changeTopic,
  isEditStep,
  keepSteps,
  ownSteps,
  sendEdits,
  switchVersion,
} from "./editing.js";
import { turnTheme } from "./theme_steps.js";

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */
/** @typedef {{text: string, take: () => unknown}} Offer */

/**
 * The two buttons, which Ctrl+Z and Ctrl+Shift+Z press, and the last step.
 * @param {ModelVisit} visit
 * @param {(isUndo: boolean) => Offer | null} [unsent] Steps not yet sent, which come first.
 * @returns {HTMLElement & {update: () => void}}
 */
export function undoControls(visit, unsent) {
  const offer = (isUndo) => unsent?.(isUndo) ?? ownStep(visit, isUndo);
  const undo = action("Undo", async () => offer(true)?.take());
  const redo = action("Redo", async () => offer(false)?.take());
  const last = h("p.muted", { dir: "auto" });
  const update = () => {
    for (const { firstChild: button } of [undo, redo]) {
      const step = offer(button === undo.firstChild);
      Object.assign(button, { ariaDisabled: String(!step), title: step?.text ?? "" });
      button.dataset.place = button.textContent;
    }
    last.textContent = undo.firstChild.title;
  };
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const isTyping = event.target.closest("dialog, textarea, input:not([type=checkbox])");
    if (event.key?.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || isTyping) return;
    event.preventDefault();
    if (!event.repeat) (event.shiftKey ? redo : undo).firstChild.click();
  };
  addEventListener("keydown", onKey, { signal: visit.signal });
  return Object.assign(h("div.row.end.undo", last, undo, redo), { update });
}

function ownStep(visit, isUndo) {
  const [source, destination] = isUndo ? ["done", "undone"] : ["undone", "done"];
  const steps = ownSteps(visit.model);
  const step = steps[source].pop();
  if (!step) return null;
  const [from, to] = isUndo ? [step.after, step.before] : [step.before, step.after];
  const take = async () => {
    const isEdit = isEditStep(step);
    const version = isEdit && (await turnEdit(visit, step, from, to, isUndo));
    const turn = step.topicIds ? turnTheme : turnTopic;
    if (!isEdit && !(await turn(visit.model, step, from, to))) return;
    keepSteps(visit.model, { ...steps, [destination]: [...steps[destination], step] });
    const news = `${isUndo ? "Undone" : "Redone"}: ${step.text}`;
    await (isEdit ? arrive(visit, version, news) : refresh().then(() => toast(news)));
  };
  return { text: step.text, take };
}

/** The other version is restored if nothing has happened since. Otherwise it takes a new edit. */
async function turnEdit(visit, step, from, to, isUndo) {
  try {
    await switchVersion(to, from);
    return { id: to };
  } catch (error) {
    if (!error.current_model_id || !step.made || !(isUndo || step.edits)) throw error;
  }
  const edits = isUndo ? [{ op: "undo", model_id: step.made }] : step.edits;
  const { version, before } = await sendEdits(visit, edits, from);
  const { id } = version;
  Object.assign(step, isUndo ? { before: id, after: before } : { before, after: id, made: id });
  return version;
}

async function turnTopic(model, { topic }, from, to) {
  const now = await get(path`models/${model.current_model_id}/topics/${topic}`, { top_n: 1 });
  const isAs = ({ shown }) => Object.entries(shown).every(([key, value]) => now[key] === value);
  const warning = h("p", { dir: "auto" }, `“${now.name}” was changed after your step.`);
  if (![from, to].some(isAs) && !(await ask("Replace a later change?", "Replace", warning))) return;
  return changeTopic(model, topic, { ...to.shown, ...(to.isAutomatic && { name: null }) });
}
