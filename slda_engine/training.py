"""A training from end to end: it discovers main topics, fits LDA to them, and fits the tagger."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from slda_engine.arguments import Passages, RowFacts, Settings, check_base, check_seed_words
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints
from slda_engine.corpus import notice, training_documents, warnings_about
from slda_engine.discover.form_letters import letter_topics, with_letters, without_letters
from slda_engine.discover.graph import Evidence
from slda_engine.discover.spike import prominence_of, words_of_asides
from slda_engine.discover.structure import lacks_clusters
from slda_engine.lda.filler import filler_shares, words_of_labels
from slda_engine.lda.fit import Corpus, fit_lda
from slda_engine.lda.inference import Predictor
from slda_engine.lda.own_weight import with_own_weight
from slda_engine.lda.steering import carry_over, steer
from slda_engine.parameters import Floats, Indices, Parameters
from slda_engine.progress import History, Reporter
from slda_engine.tagger.main_topics import find_main_topics, find_passage_topics, needs_main_topics
from slda_engine.tagger.regression import Examples, fit_regression, with_copies
from slda_engine.threads import Pool

# In a text short enough to need no more passes, accelerated ones would follow chance.
_MAX_PLAIN_PASSES = 6
# In tokens: holds a short text to its main topic, but not a word of another. One that came from
# the same words weighs less.
_MAIN_TOPIC_WEIGHT, _MAIN_TOPIC_WEIGHT_BY_WORDS = 5.0, 1.0
_LABELLED_WEIGHT = 2.0  # in documents of mean length
_LONG_TEXT = 1000  # in tokens: its passages are paragraphs, which their own words can place
_PASSAGES_PER_TOPIC = 10  # with fewer, none can be spared for the spike


class TrainingResult(NamedTuple):
    parameters: Parameters
    history: History
    warnings: list[dict[str, Any]]
    letter_topics: list[int]
    was_dominated: bool  # whether a dominant subject decided how the graph was divided


def train(
    bags: Bags,
    n_words: int,
    facts: RowFacts,
    settings: Settings,
    report: Reporter,
    *,
    distinct: bool,
    passages: Passages | None,
    known_filler: Floats,
    seed_words: Sequence[Sequence[int]],
    base: Parameters | None,
    checkpoints: Checkpoints | None,
    dask_scheduler: str | None,
) -> TrainingResult:
    n_topics, seed, tick = int(settings.n_topics), int(settings.seed), report.repeat
    check_seed_words(seed_words, n_topics, n_words)
    if base is not None:
        check_base(base, n_topics, n_words)
    report(0.0, "preparing")
    # Unless asked, plain LDA and the paper's own method get neither filler nor main topics.
    is_default = settings.method == "collapsed" and settings.spike_share > 0
    given = bags, facts
    bags, facts, firsts = _each_once(bags, n_words, facts)
    all_bags, all_facts = given if distinct else (bags, facts)
    prominence, letters = None, {}
    is_short = passages is None or _mean_length(given[0], passages) < _LONG_TEXT
    if passages is None:
        letters = letter_topics(all_bags, (n_topics, n_words), all_facts.labels, seed_words, base)
    elif is_default and len(firsts) >= _PASSAGES_PER_TOPIC * n_topics and (facts.labels < 0).all():
        prominence = prominence_of(np.diff(given[0].indptr), passages.texts)[firsts]
        passages = passages.take(firsts)
    if letters:
        bags, facts, seed_words = without_letters(
            letters, n_topics, all_bags, all_facts, seed_words
        )
        bags, facts, _ = _each_once(bags, n_words, facts)
        n_topics -= len(letters)
    reader = None if base is None else Predictor(base, settings.backend)
    steering = steer(bags, (n_topics, n_words), seed_words, reader, tick, facts.vectors)
    # Rounding in BLAS may depend on its threads, and the model must not.
    with threadpool_limits(1, "blas"), Pool(settings.n_threads) as pool:
        shares = np.zeros(n_words)
        if is_default:
            shares = filler_shares(bags, n_words, seed, tick, known_filler)
        if prominence is not None:
            shares[words_of_asides(bags, n_words, prominence)] = 1
        shares[steering.anchors.indices] = shares[words_of_labels(bags, n_words, facts.labels)] = 0
        content = bags.with_counts(bags.counts * (1 - shares[bags.words]))
        hints = np.where(facts.labels < 0, steering.hints, facts.labels)
        evidence = Evidence(
            content.to_matrix(n_words), facts.vectors, facts.wording, facts.labels, hints
        )
        found, weight = None, 0.0
        by_default = is_default and is_short
        if needs_main_topics(evidence, n_topics + len(letters), by_default=by_default) and (
            passages is not None or not lacks_clusters(evidence, n_topics)
        ):
            report(0.0, "finding main topics")
            n_inherited = 0 if base is None else base.n_topics
            if passages is None or prominence is None or not evidence.has_vectors:
                found = find_main_topics(evidence, n_topics, n_inherited, seed, pool, tick)
            else:
                found = find_passage_topics(
                    evidence, passages, prominence, n_topics, n_inherited, seed, pool, tick
                )
            steering = steering._replace(start_topics=found.topics.astype(np.int32))
            weight = _main_topic_weight(evidence)
        filler = shares * np.bincount(bags.words, bags.counts, n_words)
        if prominence is not None and found is not None:  # A spike passage's words are all filler.
            is_spike = (found.topics == n_topics)[content.owners()]
            filler += np.bincount(content.words, content.counts * is_spike, n_words)
            content = content.with_counts(content.counts * ~is_spike)
        corpus = Corpus(content, filler, steering, weight)
        parameters, history = fit_lda(corpus, settings, report, checkpoints, dask_scheduler)
        if base is not None:
            trained = Predictor(parameters, settings.backend)
            parameters = carry_over(base, trained, bags, steering, tick)
        parameters = replace(parameters, max_plain_passes=_MAX_PLAIN_PASSES)
        if letters:
            parameters = with_letters(parameters, letters, all_bags, shares)
        if found is not None:
            examples = Examples(
                bags.take(found.sample).to_matrix(n_words),
                evidence.take(found.sample).vectors,
                found.beliefs,
            )
            if letters:
                examples = with_copies(examples, letters, all_bags, all_facts.vectors)
            main_topics = fit_regression(parameters, examples, tick)
            parameters = replace(
                parameters, main_topics=main_topics, tags_by_vector_alone=evidence.has_vectors
            )
        if settings.spike_share:
            parameters = with_own_weight(parameters, bags, settings.backend)
    warnings = warnings_about(parameters, bags.n_documents, base, len(letters))
    if dask_scheduler is not None and settings.method == "vb":
        warnings.append(
            notice(
                "no_cluster",
                "Only the collapsed method runs on Dask, so vb trained on one machine.",
            )
        )
    report(1.0, "done")
    return TrainingResult(
        parameters, history, warnings, [*letters], bool(found and found.was_dominated)
    )


def _each_once(bags: Bags, n_words: int, facts: RowFacts) -> tuple[Bags, RowFacts, Indices]:
    bags, (rows, documents) = training_documents(bags, n_words, facts)
    return bags, facts.take(rows) if len(rows) < len(documents) else facts, rows


def _mean_length(bags: Bags, passages: Passages) -> float:
    """Of the texts that the passages are from."""
    return float(bags.lengths().sum() / len(np.unique(passages.texts)))


def _main_topic_weight(evidence: Evidence) -> float:
    if (evidence.labels >= 0).any():  # a long text's words must not lead a topic from its label
        return max(_MAIN_TOPIC_WEIGHT, _LABELLED_WEIGHT * float(evidence.counts.sum(axis=1).mean()))
    return _MAIN_TOPIC_WEIGHT if evidence.has_vectors else _MAIN_TOPIC_WEIGHT_BY_WORDS
