/** What changed: subjects that are new, and then topics that rose or fell. */

import { intervalMark, scaleOf } from "../../charts/interval.js";
import { computed } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, nameOf, number, percent, withQuery } from "../../core/format.js";
import { warningText } from "../../core/wording.js";
import { may } from "../../core/session.js";
import { field } from "../../parts/fields.js";
import { card, table } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, loading, region, warnings } from "../../parts/states.js";
import { topicLink } from "../../parts/topics.js";
import { rowButtons } from "../model/tagging.js";
import { chance, day, estimate, points } from "./figures.js";
import { rowsLink, sidesOf } from "./links.js";
import { subjectEntry } from "./subject.js";

const TYPING_MS = 700; // each date on the way to the one that is meant would queue a search
const LOOKING = "Looking for new subjects…";

/** @type {import("./frame.js").FindingsView} */
export async function changesView(visit, source) {
  const { model, query, signal } = visit;
  const { batch, corpus, route } = source;
  let typing;
  const onchange = () => {
    clearTimeout(typing);
    typing = setTimeout(() => !signal.aborted && result.reload(), TYPING_MS);
  };
  const start = h("input", { type: "date", max: "9999-12-31", value: query.get("from"), onchange });
  const startField = field("New from", start);
  const load = async (loadSignal) => {
    const asked = { from: start.value };
    source.note(asked);
    const onWait = ({ stage, progress }) =>
      fill(result, loading(stage ? `${LOOKING} ${percent(progress)}` : "Waiting for its turn…"));
    const reply = await computed(
      `${route}/new-subjects`,
      { ...asked, time_zone: timeZone() },
      { signal: loadSignal, onWait },
    );
    start.value ||= reply.start ?? "";
    startField.hidden = !reply.start && !batch;
    if (!reply.compared) return reply.warning_details.map((each) => empty(warningText(each)));
    return [
      h("p.headline", summary(reply, source)),
      warnings(reply.warning_details),
      reply.items.map((subject) => subjectEntry(subject, visit, source)),
      shifts(visit, reply, source),
    ];
  };
  const result = region(signal, load, loading(LOOKING));
  const upload = withQuery("#/upload", { model: model.id });
  const controls = h(
    "div.row.apart",
    startField,
    may("write") && h("a.button", { href: upload }, "Tag a newer file"),
  );
  return [
    card("What changed", null, controls, result),
    batch && card("Your rows, tagged", null, rowButtons(route, corpus)),
  ];
}

function summary({ items, start, n_old, n_new }, { corpus }) {
  const nNew = items.filter((subject) => !subject.is_a_topic).length;
  const found = nNew
    ? count(nNew, "new subject")
    : `No new subject${items.length ? " without a topic" : ""}`;
  const rows = count(n_new, start ? "document" : "new document");
  const where = start ? `from ${day(start)} on` : ["of ", h("bdi", nameOf(corpus))];
  const before = start ? "before" : "that the model learned from";
  return [
    h("strong", found),
    ` in the ${rows} `,
    where,
    `, against the ${number(n_old)} ${before}.`,
  ];
}

function shifts(visit, { rising, falling, start, n_new }, { corpus }) {
  const { model, topics } = visit;
  const [before, now] = start ? sidesOf(start) : [null, n_new === corpus.n_documents && {}];
  const changes = [...rising, ...falling.toReversed()].filter(({ topic }) => !topics[topic].hidden);
  const heading = h("h3", "Topics that rose or fell");
  const none = rising.length + falling.length ? "Only hidden topics" : "None";
  if (!changes.length) return [heading, h("p.muted", `${none} moved by more than chance would.`)];
  const scale = scaleOf(changes.flatMap((change) => change.difference_interval));
  const share = (change, filter, part, n, nNovel = 0) => {
    const novel = nNovel > 0 && `, ${number(nNovel)} in new subjects`;
    const rows = count(n, "document");
    const linked = filter ? rowsLink(visit, change, filter, rows) : rows;
    return h("div.estimate", percent(part), h("small", linked, novel));
  };
  const row = (change) => {
    const { difference, difference_interval: interval } = change;
    return [
      h("div.strand", topicLink(model.id, change)),
      estimate(difference, interval, points, true),
      intervalMark(difference, interval, scale, "marked", true),
      share(change, before, change.old_share, change.n_old),
      share(change, now, change.new_share, change.n_new, change.n_in_new_subjects),
      h("small", chance("q", change.q_value)),
    ];
  };
  const heads = ["Topic", "Change, in points", "Fell or rose", "Before", "Now", "Test"];
  return [
    heading,
    table("Topics that rose or fell", heads, changes.map(row)),
    h("small", "Only changes beyond chance are listed, each with its 95% interval."),
  ];
}
