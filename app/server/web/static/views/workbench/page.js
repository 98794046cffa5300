/** The workbench: the topics beside their rows, with all that corrects them. */

import { get } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { nameOf, path, withQuery } from "../../core/format.js";
import { remember } from "../../core/router.js";
import { may } from "../../core/session.js";
import { filterOf, NO_THEME } from "../../parts/row_filter.js";
import { empty } from "../../parts/states.js";
import { hasThemes } from "../../parts/themes.js";
import { inUse, isInUse } from "../../parts/topics.js";
import { findSource } from "../model/source.js";
import { movedRows, workbenchBar } from "./bar.js";
import { lastMove } from "./editing.js";
import { filterControls } from "./filter_controls.js";
import { rowList } from "./rows.js";
import { topicPane } from "./topic_pane.js";
import { topicTools } from "./topic_tools.js";

/**
 * @typedef {object} Place
 * @property {import("../model/source.js").Source} source
 * @property {boolean} mayEdit Not on another corpus, whose rows an edit cannot name.
 * @property {import("../../parts/row_filter.js").RowFilter & {order: string}} filter
 * @property {(part: object) => void} change Alters the filter, and shows its rows.
 */

/** @typedef {import("../model/frame.js").ModelVisit & Place} Bench */

/** @type {import("../model/frame.js").ModelView} */
export async function workbenchView(visit) {
  const { model, topics, query } = visit;
  const source = await findSource(visit);
  const { corpus, batch } = source;
  const [moved, before] = batch ? [] : await Promise.all([movedRows(visit), topicsBefore(visit)]);
  const filter = { ...standingFilter(visit), order: query.get("order") ?? "" };
  if (!corpus) filter.topic ||= String(inUse(topics)[0].topic);
  const note = () =>
    remember(withQuery(path`#/models/${model.id}/workbench`, { ...filter, batch }));
  const change = (part) => {
    Object.assign(filter, "topic" in part && { theme: "" }, part);
    note();
    for (const piece of [bar, pane, controls]) piece?.update?.();
    if ("topic" in part) {
      fill(tools, topicTools(bench));
      if (tools.getBoundingClientRect().top < 0) bar.scrollIntoView();
    }
    rows?.restart();
  };
  /** @type {Bench} */
  const bench = { ...visit, corpus, source, mayEdit: may("write") && !batch, filter, change };
  note();
  const bar = batch
    ? h("h2", { dir: "auto" }, corpus && `Rows of ${nameOf(corpus)}`)
    : workbenchBar(visit, "Rows");
  const pane = topicPane(bench, before?.items);
  const tools = h("div.stack", topicTools(bench));
  const rows = corpus ? rowList(bench, pane.update) : null;
  // Drawn whole, so that the page keeps its height, and with that its place, through an edit.
  const [controls] = corpus ? await Promise.all([filterControls(bench), rows.loaded]) : [];
  const list = h(
    "section.card.stack",
    { "aria-label": "Rows" },
    controls,
    rows ?? empty(source.absence),
  );
  return [bar, moved, h("div.bench", pane, h("div.stack", tools, list))];
}

function topicsBefore({ model, signal }) {
  const since = lastMove(model)?.since;
  return since && get(path`models/${since}/topics`, { top_n: 1 }, signal).catch(() => null);
}

/** The address's filter, whose topic or theme an edit or an undo may have taken away. */
export function standingFilter(/** @type {import("../model/frame.js").ModelVisit} */ visit) {
  const filter = filterOf(visit.query);
  const topic = visit.topics[filter.topic];
  const themes = inUse(visit.topics).map(({ theme }) => theme ?? NO_THEME);
  if (topic || !hasThemes(visit.topics) || !themes.includes(filter.theme)) filter.theme = "";
  return { ...filter, topic: isInUse(topic) ? filter.topic : String(topic?.merged_into ?? "") };
}
