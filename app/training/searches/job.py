"""The search job: several K on one split of a corpus, and the one to choose."""

from typing import Any

from sqlalchemy import update

from app.core.storage.database import find
from app.jobs.attempt import Attempt
from app.jobs.queue import success
from app.models.forgetting.racing import ErasedMeanwhile, ErasureCheck
from app.training.dataset import prepare
from app.training.searches.points import Sampler, measure_point
from app.training.searches.recommendation import recommend
from app.training.searches.schemas import SearchResult, SearchSettings
from app.training.searches.tables import Search

# Lower than for a model: a search keeps no topics, and has little to go by without perplexity.
_MIN_DOCUMENTS_TO_HOLD_OUT = 30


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
    result.n_training_documents = dataset.counts.shape[0]
    result.n_held_out_documents = dataset.held_out.bags.n_documents
    result.encoder = dataset.encoder
    result.warnings = dataset.warnings

    prepared = attempt.progress
    step = (1 - prepared) / len(settings.n_topics)
    sampler = Sampler(context, search.corpus_id, dataset)
    for index in range(len(result.points), len(settings.n_topics)):
        n_topics, start = settings.n_topics[index], prepared + index * step
        report = attempt.stage(f"training with {n_topics} topics", start, start + step)
        point = measure_point(context.settings, dataset, sampler, n_topics, settings, report)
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
