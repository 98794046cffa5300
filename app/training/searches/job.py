"""The search job: it trains at several K on one split of a corpus, recommends one, and says why."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from sqlalchemy import update

from app.codebook.naming.names import name_topics
from app.codebook.topic_words import WordRanker
from app.core.notices import Notice, notice
from app.core.settings import Settings
from app.core.storage.database import find
from app.jobs.queue import Attempt, Report, success
from app.models.erasing.tracking import ErasedMeanwhile, ErasureCheck
from app.models.schemas import TrainingOptions
from app.training.anchoring import passage_arguments
from app.training.dataset import Dataset, prepare
from app.training.facts import NO_COHERENCE, NO_DIVERSITY
from app.training.fitting import fit
from app.training.samples import Sampler
from app.training.searches.schemas import Measures, Point, SearchResult, SearchSettings, SearchTopic
from app.training.searches.tables import Search
from app.training.tone.learning import learn_tone
from slda_engine import SparseLDA
from slda_engine.service import Parameters, Predictor, metrics

# Lower than for a model: a search keeps no topics, and has little to go by without perplexity.
_MIN_DOCUMENTS_TO_HOLD_OUT = 30

_WORDS_SHOWN = 10
_WHY_NULL = {
    "perplexity": notice(
        "no_perplexity",
        "Perplexity is not measured: the documents are too few, or too short, for a test.",
    ),
    "coherence": NO_COHERENCE,
    "diversity": NO_DIVERSITY,
    "stability": notice(
        "no_stability", "Stability is not measured: it takes two trainings or more."
    ),
}

# Perplexities this close are a tie, which the smaller K wins.
_TIE = 0.01
# Below this, a topic has less in common with its counterpart from another seed than not.
_STABLE = 0.5
_STABILITY_TIE = 0.02
# With fewer held-out tokens, perplexity says more about which documents were held out than about K.
_MIN_HELD_OUT_TOKENS = 300


def run(attempt: Attempt) -> None:
    context = attempt.context
    assert attempt.job.corpus_id is not None
    check = ErasureCheck(context.db, [attempt.job.corpus_id])
    with context.db.read() as session:
        search = find(session, Search, attempt.job.resource_id)
    settings = SearchSettings.model_validate(search.settings)
    dataset = prepare(
        attempt,
        search.corpus_id,
        search.corpus_version,
        settings,
        min_to_hold_out=_MIN_DOCUMENTS_TO_HOLD_OUT,
    )
    # The split follows from the texts alone, so an earlier attempt's points still hold.
    result = SearchResult.model_validate(search.result)
    result.n_training_documents = len(dataset.training_index.rows)
    result.n_held_out_documents = dataset.held_out.bags.n_documents
    result.encoder, result.tags_per_row = dataset.encoder, dataset.tags_per_row
    result.warnings = dataset.warnings

    prepared = attempt.progress
    step = (1 - prepared) / len(settings.n_topics)
    sampler = Sampler(context, search.corpus_id, dataset)
    tone = learn_tone(context, search.corpus_id, dataset) if dataset.tags_several else None
    arguments = passage_arguments(context, dataset, tone)
    train = partial(fit, context.settings, dataset, **arguments)
    for index in range(len(result.points), len(settings.n_topics)):
        n_topics, start = settings.n_topics[index], prepared + index * step
        report = attempt.stage(f"training with {n_topics} topics", start, start + step)
        point = measure_point(context.settings, dataset, train, sampler, n_topics, settings, report)
        result.points.append(point)
        _save(attempt, check, result)

    result.recommended_n_topics, result.reason = recommend(
        result.points, int(dataset.held_out.n_known.sum())
    )
    _save(attempt, check, result, **success())


def _save(attempt: Attempt, check: ErasureCheck, result: SearchResult, **changes: Any) -> None:
    """After an erasure it keeps its measures, but not its topics, which have the rows' words."""
    with attempt.context.db.write() as session:
        try:
            check.hold_corpora(session)
        except ErasedMeanwhile:
            result.points = [point.model_copy(update={"topics": []}) for point in result.points]
        attempt.lease.update(session, **changes)
        search = update(Search).filter_by(id=attempt.job.resource_id)
        session.execute(search.values(result=result.model_dump()))


class _Run(NamedTuple):
    seed: int
    parameters: Parameters
    measures: Measures
    coherences: list[float | None]
    warnings: list[Notice]

    @property
    def beta(self) -> csr_array:
        return self.parameters.beta


def measure_point(
    settings: Settings,
    dataset: Dataset,
    train: Callable[[int, TrainingOptions, Report], SparseLDA],
    sampler: Sampler,
    n_topics: int,
    search: SearchSettings,
    report: Report,
) -> Point:
    changes: list[dict[str, float]] = [
        {"seed": (search.seed + offset) % 2**32} for offset in range(search.n_seeds)
    ]
    changes += [{"spike_share": 0.0}] * search.compare_lda
    runs = [
        _measured(settings, dataset, train(n_topics, search.model_copy(update=change), part))
        for change, part in zip(changes, _parts(report, len(changes)), strict=True)
    ]
    lda = runs.pop().measures if search.compare_lda else None

    runs.sort(key=lambda run: run.measures.perplexity or 0)
    # The pairs that hold the best run come first.
    matches = [_best_matches(one.beta, other.beta) for one, other in combinations(runs, 2)]
    figures = {
        name: _mean(getattr(run.measures, name) for run in runs) for name in Measures.model_fields
    }
    figures["stability"] = _mean(match.mean() for match in matches)
    nulls = [why for name, why in _WHY_NULL.items() if figures[name] is None]
    return Point(
        n_topics=n_topics,
        best_seed=runs[0].seed,
        best_perplexity=runs[0].measures.perplexity,
        n_empty_topics=int((runs[0].beta.count_nonzero(axis=1) == 0).sum()),
        lda=lda,
        topics=_topics(dataset, sampler, runs[0], matches[: len(runs) - 1]),
        warnings=[*runs[0].warnings, *nulls],
        **figures,
    )


def _parts(report: Report, n_parts: int) -> Iterator[Report]:
    def part(index: int) -> Report:
        return lambda fraction: report((index + fraction) / n_parts)

    return map(part, range(n_parts))


def _measured(settings: Settings, dataset: Dataset, estimator: SparseLDA) -> _Run:
    beta, predictor = estimator.parameters_.beta, Predictor(estimator.parameters_, settings.backend)
    coherences = metrics.coherence(beta, dataset.counts)
    measures = Measures(
        perplexity=metrics.perplexity(
            predictor, dataset.held_out_documents, settings.job_threads
        ).value,
        coherence=_mean(coherences),
        diversity=metrics.diversity(beta),
        sparsity=metrics.sparsity(beta),
        memory_cost_reduction=metrics.memory_cost_reduction(beta),
    )
    warnings = [*map(Notice.of, estimator.warning_details_)]
    return _Run(estimator.seed, estimator.parameters_, measures, coherences, warnings)


def _best_matches(beta: csr_array, other: csr_array) -> NDArray[np.float64]:
    """Each topic's similarity to its partner, when the two models' topics are paired one to one."""
    similarity = metrics.topic_similarity(beta, other)
    return np.asarray(similarity[linear_sum_assignment(similarity, maximize=True)])


def _topics(
    dataset: Dataset, sampler: Sampler, run: _Run, matches: list[NDArray[np.float64]]
) -> list[SearchTopic]:
    words = dataset.pipeline.words
    ranker = WordRanker(run.beta, np.asarray(dataset.counts.sum(axis=0, dtype=np.float64)))
    samples, meanings = sampler.by_topic(run.parameters), sampler.meanings(run.parameters)
    names = name_topics(dataset.pipeline, run.beta, dataset.counts, samples, meanings=meanings)
    return [
        SearchTopic(
            topic=topic,
            name=name,
            words=[words[word] for word in ranker.rank(topic, _WORDS_SHOWN).ids],
            coherence=run.coherences[topic],
            stability=_mean(match[topic] for match in matches),
        )
        for topic, name in enumerate(names)
    ]


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


class Recommendation(NamedTuple):
    n_topics: int
    reason: str


def recommend(points: list[Point], n_held_out_tokens: int) -> Recommendation:
    """`points` are in ascending order of K."""
    if len(points) == 1:
        only = points[0].n_topics
        return Recommendation(only, f"Only {only} was tried. Give several numbers to compare.")
    if n_held_out_tokens >= _MIN_HELD_OUT_TOKENS and all(point.best_perplexity for point in points):
        chosen, sentences = _by_perplexity(points)
    else:
        chosen, sentences = _without_perplexity(points)
    if chosen is points[-1]:
        sentences.append("It is the largest number tried, so a larger one may do better still.")
    elif chosen is points[0] and chosen.n_topics > 2:
        sentences.append("It is the smallest number tried, so a smaller one may do as well.")
    return Recommendation(chosen.n_topics, " ".join(sentences))


def _by_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    """On real text perplexity falls on and on with K, so only stable topics may compete."""
    stable = [point for point in points if point.stability is None or point.stability >= _STABLE]
    if all(point.n_topics == 1 for point in stable):
        chosen = _most_stable(points)
        return chosen, [
            "No number gives much the same topics when it is trained again.",
            f"A model of {chosen.n_topics} topics comes nearest.",
            "More documents, fewer topics or seed words would make them firmer.",
        ]
    chosen, unrestricted = _smallest_of_best(stable), _smallest_of_best(points)
    best = min(stable, key=_perplexity)
    model = f"A model of {chosen.n_topics} topic{'s' * (chosen.n_topics > 1)}"
    if chosen is not unrestricted:
        return chosen, [
            f"{model} predicts new text best of those whose topics come back when trained again.",
            f"One of {unrestricted.n_topics} predicts it {_gain(chosen, unrestricted):.0%} better, "
            "but its topics change more from one training to the next.",
        ]
    if chosen is best:
        verdict = f"{model} predicts new text best."
    else:
        verdict = (
            f"{model} predicts new text within {_TIE:.0%} of the best, which has {best.n_topics}."
        )
    if chosen.stability is None:
        return chosen, [verdict, "With one training, how far its topics are chance is not known."]
    return chosen, [verdict, "Its topics come back when it is trained again."]


def _without_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    cause = "The corpus is too small to judge by how well new text is predicted."
    if points[0].stability is None:
        chosen = next(point for point in points if point.n_topics > 1)
        return chosen, [
            cause,
            f"{chosen.n_topics} topics are the cautious choice; more trainings would tell.",
        ]
    chosen = _most_stable(points)
    return chosen, [
        cause,
        f"A model of {chosen.n_topics} topics changes least from one training to the next.",
    ]


def _smallest_of_best(points: list[Point]) -> Point:
    lowest = min(map(_perplexity, points))
    return next(point for point in points if _perplexity(point) <= lowest * (1 + _TIE))


def _most_stable(points: list[Point]) -> Point:
    """The largest of those that tie. One topic is the same with every seed, which says nothing."""
    several = [point for point in points if point.n_topics > 1]
    enough = max(point.stability or 0 for point in several) - _STABILITY_TIE
    return [point for point in several if (point.stability or 0) >= enough][-1]


def _perplexity(point: Point) -> float:
    """The best seed's: one training that got stuck should not count against its K."""
    assert point.best_perplexity is not None
    return point.best_perplexity


def _gain(point: Point, better: Point) -> float:
    return 1 - _perplexity(better) / _perplexity(point)
