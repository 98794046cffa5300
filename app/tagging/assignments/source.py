"""A corpus as it is now, with the topics that a model or one of its batches gave its rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import select

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.database import find
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.queue import require_success
from app.models.store import Served, find_model, serve
from app.tagging.assignments.table import Assignments, load_assignments
from app.tagging.batches.tables import Batch

Latest = Annotated[
    bool,
    Field(description="Include the rows that a batch of this model has tagged since its training."),
]


@dataclass(frozen=True)
class Source:
    context: Context
    id: str  # of the model or the batch that was asked for
    tagging_id: str  # of the one whose assignments these are
    model: Served
    corpus: Corpus
    tagged_version: int
    assignments: Assignments
    has_later_batch: bool = False

    @cached_property
    def current(self) -> NDArray[np.bool_]:
        """For each tagged row, whether it is still in the corpus: it may be replaced or erased."""
        if self.corpus.version == self.tagged_version and not self.corpus.n_erased:
            return np.ones(len(self.assignments.serials), np.bool_)
        key = ("current", self.tagging_id, self.corpus.version, self.corpus.n_erased)
        return self.context.cache.get(key, self._find_current)

    @cached_property
    def has_topics(self) -> NDArray[np.bool_]:
        return self.current & (self.assignments.sizes > 0)

    @property
    def n_not_assigned(self) -> int:
        return self.corpus.n_documents - int(self.current.sum())

    def warnings(self) -> list[str]:
        if not self.n_not_assigned:
            return []
        remedy = "Tag them with a batch, or retrain."
        if self.has_later_batch:
            remedy = "A later batch has tagged the corpus: set `latest` to true."
        return [
            f"Rows added or replaced since the corpus was tagged have no topics here: "
            f"{self.n_not_assigned:,}. {remedy}"
        ]

    def check_still_there(self) -> None:
        """Call after reading rows: had the corpus been deleted meanwhile, some would be missing."""
        _live_corpus(self.context, self.corpus.id)

    def _find_current(self) -> NDArray[np.bool_]:
        replaced = select(DocumentRow.serial).where(
            DocumentRow.corpus_id == self.corpus.id, DocumentRow.removed_in <= self.corpus.version
        )
        with self.context.db.read() as session:
            return ~np.isin(self.assignments.serials, session.scalars(replaced).all())


def model_source(context: Context, reference: str, *, latest: bool = False) -> Source:
    """With `latest`, the topics come from the batch that has seen the most of its own corpus."""
    served = serve(context, reference)
    with context.db.read() as session:
        model = find_model(session, served.id)
    if model.corpus_id is None or model.corpus_version is None:
        raise Problem(
            "corpus_deleted",
            "This model was imported, and a model's file holds no documents. "
            f"Tag a corpus with POST /v1/models/{model.id}/batches.",
        )
    corpus = _live_corpus(context, model.corpus_id)
    later = _later_batch(context, model.id, corpus, model.corpus_version)
    owner_id, version = model.id, model.corpus_version
    if later and latest:
        owner_id, version = later.id, later.corpus_version
    table = load_assignments(context, owner_id)
    return Source(
        context, model.id, owner_id, served, corpus, version, table, bool(later) and not latest
    )


def batch_source(context: Context, batch_id: str) -> Source:
    with context.db.read() as session:
        batch = find(session, Batch, batch_id)
    require_success(batch, "batch", batch.id)
    served = serve(context, batch.model_id)
    corpus, table = _live_corpus(context, batch.corpus_id), load_assignments(context, batch.id)
    return Source(context, batch.id, batch.id, served, corpus, batch.corpus_version, table)


def _later_batch(context: Context, model_id: str, corpus: Corpus, version: int) -> Batch | None:
    if corpus.version == version:
        return None
    query = (
        select(Batch)
        .filter_by(model_id=model_id, corpus_id=corpus.id)
        .where(Batch.corpus_version.between(version + 1, corpus.version))
        .where(Batch.job.has(status="succeeded"))
        .order_by(Batch.corpus_version.desc(), Batch.id)
    )
    with context.db.read() as session:
        return session.scalar(query.limit(1))


def _live_corpus(context: Context, corpus_id: str) -> Corpus:
    with context.db.read() as session:
        corpus = session.get(Corpus, corpus_id)
    if corpus is None or corpus.hidden:
        raise Problem(
            "corpus_deleted",
            f"The corpus {corpus_id} has been deleted, and its documents with it. "
            "The model still infers, and can tag another corpus as a batch.",
        )
    return corpus
