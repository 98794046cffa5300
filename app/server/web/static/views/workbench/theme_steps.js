/** Renaming a theme, as a step that this tab can undo. */

import { get, patch } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { ask } from "../../parts/dialog.js";
import { field } from "../../parts/fields.js";
import { addStep, changeTopic } from "./editing.js";

/** @typedef {import("../../parts/topics.js").Topic & {id: number}} Topic */
/** @typedef {{id: string, current_model_id: string}} Model */
/** @typedef {{topicIds: number[], isJoin: boolean}} ThemeStep Having no theme joins others too. */

/** @type {(id: string) => Promise<Topic[]>} */
const topicsOf = async (id) => (await get(path`models/${id}/topics`, { top_n: 1 })).items;

/** @type {(model: Model, theme: string) => Promise<string | null | undefined>} The new name, unless declined. */
export async function askToRenameTheme(model, theme) {
  const name = h("input", { value: theme, maxlength: 200, dir: "auto", placeholder: "No theme" });
  let saved;
  const check = async () => (saved = await saveTheme(model, theme, name.value.trim() || null));
  const note = "Another theme's name joins the two. With none, its topics have no theme.";
  const answer = ask("Rename this theme", "Rename", [field("Name", name), h("small", note)], {
    check,
  });
  name.select();
  if (await answer) toast("Renamed.");
  return saved;
}

/** @type {(model: Model, theme: string, name: string | null) => Promise<string | null>} The name as it is spelled. */
async function saveTheme(model, theme, name) {
  const id = model.current_model_id;
  const topicIds = (await topicsOf(id)).filter((t) => t.theme === theme).map((t) => t.id);
  /** @type {{items: Topic[]}} */
  const { items } = await patch(path`models/${id}/themes`, { theme, name });
  const after = items.find((topic) => topicIds.includes(topic.id))?.theme ?? name;
  const isJoin = !after || items.some((t) => t.theme === after && !topicIds.includes(t.id));
  const text = after ? `Renamed “${theme}” to “${after}”.` : `Removed the theme “${theme}”.`;
  if (after !== theme) addStep(model, { text, topicIds, isJoin, before: theme, after });
  return after;
}

/**
 * Undoes or redoes it. After a join, only the topics that it moved go back.
 * @type {(model: Model, step: ThemeStep, from: string | null, to: string | null) => Promise<boolean>}
 */
export async function turnTheme(model, { topicIds, isJoin }, from, to) {
  const id = model.current_model_id;
  const own = (await topicsOf(id)).filter((topic) => topicIds.includes(topic.id));
  const moved = own.find(({ theme }) => theme !== from && theme !== to);
  const warning = h("p", { dir: "auto" }, `“${moved?.name}” was changed after your step.`);
  if (moved && !(await ask("Replace a later change?", "Replace", warning))) return false;
  const isWhole = !isJoin && own.some(({ theme }) => theme === from);
  if (isWhole) await patch(path`models/${id}/themes`, { theme: from, name: to });
  for (const { topic, theme } of own) {
    if (!isWhole || theme !== from) await changeTopic({ id }, topic, { theme: to });
  }
  return true;
}
