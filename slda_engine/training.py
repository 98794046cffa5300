"""A training from end to end: filler, main topics, the topics' words, and the served prior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from slda_engine.arguments import Settings, check_base, check_seed_words
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints
from slda_engine.clustering import membership
from slda_engine.collapsed.chain import LocalChain, OpenChain
from slda_engine.collapsed.plan import make_plan
from slda_engine.collapsed.training import filler_share, train_collapsed
from slda_engine.corpus import notice, training_documents, warnings_about
from slda_engine.filler import filler_shares
from slda_engine.form_letters import letter_topics, with_copies, with_letters, without_letters
from slda_engine.inference import Predictor
from slda_engine.main_topics.classifier import Examples, fit_classifier
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.finding import find_main_topics, needs_main_topics
from slda_engine.parameters import Floats, Parameters
from slda_engine.progress import History, Reporter
from slda_engine.rows import RowFacts
from slda_engine.steering import Steering, carry_over, steer
from slda_engine.threads import Pool
from slda_engine.vb.training import train_vb

_VB_PI_STRENGTH = 100  # in tokens: enough that a document's lambda stays near `spike_share`
# The Beta prior needs both of its parts to be well above zero, unless there is no spike at all.
_SPIKE_SHARE_RANGE = (1e-4, 0.999)
# Filler counts toward `spike_share`, but the words that are left keep this part of it.
_LEAST_SPIKE_LEFT = 0.6
# In tokens: holds a short text to its main topic, but not a word of another. One that came from
# the same words weighs less.
_MAIN_TOPIC_WEIGHT, _MAIN_TOPIC_WEIGHT_BY_WORDS = 5.0, 1.0
_TAUGHT_WEIGHT = 2.0  # in documents of mean length


class Trained(NamedTuple):
    parameters: Parameters
    history: History
    warnings: list[dict[str, Any]]
    letter_topics: list[int]
    was_dominated: bool  # whether a dominant subject decided how the graph was divided


class _Corpus(NamedTuple):
    bags: Bags  # less their filler, so that some may be empty
    filler: Floats  # V: the tokens that were taken out
    steering: Steering
    main_topic_weight: float  # if above 0, the start topics are main topics


def train(
    bags: Bags,
    n_words: int,
    facts: RowFacts,
    settings: Settings,
    report: Reporter,
    *,
    distinct: bool,
    seed_words: Sequence[Sequence[int]],
    base: Parameters | None,
    checkpoints: Checkpoints | None,
    dask_scheduler: str | None,
) -> Trained:
    n_topics, seed, tick = int(settings.n_topics), int(settings.seed), report.repeat
    check_seed_words(seed_words, n_topics, n_words)
    if base is not None:
        check_base(base, n_topics, n_words)
    report(0.0, "preparing")
    # Unless asked, plain LDA and the paper's own method get neither filler nor main topics.
    is_default = settings.method == "collapsed" and settings.spike_share > 0
    given = bags, facts
    bags, facts = _each_once(bags, n_words, facts)
    all_bags, all_facts = given if distinct else (bags, facts)
    letters = letter_topics(all_bags, (n_topics, n_words), all_facts.labels, seed_words, base)
    if letters:
        bags, facts, seed_words = without_letters(
            letters, n_topics, all_bags, all_facts, seed_words
        )
        bags, facts = _each_once(bags, n_words, facts)
        n_topics -= len(letters)
    reader = None if base is None else Predictor(base, settings.backend)
    steering = steer(bags, (n_topics, n_words), seed_words, reader, tick, facts.vectors)
    # Rounding in BLAS may depend on its threads, and the model must not.
    with threadpool_limits(1, "blas"), Pool(settings.n_threads) as pool:
        shares = filler_shares(bags, n_words, seed, tick) if is_default else np.zeros(n_words)
        shares[steering.anchors.indices] = 0
        content = bags.with_counts(bags.counts * (1 - shares[bags.words]))
        hints = np.where(facts.labels < 0, steering.hints, facts.labels)
        evidence = Evidence(
            content.to_matrix(n_words), facts.vectors, facts.wording, facts.labels, hints
        )
        found, weight = None, 0.0
        if needs_main_topics(evidence, n_topics + len(letters), by_default=is_default):
            report(0.0, "finding main topics")
            n_inherited = 0 if base is None else base.n_topics
            found = find_main_topics(evidence, n_topics, n_inherited, seed, pool, tick)
            steering = steering._replace(start_topics=found.topics.astype(np.int32))
            weight = _main_topic_weight(evidence)
        filler = shares * np.bincount(bags.words, bags.counts, n_words)
        corpus = _Corpus(content, filler, steering, weight)
        if settings.method == "vb":
            parameters, history = _by_vb(corpus, settings, report, checkpoints)
        else:
            open_chain = _chain_opener(settings, dask_scheduler, report)
            parameters, history = _by_sampling(corpus, settings, open_chain, report, checkpoints)
        if base is not None:
            trained = Predictor(parameters, settings.backend)
            parameters = carry_over(base, trained, bags, steering, tick)
        parameters = replace(parameters, hurries_long_texts=True)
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
            main_topics = fit_classifier(parameters, examples, tick)
            parameters = replace(
                parameters, main_topics=main_topics, tags_by_vector_alone=evidence.has_vectors
            )
    warnings = warnings_about(parameters, bags.n_documents, base, len(letters))
    if dask_scheduler is not None and settings.method == "vb":
        warnings.append(
            notice(
                "no_cluster",
                "Only the collapsed method runs on Dask, so vb trained on one machine.",
            )
        )
    report(1.0, "done")
    return Trained(parameters, history, warnings, [*letters], bool(found and found.was_dominated))


def _each_once(bags: Bags, n_words: int, facts: RowFacts) -> tuple[Bags, RowFacts]:
    bags, index = training_documents(bags, n_words, facts)
    return bags, facts.take(index.rows) if len(index.rows) < len(index.documents) else facts


def _main_topic_weight(evidence: Evidence) -> float:
    if (evidence.labels >= 0).any():  # a long text's words must not lead a topic from its label
        return max(_MAIN_TOPIC_WEIGHT, _TAUGHT_WEIGHT * float(evidence.counts.sum(axis=1).mean()))
    return _MAIN_TOPIC_WEIGHT if evidence.has_vectors else _MAIN_TOPIC_WEIGHT_BY_WORDS


def _by_vb(
    corpus: _Corpus, settings: Settings, report: Reporter, checkpoints: Checkpoints | None
) -> tuple[Parameters, History]:
    start, share = corpus.steering.prior, _spike_share(settings)
    n_topics, n_words = start.shape
    if corpus.main_topic_weight:  # its updates have one alpha, so the prior goes on the words
        members = membership(corpus.steering.start_topics.astype(np.intp), n_topics)
        start = start + members.T @ corpus.bags.to_matrix(n_words)
    return train_vb(
        corpus.bags,
        n_words,
        n_topics,
        pi=_VB_PI_STRENGTH * np.array([share, 1 - share]),
        report=report,
        seed=int(settings.seed),
        n_threads=settings.n_threads,
        effort=settings.effort,
        learn_pi=settings.learn_pi,
        backend=settings.backend,
        start=start,
        checkpoints=checkpoints,
    )


def _by_sampling(
    corpus: _Corpus,
    settings: Settings,
    open_chain: OpenChain,
    report: Reporter,
    checkpoints: Checkpoints | None,
) -> tuple[Parameters, History]:
    bags, filler, steering, main_topic_weight = corpus
    if len(with_words := np.flatnonzero(np.diff(bags.indptr))) < bags.n_documents:
        bags = bags.take(with_words)
        steering = steering._replace(start_topics=steering.start_topics[with_words])
    share, taken = _spike_share(settings), filler_share(bags, filler)
    n_topics, n_words = map(int, steering.prior.shape)
    plan = make_plan(
        bags,
        n_words,
        n_topics,
        seed=int(settings.seed),
        backend=settings.backend,
        spike_share=float(max((share - taken) / (1 - taken), _LEAST_SPIKE_LEFT * share)),
        learn_pi=bool(settings.learn_pi),
        effort=settings.effort,
        n_pinned=steering.n_seeded,
        has_base=steering.inherited.nnz > 0,
        main_topic_weight=main_topic_weight,
    )
    return train_collapsed(bags, plan, steering, open_chain, report, checkpoints, filler)


def _spike_share(settings: Settings) -> float:
    share = settings.spike_share
    return float(np.clip(share, *_SPIKE_SHARE_RANGE)) if share else 0.0


def _chain_opener(settings: Settings, dask_scheduler: str | None, report: Reporter) -> OpenChain:
    if dask_scheduler is None:
        return partial(LocalChain, n_threads=settings.n_threads)
    try:
        from slda_engine.cluster.chain import ClusterChain
    except ImportError as error:
        raise ImportError(
            'dask_scheduler needs Dask: in a checkout, pip install ".[dask]".'
        ) from error
    return partial(ClusterChain, scheduler=dask_scheduler, tick=report.repeat)
