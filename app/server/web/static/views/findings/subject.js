/** One new subject: its words and rows, and the step that makes it a topic. */

import { get } from "../../core/api.js";
import { fill, h, toast } from "../../core/dom.js";
import { count, dateOf, path, percent, shorten } from "../../core/format.js";
import { go } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action } from "../../parts/actions.js";
import { factLine, folded } from "../../parts/layout.js";
import { region } from "../../parts/states.js";
import { quotesOf, topicAddress, topicLink } from "../../parts/topics.js";
import { sourceAddress } from "../model/source.js";
import { makeVersion } from "../workbench/editing.js";
import { chance } from "./figures.js";

const ROWS_SHOWN = 10;
const ROW_CHARACTERS = 400;
const MOST_IDS = 10_000; // that one edit takes

/**
 * @param {any} subject
 * @param {import("./frame.js").ModelVisit} visit
 * @param {import("./frame.js").Source} source
 */
export function subjectEntry(subject, visit, source) {
  const { name, words, n_documents, document_share, nearest_topic, is_a_topic } = subject;
  const nearest = nearest_topic !== null && topicLink(visit.model.id, visit.topics[nearest_topic]);
  const title = h(
    "div",
    h("h3", h("bdi", name)),
    factLine(
      h("strong", `${count(n_documents, "document")} (${percent(document_share)})`),
      chance("p", subject.p_value),
      nearest && [is_a_topic ? "has its own topic, " : "now mostly counted under ", nearest],
    ),
  );
  const make = () => makeTopic(subject, visit, source);
  const button = may("write") && !is_a_topic && action("Make it a topic", make, "button.primary");
  const chip = (word) => h("li", h("bdi", word));
  return h(
    "article.subject.stack",
    h("div.row.apart", title, button),
    quotesOf(subject),
    h("ul.chips", { "aria-label": "Its words" }, words.map(chip)),
    rows(subject.document_ids, source.corpus, visit.signal),
  );
}

/** From the most typical to the least, so that a reader can judge how well they hold together. */
function rows(ids, corpus, pageSignal) {
  const n = Math.min(ROWS_SHOWN, ids.length);
  const shown = Array.from({ length: n }, (_, at) => ids[Math.floor((at * ids.length) / n)]);
  const item = ({ id, date, text, tokens }) =>
    h(
      "li",
      factLine(h("bdi", id), dateOf(date)),
      h("p.excerpt", { dir: "auto" }, shorten(text || tokens.join(" "), ROW_CHARACTERS)),
    );
  const load = async (signal) => {
    const read = (id) => get(path`corpora/${corpus.id}/documents/${id}`, {}, signal);
    return h("ul.entries", (await Promise.all(shown.map(read))).map(item));
  };
  const holder = h("div");
  const fold = folded(`Read ${n} of them, from the most typical to the least`, holder);
  fold.addEventListener("toggle", () => fill(holder, region(pageSignal, load)), { once: true });
  return fold;
}

async function makeTopic({ name, document_ids }, visit, { corpus, batch }) {
  const ids = document_ids.slice(0, MOST_IDS);
  const edit = { op: "add_topic", name, document_ids: ids, corpus_id: corpus.id };
  const { id, n_topics } = await makeVersion(visit, [edit]);
  toast(`“${name}” is now a topic.`);
  if (visit.signal.aborted) return;
  go(batch ? sourceAddress(id, "changes", batch) : topicAddress(id, n_topics - 1));
}
