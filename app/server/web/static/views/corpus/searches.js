import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { go } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { entryList } from "../../parts/entries.js";
import { checkbox, choice, field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";

const FACTORS = [0.25, 0.5, 1, 2, 3];

/**
 * Starts a search for the number of topics, and lists the earlier ones.
 * @type {(corpus: {id: string}, searches: any[], around: number) => HTMLElement}
 */
export function searchesCard(corpus, searches, around) {
  const suggested = new Set(FACTORS.map((factor) => Math.max(2, Math.round(factor * around))));
  const sizes = h("input", {
    value: [...suggested].join(", "),
    required: true,
    pattern: "[ ,]*\\d[\\d ,]*",
    title: "Whole numbers, with commas",
  });
  const withLda = checkbox();
  const start = async () => {
    const search = await post("searches", {
      corpus_id: corpus.id,
      n_topics: sizes.value.match(/\d+/g).map(Number),
      compare_lda: withLda.checked,
    });
    go(path`#/searches/${search.id}`);
  };
  const comparing = form(
    "Compare",
    start,
    field("Numbers to try", sizes),
    choice(withLda, "Also try plain LDA"),
  );
  comparing.querySelector("button").className = "";
  return card(
    "Not sure how many topics?",
    "Try several numbers and get a recommendation. Each is trained a few times, so this takes longer.",
    comparing,
    searches.length > 0 && entryList(searches, describe),
  );
}

function describe(search) {
  return {
    href: path`#/searches/${search.id}`,
    title: `${search.n_topics.join(", ")} topics`,
    facts: [search.recommended_n_topics && `${search.recommended_n_topics} recommended`],
  };
}
