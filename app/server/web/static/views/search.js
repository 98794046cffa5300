/** The choice of the number of topics: starting a comparison, and its result as curves. */

import { lineChart } from "../charts/line_chart.js";
import { create, find, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, moment, nameOf, number, path, percent, shorten, stemOf } from "../core/format.js";
import { keeping } from "../core/kept.js";
import { readBy } from "../core/labels.js";
import { go, leave, refresh } from "../core/router.js";
import { may } from "../core/session.js";
import { action, deleteButton, form } from "../parts/actions.js";
import { entryList } from "../parts/entries.js";
import { checkbox, choice, field } from "../parts/fields.js";
import { endedBadly, isUnderWay, jobProgress, watchedList } from "../parts/job.js";
import { card, folded, pageHead, table } from "../parts/layout.js";
import { prose } from "../parts/prose.js";
import { notice, warnings } from "../parts/states.js";
import { colorOf } from "../parts/topics.js";

const decimal = (digits) => (value) => number(value, digits);

const FIGURES =
  "Perplexity is that of the best training at each number, which is the one that Train repeats. " +
  "The other figures are means over the trainings.";

const MEASURES = [
  ["perplexity", "Perplexity", "How surprised it is by new text. Lower is better.", decimal(0)],
  ["coherence", "Coherence", "How often a topic's words meet. Higher is better.", decimal(3)],
  [
    "stability",
    "Stability",
    "How far the same topics come back when it is trained again. Higher is better.",
    decimal(2),
  ],
  ["diversity", "Diversity", "How few top words are repeats. Higher is better.", percent],
  ["sparsity", "Sparsity", "How much of the vocabulary a topic leaves out.", percent],
  ["memory_cost_reduction", "Memory", "Against a full table; a kept word costs double.", percent],
];
const FACTORS = [0.25, 0.5, 1, 2, 3];

/** @type {import("../core/router.js").Page} */
export async function searchPage({ params, signal }) {
  const route = path`searches/${params.id}`;
  const search = await get(route, {}, signal);
  // The advice rests on the best training, so the curve and the table show that one too.
  for (const point of search.points) point.perplexity = point.best_perplexity;
  const corpus = await find("corpora", search.corpus_id, signal);
  const home = corpus ? path`#/corpora/${corpus.id}` : "#/";
  const train = corpus && may("write") ? trainButton.bind(null, search, corpus) : () => null;
  const head = pageHead(
    "How many topics?",
    `${count(search.n_seeds, "training")} at each of ${search.n_topics.join(", ")}`,
    corpus && h("a", { href: home }, nameOf(corpus)),
    search.status === "succeeded" && readBy(search),
    moment(search.created_at),
  );
  if (isUnderWay(search)) {
    const lead = "You can leave this page: the comparison goes on.";
    return h(
      "div.narrow.stack",
      head,
      card("Comparing", lead, jobProgress(search.job_id, signal, refresh)),
    );
  }
  return [
    head,
    !corpus && notice("Its corpus has been deleted", h("p", "So there is nothing to train on.")),
    search.status === "succeeded" ? recommendation(search, train) : endedBadly(search),
    warnings(search.warning_details),
    search.points.length > 0 && [
      h(
        "div.thirds",
        MEASURES.map((measure) => curveCard(search, measure)),
      ),
      card("In figures", FIGURES, figures(search, train), h("div", search.points.map(topicsAt))),
    ],
    deleteButton("comparison", route, "The corpus and its models stay.", () => leave(home)),
  ];
}

function recommendation({ recommended_n_topics: best, reason }, train) {
  const button = train(best, `Train with ${count(best, "topic")}`, "button.primary");
  return card(`Recommended: ${count(best, "topic")}`, null, h("p", prose(reason)), button);
}

function trainButton(search, corpus, n_topics, label, tag) {
  const { corpus_id, method, effort, spike_share, embedding, preprocessing, points } = search;
  const { tags_per_row } = search;
  const seed = points.find((point) => point.n_topics === n_topics).best_seed;
  const settings = { corpus_id, seed, method, effort, spike_share, embedding, preprocessing };
  const train = async () => {
    const name = `${shorten(stemOf(nameOf(corpus)), 180)}, ${count(n_topics, "topic")}`;
    const model = await create("models", { ...settings, tags_per_row, n_topics, name });
    go(path`#/models/${model.id}`);
  };
  return action(label, train, tag);
}

function curveCard({ points, recommended_n_topics }, [key, title, meaning, format]) {
  const series = [
    { label: "Sparse LDA", values: points.map((point) => point[key]), color: colorOf(0) },
    {
      label: "Plain LDA, trained once",
      values: points.map((point) => point.lda?.[key] ?? null),
      color: colorOf(1),
    },
  ].filter(({ values }) => values.some((value) => value !== null));
  if (!series.length) return null;
  const positions = points.map((point) => point.n_topics);
  const marked = positions.indexOf(recommended_n_topics);
  const describe = (index) => count(positions[index], "topic");
  const labels = positions.map(String);
  return card(
    title,
    meaning,
    lineChart({ title, labels, positions, series, format, marked, describe, height: 180 }),
  );
}

function figures(search, train) {
  const row = (point) => [
    h(
      "div.short",
      point.n_topics,
      " ",
      point.n_topics === search.recommended_n_topics && h("span.tag.strong", "Recommended"),
    ),
    ...MEASURES.map(([key, , , format]) => format(point[key])),
    h("div.short", train(point.n_topics, `Train with ${point.n_topics}`)),
  ];
  const heads = ["Topics", ...MEASURES.map(([, title]) => title), h("span.unseen", "Train")];
  return table("Each number of topics", heads, search.points.map(row));
}

function topicsAt(point) {
  const row = (topic) => [
    h("div.long", topic.words.join(", ") || "(no words)"),
    number(topic.coherence, 2),
    number(topic.stability, 2),
  ];
  const title = `The topics at ${point.n_topics}`;
  const heads = ["Words", "Coherence", "Stability"];
  return folded(title, warnings(point.warning_details), table(title, heads, point.topics.map(row)));
}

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
