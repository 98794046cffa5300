/** Undo and redo. An edit is a version, but a name changes in place, so the tab remembers those. */

import { h, toast } from "../../core/dom.js";
import { keep, recall } from "../../core/kept.js";
import { refresh } from "../../core/router.js";
import { action } from "../../parts/actions.js";
import { restore, setName } from "./editing.js";

/** @typedef {import("../model/frame.js").ModelVisit} ModelVisit */

const renamesOf = (model) => recall(`renames ${model.id}`) ?? { done: [], undone: [] };
const described = ({ from, to }) => `Renamed “${from}” to “${to}”.`;

/** @type {(visit: ModelVisit, topic: any, name: string | null) => Promise<void>} */
export async function rename(visit, { topic, name: from }, name) {
  const { model } = visit;
  const { name: to } = await setName(model, topic, name);
  const done = [...renamesOf(model).done, { topic, from, to }];
  // As after any new step, what was undone is no longer offered: it would lack this name.
  keep(`renames ${model.id}`, { done, undone: [], passed: childOf(visit)?.id });
}

/** The two buttons, which Ctrl+Z and Ctrl+Shift+Z press, and the last step. @param {ModelVisit} visit */
export function undoControls(visit) {
  const steps = { Undo: stepBack(visit), Redo: stepForward(visit) };
  const [undo, redo] = Object.entries(steps).map(([label, step]) => {
    const control = action(label, () => step.take());
    Object.assign(control.firstChild, { ariaDisabled: String(!step), title: step?.text ?? "" });
    control.firstChild.dataset.place = label;
    return control;
  });
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const isTyping = event.target.closest("dialog, textarea, input:not([type=checkbox])");
    if (event.key?.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || isTyping) return;
    event.preventDefault();
    (event.shiftKey ? redo : undo).firstChild.click();
  };
  addEventListener("keydown", onKey, { signal: visit.signal });
  return h("div.undo", h("p.muted", { dir: "auto" }, steps.Undo?.text), undo, redo);
}

function stepBack(visit) {
  const { model, versions } = visit;
  const parent = versions.find(({ id }) => id === model.parent_model_id);
  return renameStep(model, "done", "undone") ?? versionStep(visit, parent, model, "Undone");
}

function stepForward(visit) {
  const child = childOf(visit);
  const next = child?.id === renamesOf(visit.model).passed ? null : child;
  return renameStep(visit.model, "undone", "done") ?? versionStep(visit, next, next, "Redone");
}

function childOf({ model, versions }) {
  return versions.find((version) => version.parent_model_id === model.id);
}

function versionStep(visit, target, edited, verb) {
  if (!target) return null;
  const text = edited.last_edit;
  return { text, take: () => restore(visit, target, `${verb}: ${text}`) };
}

function renameStep(model, source, destination) {
  const renames = renamesOf(model);
  const step = renames[source].pop();
  if (!step) return null;
  const isUndo = source === "done";
  const take = async () => {
    await setName(model, step.topic, isUndo ? step.from : step.to);
    keep(`renames ${model.id}`, { ...renames, [destination]: [...renames[destination], step] });
    await refresh();
    toast(`${isUndo ? "Undone" : "Redone"}: ${described(step)}`);
  };
  return { text: described(step), take };
}
