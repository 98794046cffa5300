/** The rows that pass the filter, a page at a time. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, withQuery } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { moveByArrows } from "./keys.js";
import { markWords, rowFacts, rowText } from "./row.js";
import { rowSelection } from "./selection.js";

const PAGE = { limit: 40, max_chars: 400 };
const FIRST_PAGE = { cursor: null, before: 0 };

/**
 * @param {import("./page.js").Bench} bench
 * @param {(page: any) => void} onPage
 * @returns {HTMLElement & {loaded: Promise<void>, restart: () => void}}
 */
export function rowList(bench, onPage) {
  const { model, source, filter } = bench;
  const route = `${source.route}/documents`;
  const asked = () => ({ ...filter, time_zone: timeZone() });
  const selection = bench.mayEdit && rowSelection(bench, route, asked);
  // The pages that led here, kept so that an edit or a visit to the reader comes back to this one.
  const place = `page ${source.batch ?? model.lineage_id}`;
  const kept = recall(place);
  let trail = kept?.filter === JSON.stringify(filter) ? kept.trail : [FIRST_PAGE];
  const tally = h("strong", { role: "status", tabindex: -1, "data-place": "rows" });

  const turn = async (longer) => {
    trail = longer;
    await list.reload();
    tally.focus({ preventScroll: true });
    tally.scrollIntoView({ block: "center" });
  };
  const load = async (signal) => {
    const { cursor, before } = trail.at(-1);
    const page = await get(route, { ...asked(), ...PAGE, cursor }, signal);
    if (!page.items.length && trail.length > 1) return (trail.pop(), load(signal));
    keep(place, { filter: JSON.stringify(filter), trail });
    onPage(page);
    tally.textContent = count(page.n_matching, filter.order === "uncertain" ? "text" : "row");
    const notes = warnings(page.warning_details);
    if (!page.items.length) return [notes, empty("No row matches.")];
    const after = { cursor: page.next_cursor, before: before + page.items.length };
    const button = (label, longer) =>
      h("button", { type: "button", hidden: !longer, onclick: () => turn(longer) }, label);
    const pager = h(
      "div.row.apart",
      h("span.muted", `${number(before + 1)} to ${number(after.before)} of ${tally.textContent}`),
      h(
        "div.row.small",
        button("Previous rows", trail.length > 1 && trail.slice(0, -1)),
        button("Next rows", after.cursor && [...trail, after]),
      ),
    );
    return [notes, drawn(bench, page, selection, signal), pager];
  };
  const list = region(bench.signal, load);
  const onward = h("span.row");
  const showLinks = () => onward.replaceChildren(...links(bench));
  const restart = () => {
    trail = [FIRST_PAGE];
    showLinks();
    list.reload();
  };
  showLinks();
  const head = h("div.row.apart.rows-head", h("div.row", selection.all, tally), onward);
  const element = h("div.stack", head, list, selection.bar);
  return Object.assign(element, { loaded: list.loaded, restart });
}

function drawn({ model, topics, source, filter }, page, selection, signal) {
  const texts = page.items.map((row) => rowText(row));
  const boxes = selection && selection.boxesFor(page);
  const item = (row, n) =>
    h(
      "li",
      h(boxes ? "label" : "div", boxes[n], texts[n]),
      rowFacts({ model, topics }, row, { withTopic: !filter.topic, isOwn: !source.batch }),
    );
  markWords(model, page.items, texts, signal);
  const list = h(boxes ? "ul.rows.selectable" : "ul.rows", page.items.map(item));
  moveByArrows(list, "input");
  return list;
}

function links({ model, source: { batch }, filter }) {
  const link = (label, view) => {
    const href = withQuery(path`#/models/${model.id}/${view}`, { ...filter, order: null, batch });
    return h("a", { href }, label);
  };
  return [link("Their trends", "trends"), link("Download them", "downloads")];
}
