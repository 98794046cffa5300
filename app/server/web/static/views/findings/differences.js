/** Draws a comparison: its firm differences as sentences, then every topic's shares. */

import { intervalMark, scaleOf } from "../../charts/interval.js";
import { h } from "../../core/dom.js";
import { count, number, percent } from "../../core/format.js";
import { shortList } from "../../parts/layout.js";
import { seriesOf } from "../../parts/themes.js";
import { betterFor, chance, headlines, points, range, verdict } from "./figures.js";
import { keyOf, rowsLink } from "./links.js";

const FIRST_CHARTS = 12;
const MOST_GROUPS = 20;

const groupName = (group) => h("bdi", group ?? "(blank)");
const firmSize = (item) => (item.clear && !item.obvious ? Math.abs(item.difference) : 0);

/** @type {(visit: import("./frame.js").ModelVisit, reply: any, tone: string) => import("../../core/dom.js").Child} */
export function differences(visit, reply, tone) {
  const share = (item) => {
    const { column } = reply;
    const own =
      column === null
        ? { from: item.group, to: item.group }
        : { where: `${column}:${item.group ?? ""}` };
    return rowsLink(visit, item, { ...own, sentiment: tone }, percent(item.share));
  };
  const items = reply.items.filter((item) => !seriesOf(visit, item).hidden);
  const ranked = items.toSorted((a, b) => firmSize(b) - firmSize(a));
  const byTopic = Map.groupBy(items, keyOf);
  // One sentence for each topic: two groups would say the same thing twice.
  const leads = [...Map.groupBy(ranked, keyOf).values()].map(([first]) => first);
  const firm = leads.filter(firmSize);
  const groups = shownGroups(reply);
  const say = (item) =>
    h(
      "li.headline",
      seriesOf(visit, item).link(),
      tone && `, when ${tone},`,
      " is ",
      share(item),
      " ",
      sentence(item, reply),
    );
  const chart = (lead) => {
    const shown = byTopic.get(keyOf(lead)).filter(({ group }) => groups.has(group));
    const tones = seriesOf(visit, lead).tones();
    return h(
      "li",
      h("div", seriesOf(visit, lead).link(), tones),
      shares(shown, reply, share, betterFor(tone)),
    );
  };
  return [
    headlines(firm, say, reply.items, "differs"),
    h("small", legend(reply, groups.size)),
    shortList("ul.multiples", leads, chart, FIRST_CHARTS),
  ];
}

function sentence({ group, difference, difference_interval }, reply) {
  const others = { rest: "elsewhere", previous: "in the period before" };
  const held = reply.controls.map(({ column }) => column).join(" and ");
  return [
    reply.column === null ? "in " : ["where ", h("bdi", reply.column), " is "],
    h("strong", groupName(group)),
    `: ${number(100 * Math.abs(difference), 1)} points ${difference > 0 ? "more" : "less"} than `,
    others[reply.against] ?? ["for ", groupName(reply.reference)],
    held && [", for the same ", h("bdi", held)],
    " ",
    h("small", `(${range(difference_interval, points)})`),
  ];
}

/** The latest periods, or the largest groups. */
function shownGroups({ column, groups }) {
  const filled = groups.filter((group) => group.n_documents);
  if (column !== null) filled.sort((a, b) => a.n_documents - b.n_documents);
  return new Set(filled.slice(-MOST_GROUPS).map(({ group }) => group));
}

function shares(items, { against, reference }, linkedShare, better) {
  const scale = scaleOf(items.map((item) => item.interval?.[1] ?? item.share));
  const row = (item) => {
    const { group, share, interval, difference, q_value } = item;
    const isReference = against === "reference" && group === reference;
    const tone = verdict(item.clear && difference, better);
    const facts = [
      count(item.n_documents, "document"),
      interval ? `share ${range(interval, percent)}` : "too few for an interval",
      q_value !== null && `difference ${range(item.difference_interval, points)} points`,
      q_value !== null && chance("q", q_value),
    ];
    return h(
      "tr",
      { title: facts.filter(Boolean).join("; ") },
      h("th", { scope: "row" }, groupName(group)),
      h("td", intervalMark(share, interval, scale, tone, item.clear)),
      h("td", linkedShare(item)),
      h(
        "td",
        h(
          item.clear ? "strong.verdict" : "span.muted",
          { "data-tone": tone },
          isReference ? "base" : points(difference),
        ),
      ),
    );
  };
  const heads = [h("span.unseen", "Group"), h("span.unseen", "Interval"), "Share", "Points"];
  const head = heads.map((cell) => h("th", { scope: "col" }, cell));
  return h("table.shares", h("thead", h("tr", head)), h("tbody", items.map(row)));
}

function legend({ column, groups, controls, level }, nShown) {
  const nFilled = groups.filter((group) => group.n_documents).length;
  return [
    `A line spans a share's 95% interval, and each ${level} has its own scale. `,
    "A filled dot and a bold figure mark a difference beyond chance.",
    controls.length > 0 && " Differences allow for what is held constant; shares do not.",
    nShown < nFilled &&
      ` The charts show the ${nShown} ${column === null ? "latest" : "largest"} of ${nFilled} groups.`,
  ];
}
