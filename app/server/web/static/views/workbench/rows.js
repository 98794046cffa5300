/** The rows that pass the filter, a page at a time, each with its marked text and its tags. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, dateOf, number, path, percent, shorten, withQuery } from "../../core/format.js";
import { keep, recall } from "../../core/kept.js";
import { readerAddress } from "../../parts/documents.js";
import { factLine } from "../../parts/layout.js";
import { NO_THEME, timeZone } from "../../parts/row_filter.js";
import { empty, region, warnings } from "../../parts/states.js";
import { lightPassages, OFFSETS } from "../../parts/tags.js";
import { hasSeveral, topicLabel, topicsOf, unsureTag } from "../../parts/topics.js";
import { lastMove } from "./editing.js";
import { keyCap } from "./keys.js";
import { rowKeys } from "./row_keys.js";
import { markWords, rowText, WHOLE_TEXT } from "./row_text.js";
import { rowSelection } from "./selection.js";
import { followingTheme } from "./stale_theme.js";
import { askToAddTag, keyHints, tagChips } from "./tag_edits.js";

const PAGE = { limit: 40, ...OFFSETS };
const CHARACTERS = 400;
const FIRST_PAGE = { cursor: null, before: 0 };
const CLOSE_RIVAL = 0.15;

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
  // A corrected row would jump to the top, so after an edit the rows keep their order.
  let order = trail === kept?.trail && lastMove(model) && hasSeveral(model) ? kept.order : null;
  const max_chars = hasSeveral(model) ? WHOLE_TEXT : CHARACTERS;
  const tally = h("strong", { role: "status", tabindex: -1, "data-place": "rows" });

  const turn = async (longer) => {
    trail = longer;
    await list.reload();
    tally.focus({ preventScroll: true });
    tally.scrollIntoView({ block: "center" });
  };
  const load = async (signal) => {
    const { cursor, before } = trail.at(-1);
    const query = { ...asked(), ...PAGE, max_chars, cursor };
    const page = await get(route, query, signal).catch(followingTheme(bench));
    if (!page.items.length && trail.length > 1) return (trail.pop(), load(signal));
    const rank = ({ id }) => (order.includes(id) ? order.indexOf(id) : order.length);
    if (order) page.items.sort((a, b) => rank(a) - rank(b));
    order = null;
    keep(place, { filter: JSON.stringify(filter), trail, order: page.items.map(({ id }) => id) });
    // Like a topic, a status chooses among the counts and leaves them as they are.
    const counted = { ...asked(), status: null, limit: 1, max_chars: 0 };
    onPage(filter.status ? await get(route, counted, signal) : page);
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
  const moves = [h("span", keyCap("↓"), "rows"), h("span", keyCap("→"), "their tags")];
  const hints = selection && h("p.key-hints", moves, keyHints(bench));
  const element = h("div.stack", head, hints, list, selection.bar);
  return Object.assign(element, { loaded: list.loaded, restart });
}

function drawn(bench, page, selection, signal) {
  const { model, source, filter } = bench;
  const texts = page.items.map((row) =>
    rowText(model, row, CHARACTERS, tagsAsked(row, bench) ?? tagsGained(row)),
  );
  const boxes = selection && selection.boxesFor(page);
  const list = h(boxes ? "ul.rows.selectable" : "ul.rows");
  const targetIn = selection && rowKeys(bench, list, page.items, selection);
  const item = (row, n) => {
    const targetOf = targetIn ? (topic) => targetIn(n, topic) : null;
    const chips = tagChips(bench, row, targetOf, tagsAsked(row, bench));
    const onclick = () => askToAddTag(bench, targetOf());
    const add =
      targetOf && h("button.tag-chip.add", { type: "button", tabindex: -1, onclick }, "Add a tag");
    const unfold = ({ target }) => {
      const whole = rowText(model, row, Infinity);
      texts[n].element.replaceWith(whole.element);
      target.parentElement.nextSibling.querySelector("a")?.focus({ preventScroll: true });
      target.parentElement.remove();
      markWords(model, [whole], signal);
    };
    const more =
      texts[n].isPartial && h("button.link", { type: "button", onclick: unfold }, "Whole text");
    const isSeveral = hasSeveral(model);
    const saysMore = !filter.topic || row.tags.length > 1 || row.tags[0]?.sentiment;
    const entry = h(
      "li",
      h(boxes ? "label" : "div", boxes[n], texts[n].element),
      isSeveral && h("div.tag-chips", chips, add),
      rowFacts(bench, row, {
        labels: !isSeveral && saysMore && chips,
        tag: isSeveral ? (filter.topic && tagsAsked(row, bench)[0]) || null : row.tags[0],
        isOwn: !source.batch,
        more,
      }),
    );
    lightPassages(entry);
    return entry;
  };
  list.append(...page.items.map(item));
  markWords(model, texts, signal);
  return list;
}

/** The row's tags that pass a filter's topic, theme and tone, if it has any. */
export function tagsAsked({ tags }, { topics, filter: { topic, theme, sentiment } }) {
  const passes = (tag) =>
    (!topic || tag.topic === Number(topic)) &&
    (!theme || theme === (topics[tag.topic].theme ?? NO_THEME)) &&
    (!sentiment || tag.sentiment === sentiment);
  return topic || theme || sentiment ? tags.filter(passes) : undefined;
}

function tagsGained({ tags, previous_topics }) {
  const gained = tags.filter(({ topic }) => previous_topics?.includes(topic) === false);
  return gained.length ? gained : undefined;
}

function links({ model, source: { batch }, filter }) {
  const link = (label, view) => {
    const href = withQuery(path`#/models/${model.id}/${view}`, { ...filter, order: null, batch });
    return h("a", { href }, label);
  };
  return [link("Their trends", "trends"), link("Download them", "downloads")];
}

/** It says how sure `tag` is, and why. The reader opens only rows of the model's own corpus. */
export function rowFacts({ model, topics }, row, { labels, tag, more, isOwn = true }) {
  const rival =
    !hasSeveral(model) && row.topics.find(({ topic }) => !topicsOf(row).includes(topic));
  const href = readerAddress(model.id, { document: row.id, topic: tag?.topic });
  return factLine(
    !row.tags.length && (row.status === "off_topic" ? "No topic fits" : "No topic"),
    tag && [labels, sureness(tag)],
    row.previous_topics && formerTopics(row, topics, hasSeveral(model)),
    tag && !tag.confirmed && reason(model, tag),
    rival?.probability >= CLOSE_RIVAL && [tag ? "or " : "nearest is ", topicLabel(rival)],
    row.n_copies > 1 && `in ${count(row.n_copies, "row")}`,
    dateOf(row.date),
    more,
    h(
      isOwn ? "a" : "bdi",
      isOwn && { href, dir: "auto", title: "Open in the reader" },
      shorten(row.id, 24),
    ),
  );
}

function formerTopics(row, topics, isSeveral) {
  const [numbers, own] = [row.previous_topics, topicsOf(row)];
  const label = (topic) => [" ", topics[topic] ? topicLabel(topics[topic]) : "a removed topic"];
  const beyond = (verb, some, others) => {
    const rest = some.filter((topic) => !others.includes(topic));
    return rest.length > 0 && [verb, rest.map(label), " "];
  };
  if (isSeveral)
    return h("span.former", beyond("gained", own, numbers), beyond("lost", numbers, own));
  return h("span.former", numbers.length ? ["was in", numbers.map(label)] : "had no topic");
}

function sureness(tag) {
  if (tag.confirmed) return h("span.tag.good", "Confirmed");
  return [percent(tag.probability), tag.unsure && [" ", unsureTag(tag)]];
}

function reason(model, { evidence }) {
  if (evidence.length) return ["for ", h("bdi.evidence", evidence.join(", "))];
  return model.embedding ? "for its meaning" : "for no word in particular";
}
