/** The choice of a column whose labels a training learns from. */

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { path } from "../core/format.js";
import { keeping } from "../core/kept.js";
import { FIELDS } from "../core/labels.js";
import { field, select } from "./fields.js";
import { failure } from "./states.js";

const HINT =
  "If some rows are coded already, their labels become the first topics, and the model learns " +
  "from them. Blank cells are fine.";

/**
 * It shows only for a corpus that has such columns. Until they are known, the value is `initial`.
 * @param {string} draft
 * @param {string | null} initial
 * @param {() => void} onChange
 * @returns {{element: HTMLElement, load: (corpusId: string) => Promise<void>, value: () => string | null}}
 */
export function labelChoice(draft, initial, onChange) {
  const element = h("div.stack");
  let menu = null;
  let latest = null;
  const load = async (corpusId) => {
    if (!corpusId || corpusId === latest) return;
    latest = corpusId;
    try {
      const { items } = await get(path`corpora/${corpusId}/columns`);
      if (corpusId !== latest) return;
      const names = items.filter(({ role }) => role === "metadata").map(({ name }) => name);
      menu = keeping(draft, "labels", select([["", "None"], ...names], initial, onChange));
      fill(element, names.length > 0 && field(FIELDS.label_column, menu, HINT));
      onChange();
    } catch (error) {
      latest = null;
      fill(
        element,
        failure(error, () => load(corpusId)),
      );
    }
  };
  return { element, load, value: () => (menu ? menu.value || null : initial) };
}
