/** The keyboard in a list of rows: up and down the rows, along their tags, and the tags' edits. */

import { editByKey } from "./tag_edits.js";

/** @typedef {import("./tag_edits.js").Target} Target */

/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * Where the keys were last, which may be past the row that is being saved.
 * @type {{onward: {id: string}[], n: number, topic?: number | string | false}}
 */
let last = { onward: [], n: 0 };

/** A row's checkbox, and then its tags. @type {(row?: Element | null) => HTMLElement[]} */
const stopsOf = (row) => [...(row?.querySelectorAll("input, button.tag-chip") ?? [])].map(asStop);
const asStop = (/** @type {Element} */ element) => /** @type {HTMLElement} */ (element);

/**
 * On a checkbox, a key is about the selected rows if there are any, and about the topic shown.
 * @param {import("./page.js").Bench} bench
 * @param {HTMLElement} list
 * @param {{id: string}[]} rows
 * @param {{ids: Set<string>, forgetAll: () => void}} selection
 * @returns {(n: number, topic?: number) => Target} Of a row's place in the list.
 */
export function rowKeys(bench, list, rows, selection) {
  /** @type {(n: number, topic?: number) => Target} */
  const targetIn = (n, topic) => {
    const wasOnTag = document.activeElement?.matches("[data-tag]");
    last = { onward: rows.slice(n), n, topic: wasOnTag && topic };
    return { ids: [rows[n].id], topic, onShown: refocus };
  };
  list.addEventListener("keydown", (event) => {
    const stop = /** @type {HTMLElement} */ (event.target);
    const n = [...list.children].findIndex((row) => row.contains(stop));
    const place = stopsOf(list.children[n]).indexOf(stop);
    if (place < 0) return;
    if (event.key in MOVES && !event.altKey && !event.metaKey) {
      const [down, along] = MOVES[event.key];
      event.preventDefault();
      const next = stopsOf(list.children[n + down])[down ? 0 : place + along];
      if (next) last = { onward: rows.slice(n + down), n: n + down, topic: next.dataset.tag };
      return next?.focus();
    }
    const topic = place ? stop.dataset.tag : bench.filter.topic;
    const target = targetIn(n, topic ? Number(topic) : undefined);
    const selected = { ids: [...selection.ids], onMade: selection.forgetAll };
    editByKey(bench, event, place || !selected.ids.length ? target : { ...target, ...selected });
  });
  return targetIn;
}

/** In the list as it is drawn after an edit: the same tag, the same row, or the next that is left. */
function refocus() {
  const { onward, n, topic } = last;
  const rows = [...document.querySelectorAll(".rows > li")];
  const left = onward.map(({ id }) => rows.find((row) => row.querySelector("input")?.value === id));
  const stops = stopsOf(left.find(Boolean) ?? rows[n] ?? rows.at(-1));
  ((left[0] && stops.find((stop) => stop.dataset.tag === String(topic))) || stops[0])?.focus();
}
