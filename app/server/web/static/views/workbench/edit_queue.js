/** Edits of tags, which can be asked for faster than they are saved, and are made in turn. */

import { toast } from "../../core/dom.js";
import { explained } from "../../core/wording.js";
import { arrive, makeVersion, untilFree } from "./editing.js";

/**
 * @typedef {object} Turn
 * @property {import("../model/frame.js").ModelVisit} visit The page on which it was asked for.
 * @property {object} edit
 * @property {() => void} [onMade] Called before the page is drawn again.
 * @property {() => void} [onShown] Called after.
 */

/** @type {Turn[]} The first is under way. */
const turns = [];
/** @type {Map<string, string>} By a version's id, the one that these turns have made of it. */
const successors = new Map();

export function queueEdit(/** @type {Turn} */ turn) {
  // A key that is pressed twice acts once.
  if (JSON.stringify(turns.at(-1)?.edit) === JSON.stringify(turn.edit)) return;
  if (turns.push(turn) === 1) takeTurns();
}

/** The page is drawn when none is waiting, so that its rows do not shift under the keys. */
async function takeTurns() {
  /** @type {string[]} */
  const faults = [];
  const note = (/** @type {any} */ error) => {
    const { title, message } = explained(error);
    if (error.name !== "AbortError") faults.push(`${title}. ${message}`);
  };
  let unshown = null;
  for (; turns.length; turns.shift()) {
    const { visit, edit, onMade, onShown } = turns[0];
    await untilFree();
    try {
      unshown = await makeVersion(caughtUp(visit), [edit]);
      successors.set(unshown.parent_model_id, unshown.id);
      onMade?.();
    } catch (/** @type {any} */ error) {
      if (error.name === "AbortError") unshown = null; // The current version is shown already.
      note(error);
    }
    if (turns.length > 1 || !unshown) continue;
    await arrive(caughtUp(visit), unshown, unshown.last_edit, undefined).then(onShown, note);
    unshown = null;
  }
  successors.clear();
  if (faults.length) toast([...new Set(faults)].join(" "));
}

/** It stops short of anyone else's edit, so that each turn is checked against that. */
function caughtUp(/** @type {Turn["visit"]} */ visit) {
  let id = visit.model.id;
  while (successors.has(id)) id = successors.get(id);
  const newer = [...successors].flat().map((each) => ({ id: each }));
  return { ...visit, model: { ...visit.model, id }, versions: [...visit.versions, ...newer] };
}
