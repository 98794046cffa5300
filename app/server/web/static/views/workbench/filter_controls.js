/** The search box, the order, and the filters by tone, column, date and sureness. */

import { get } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { number, path, shorten } from "../../core/format.js";
import { FIELDS } from "../../core/labels.js";
import { field, select } from "../../parts/fields.js";
import { conditionChips, timeZone } from "../../parts/row_filter.js";
import { region } from "../../parts/states.js";
import { hasTones, toneMenu } from "../../parts/tones.js";

const TYPING_PAUSE_MS = 250;
const SURENESS = [
  ["", "All"],
  ["true", "Unsure"],
  ["false", "Sure"],
];

/** @type {(bench: import("./page.js").Bench) => Promise<HTMLElement & {update: () => void}>} */
export async function filterControls(bench) {
  const { corpus, filter, change, signal } = bench;
  const columns = await get(path`corpora/${corpus.id}/columns`, {}, signal);
  const setting = (name) => (value) => change({ [name]: value });
  const date = (name) =>
    h("input", { type: "date", max: "9999-12-31", onchange: (e) => setting(name)(e.target.value) });
  const orders = [
    ["", "Surest first"],
    ["uncertain", "Least sure first"],
    columns.n_dated > 0 && ["date", "Newest first"],
  ];
  const controls = {
    q: searchBox(bench),
    order: select(orders.filter(Boolean), "", setting("order")),
    sentiment: toneMenu("", setting("sentiment")),
    unsure: select(SURENESS, "", setting("unsure")),
    from: date("from"),
    to: date("to"),
  };
  controls.order.ariaLabel = "Order";
  const byColumn = columnFilter(bench, columns.items);
  const more = h(
    "div.fields.tight",
    { hidden: true },
    byColumn?.fields,
    columns.n_dated > 0 && ["from", "to"].map((name) => field(FIELDS[name], controls[name])),
    field(FIELDS.unsure, controls.unsure),
  );
  const onclick = () => {
    more.hidden = !more.hidden;
    toggle.ariaExpanded = String(!more.hidden);
    update();
  };
  const toggle = h("button", { type: "button", "aria-expanded": false, onclick }, "Filter");
  const tone = hasTones(bench.topics) && controls.sentiment;
  const chips = h("div.stack");
  const lift = (part) => (change(part), toggle.focus());
  const update = () => {
    for (const [name, control] of Object.entries(controls)) {
      if (control !== document.activeElement) control.value = filter[name];
    }
    fill(chips, conditionChips({ ...filter, q: "", ...(tone && { sentiment: "" }) }, lift));
    if (!more.hidden) byColumn?.update();
  };
  update();
  const toolbar = h("div.toolbar", { role: "search" }, controls.q, tone, controls.order, toggle);
  return Object.assign(h("div.stack", toolbar, more, chips), { update });
}

function searchBox({ change, signal }) {
  let timer;
  const search = () => !signal.aborted && change({ q: box.value.trim() });
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  };
  const box = h("input", {
    type: "search",
    dir: "auto",
    placeholder: 'Search: words, "a phrase" or refun*',
    "aria-label": "Search the rows",
    "data-place": "search",
    oninput,
  });
  return box;
}

/** A column with few values offers them, each with the number of rows that it would show. */
function columnFilter({ source, filter, change, signal: pageSignal }, columns) {
  const offered = columns
    .filter(({ role }) => role === "metadata")
    .sort((a, b) => b.can_group - a.can_group);
  if (!offered.length) return null;
  const names = offered.map(({ name }) => name);
  const column = select(names, null, () => value.reload());
  const add = (chosen) => {
    column.focus(); // the value's control is about to be drawn again
    change({ where: [...new Set([...filter.where, `${column.value}:${chosen}`])] });
  };
  const menu = async (signal) => {
    const where = filter.where.filter((condition) => !condition.startsWith(`${column.value}:`));
    const level = filter.theme && "theme";
    const query = { ...filter, where, level, order: null, time_zone: timeZone() };
    const route = `${source.route}/trends`;
    const { items } = await get(route, { ...query, column: column.value }, signal);
    const option = ({ group, topics, n_documents, n_without_topic }, n) => {
      const size = filter.topic || level ? topics[0].count : n_documents + n_without_topic;
      return [String(n), `${shorten(group ?? "(blank)", 60)} (${number(size)})`];
    };
    return select([["", "Choose one"], ...items.map(option)], "", (n) => add(items[n].group ?? ""));
  };
  const typed = () =>
    h("input", { dir: "auto", onchange: (event) => add(event.target.value.trim()) });
  let isWanted = false;
  const value = region(pageSignal, async (signal) => {
    if (!isWanted) return null;
    return field("Value", offered[column.selectedIndex].can_group ? await menu(signal) : typed());
  });
  const update = () => ((isWanted = true), value.reload());
  return { fields: [field("Column", column), value], update };
}
