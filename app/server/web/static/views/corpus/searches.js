import { create } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { keeping } from "../../core/kept.js";
import { go } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { entryList } from "../../parts/entries.js";
import { checkbox, choice, field } from "../../parts/fields.js";
import { watchedList } from "../../parts/job.js";
import { card } from "../../parts/layout.js";

const FACTORS = [0.25, 0.5, 1, 2, 3];

/**
 * Starts a search for the number of topics, and lists the earlier ones.
 * @param {{id: string}} corpus
 * @param {any[]} searches
 * @param {number} around
 * @param {{settings: () => object} | false} training The form whose settings a search takes.
 * @param {AbortSignal} signal
 */
export function searchesCard(corpus, searches, around, training, signal) {
  const draw = (items) => entryList(items, describe);
  const earlier =
    searches.length > 0 &&
    watchedList("searches", { corpus_id: corpus.id }, searches, draw, signal);
  if (!training) return earlier && card("Numbers of topics that were compared", null, earlier);
  const lead =
    "Try several numbers and get a recommendation. Each is trained a few times, with the " +
    "settings that you chose but no seed words, so this takes longer.";
  return card("Not sure how many topics?", lead, searchForm(corpus, around, training), earlier);
}

function searchForm(corpus, around, training) {
  const kept = (part, control) => keeping(`search ${corpus.id}`, part, control);
  const suggested = new Set(FACTORS.map((factor) => Math.max(2, Math.round(factor * around))));
  const sizes = h("input", {
    value: [...suggested].join(", "),
    required: true,
    pattern: "[ ,]*\\d[\\d ,]*",
    title: "Whole numbers, with commas",
  });
  const withLda = checkbox();
  const start = async () => {
    const search = await create("searches", {
      ...training.settings(),
      corpus_id: corpus.id,
      n_topics: sizes.value.match(/\d+/g).map(Number),
      compare_lda: withLda.checked,
    });
    go(path`#/searches/${search.id}`);
  };
  const comparing = form(
    "Compare",
    start,
    field("Numbers to try", kept("sizes", sizes)),
    choice(kept("lda", withLda), "Also try plain LDA"),
  );
  comparing.querySelector("button").className = "";
  return comparing;
}

function describe(search) {
  return {
    href: path`#/searches/${search.id}`,
    title: `${search.n_topics.join(", ")} topics`,
    facts: [search.recommended_n_topics && `${search.recommended_n_topics} recommended`],
  };
}
