"""The base of a retraining, without what it learned from rows that have been erased.

Those rows are gone, so nothing tells which words were theirs. It keeps only what rows still have.
"""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.documents import digest
from app.core.errors import Problem
from app.corpora.rows import read_batches
from app.corpora.tables import Corpus
from app.jobs.tables import Job
from app.models.edits.record import Edits
from app.models.edits.schemas import Step
from app.models.erased import holds_erased_rows
from app.models.store import Served, serve
from app.models.tables import Model
from app.text.forgetting import Survivors
from slda_engine.service import Parameters

_REMOVED = "An edit whose words were removed when documents were erased."
_MUCH_LOST = 0.1  # of a topic's probability


class Base(NamedTuple):
    model: Served | None
    lost_names: frozenset[str] = frozenset()  # of topics: they have a word that is gone
    warnings: tuple[str, ...] = ()


def read_base(context: Context, base_id: str | None, corpus: tuple[str, int]) -> Base:
    if base_id is None:
        return Base(None)
    base = serve(context, base_id)
    with context.db.read() as session:
        if not holds_erased_rows(session, base.id):
            return Base(base)
        corpora = dict([*_other_teachers(session, base.id), corpus])
    trained = base.trained
    survivors, is_here = Survivors(trained.pipeline), np.zeros(len(trained.edits.digests), np.bool_)
    batches = (read_batches(context.db, *place) for place in corpora.items())
    for documents in chain.from_iterable(batches):
        survivors.read(contents := [document.content for document in documents.values()])
        is_here |= np.isin(trained.edits.digests, np.array([*map(digest, contents)], np.uint64))
    if not (kept := survivors.words()).any():
        detail = "Rows were erased, and none of the base model's words is left. Train a new model."
        raise Problem("unusable_corpus", detail, field="base_model_id")
    warnings = _weakened(trained.parameters.beta, kept)
    trained = replace(
        trained,
        parameters=_narrowed(trained.parameters, kept),
        pipeline=survivors.pipeline(),
        word_counts=trained.word_counts[kept],
        edits=_without_lost_words(trained.edits.only(is_here), survivors),
    )
    analyzer = base.analyzer.of(trained, context.settings.backend, base.analyzer.get_encoder)
    names = np.array([label.name for label in base.labels], object)
    is_lost = ~survivors.are_spelled([*names]) | survivors.mention_lost_words([*names])
    narrowed = replace(base, trained=trained, analyzer=analyzer)
    return Base(narrowed, frozenset(names[is_lost]), warnings)


def _other_teachers(session: Session, model_id: str) -> list[tuple[str, int]]:
    """The corpora, as they are now, whose rows became topics of the model or of its bases."""
    lineages, model = set(), session.get(Model, model_id)
    while model is not None and model.lineage_id not in lineages:
        lineages.add(model.lineage_id)
        base_id = model.settings.get("base_model_id")
        model = session.get(Model, base_id) if base_id else None
    edits = session.scalars(select(Job.payload).filter_by(kind="edit"))
    ids = {id for edit in edits if edit["lineage_id"] in lineages for id in edit["taught_by"]}
    corpora = session.scalars(select(Corpus).where(Corpus.id.in_(ids), ~Corpus.hidden))
    return [(corpus.id, corpus.version) for corpus in corpora]


def _weakened(beta: csr_array, kept: NDArray[np.bool_]) -> tuple[str, ...]:
    """By number, since a name may hold an erased word."""
    if not len(topics := np.flatnonzero(beta[:, ~kept].sum(axis=1) > _MUCH_LOST)):
        return ()
    return (
        "Rows were erased, so only words that other rows have were kept. These topics lost many "
        f"of their words: {', '.join(map(str, topics))}. If examples taught "
        "one, dissolve it and add it again.",
    )


def _narrowed(parameters: Parameters, kept: NDArray[np.bool_]) -> Parameters:
    background = parameters.background[kept]
    narrow = replace(
        parameters, beta=_topics(parameters.beta, kept), background=background / background.sum()
    )
    if (parts := parameters.corrections) is None:
        return narrow
    rules = parts.word_rules[kept[parts.word_rules[:, 1]]]
    rules[:, 1] = (np.cumsum(kept) - 1)[rules[:, 1]]
    weights = parts.word_weights[:, kept]
    return narrow.corrected(
        replace(parts, beta=_topics(parts.beta, kept), word_weights=weights, word_rules=rules)
    )


def _topics(beta: csr_array, kept: NDArray[np.bool_]) -> csr_array:
    narrow = beta[:, kept]
    narrow.eliminate_zeros()
    narrow.data /= np.repeat(narrow.sum(axis=1), np.diff(narrow.indptr))
    return narrow


def _without_lost_words(edits: Edits, survivors: Survivors) -> Edits:
    def told(step: Step) -> str:
        return "\n".join([step.description, step.word or "", step.name or "", *(step.words or ())])

    blank = {"description": _REMOVED, "word": None, "words": None, "name": None}
    are_lost = survivors.mention_lost_words([*map(told, edits.history)])
    steps = zip(edits.history, are_lost, strict=True)
    return replace(edits, history=[s.model_copy(update=blank) if lost else s for s, lost in steps])
