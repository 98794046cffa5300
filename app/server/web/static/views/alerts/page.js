/** A model's alerts and its watches. The page keeps up with both by itself. */

import { get, getAll } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { path, withQuery } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action } from "../../parts/actions.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { NO_CORPUS } from "../model/frame.js";
import { alertEntry } from "./alert.js";
import { watchEntry, watchForm } from "./watch.js";

const POLL_MS = 3000;
const AT_ONCE = 20;
const MOST_SHOWN = 1000;

/** @type {import("../model/frame.js").ModelView} */
export async function alertsView(visit) {
  const { model, corpus, signal } = visit;
  const [alertList, watchList] = [h("div.stack"), h("ul.entries")];
  const [none, more] = [h("div"), h("div")];
  let limit = AT_ONCE;
  let nLoads = 0;
  const load = async () => {
    const own = ++nLoads;
    const [watches, alerts] = await Promise.all([
      getAll("watches", { model_id: model.id }, signal),
      get("alerts", { model_id: model.id, limit }, signal),
    ]);
    if (own !== nLoads) return;
    drawWatches(watches);
    drawAlerts(alerts.items);
    none.hidden = alerts.items.length > 0;
    fill(none, empty(watches.length ? "None so far." : "Nothing is watched yet."));
    more.hidden = !alerts.next_cursor || limit === MOST_SHOWN;
  };
  const drawAlerts = keptList(alertList, (alert) => alertEntry(alert, visit, load));
  const drawWatches = keptList(watchList, (watch) => watchEntry(watch, load));
  const showMore = () => ((limit = Math.min(3 * limit, MOST_SHOWN)), load());
  fill(more, action("Show older ones", showMore));
  const poll = async () => {
    try {
      if (!document.hidden) await load();
    } catch (/** @type {any} */ error) {
      if (error.status === 404) refresh(); // Any other failure may pass by the next turn.
    }
    if (!signal.aborted) setTimeout(poll, POLL_MS);
  };
  const [form] = await Promise.all([may("write") && corpus && watchForm(visit, load), load()]);
  setTimeout(poll, POLL_MS);

  const upload = corpus && withQuery("#/upload", { corpus: corpus.id });
  const add = may("write") && corpus && h("div", h("a.button", { href: upload }, "Add rows"));
  const rows = corpus && h("a", { href: path`#/corpora/${corpus.id}` }, "this model's corpus");
  return [
    card("Alerts", "Newest first. An alert is updated while it lasts.", none, alertList, more),
    card(
      "Watches",
      corpus ? ["A watch checks the rows that are added to ", rows, " from then on."] : NO_CORPUS,
      watchList,
      form,
      add,
    ),
  ];
}

/**
 * Draws only the items that have changed, so the others keep their open folds and the focus.
 * @param {HTMLElement} list
 * @param {(item: any) => HTMLElement} draw
 * @returns {(items: any[]) => void}
 */
function keptList(list, draw) {
  /** @type {Map<string, HTMLElement>} */
  let shown = new Map();
  return (items) => {
    const before = shown;
    const states = items.map((item) => JSON.stringify(item));
    shown = new Map(states.map((state, at) => [state, before.get(state) ?? draw(items[at])]));
    for (const [state, element] of before) if (!shown.has(state)) element.remove();
    [...shown.values()].forEach((element, at) => {
      if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
    });
    list.hidden = !items.length;
  };
}
