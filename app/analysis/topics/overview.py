"""Each topic's size and quotes. Only the quotes' places are kept, so they go with their rows."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.analysis.topics.passages import READ_CHARS, as_text, quote
from app.analysis.topics.quotes import choose_quotes
from app.analysis.topics.sample import read_openings
from app.core.context import Context
from app.core.storage.blobs import MissingBlob, read_arrays, write_arrays
from app.core.storage.database import Database, Write
from app.corpora.tables import Corpus
from app.models.store import find_model, serve
from app.models.topics.schemas import Topic
from app.models.trained import Trained
from app.tagging.assignments import BLOB as ASSIGNMENTS
from app.tagging.assignments import Assignments, load_assignments
from app.tagging.tagging import Tagging, model_tagging

BLOB = "overview"


@dataclass(frozen=True, eq=False)
class Overview:
    """The fields' names and types are a stored format."""

    n_documents: NDArray[np.int64]  # K
    quotes: NDArray[np.int64]  # as `choose_quotes` gives them

    @classmethod
    def of(cls, db: Database, corpus_id: str, trained: Trained, assignments: Assignments) -> Self:
        top = assignments.top_topics()
        n_documents = np.bincount(top[top >= 0], minlength=trained.parameters.n_topics)
        return cls(n_documents, choose_quotes(db, corpus_id, trained, assignments))

    @property
    def nbytes(self) -> int:
        return self.n_documents.nbytes + self.quotes.nbytes

    def save(self, write: Write, model_id: str) -> None:
        write_arrays(write, model_id, BLOB, vars(self))


def add_overview(
    context: Context, model_id: str, topics: list[Topic], *, may_quote: bool, latest: bool = True
) -> None:
    with context.db.read() as session:
        corpus_id = find_model(session, model_id).corpus_id
        corpus = session.get(Corpus, corpus_id) if corpus_id else None
    if corpus_id is None:  # imported
        return
    overview = context.cache.get((BLOB, model_id), lambda: _load(context, model_id, corpus_id))
    counts = overview.n_documents
    if corpus is not None and not corpus.hidden:
        tagging = model_tagging(context, model_id, latest=latest, may_wait=False)
        key = ("counts", tagging.tagging_id, corpus.n_erased)
        counts = context.cache.get(key, lambda: _count(tagging))
    for topic in topics:
        topic.n_documents = int(counts[topic.topic])
        topic.document_share = topic.n_documents / max(int(counts.sum()), 1)
    if not may_quote or corpus is None or corpus.hidden:
        return
    by_number = {topic.topic: topic for topic in topics}
    places = overview.quotes[np.isin(overview.quotes[:, 0], list(by_number))]
    contents = read_openings(context.db, corpus_id, places[:, 1], READ_CHARS, as_of=corpus.version)
    for number, serial, start, end in places.tolist():
        if serial in contents:
            by_number[number].quotes.append(quote(as_text(contents[serial]), (start, end)))


def keep_counts(db: Database, model_id: str) -> None:
    """Before its assignments go: a model of format 1 has no other count of its documents."""
    try:
        read_arrays(db, model_id, BLOB)
    except MissingBlob:
        with suppress(MissingBlob):  # it is being deleted, or another process is doing the same
            tops = Assignments(**read_arrays(db, model_id, ASSIGNMENTS)).top_topics()
            with db.write() as session:
                n_topics = find_model(session, model_id, lock=True).settings["n_topics"]
                counts = np.bincount(tops[tops >= 0], minlength=n_topics)
                overview = Overview(counts, np.zeros((0, 4), np.int64))
                overview.save(lambda: nullcontext(session), model_id)


def _count(tagging: Tagging) -> NDArray[np.int64]:
    tops = tagging.assignments.top_topics()[tagging.has_topics]
    return np.bincount(tops, minlength=len(tagging.model.codebook))


def _load(context: Context, model_id: str, corpus_id: str) -> Overview:
    try:
        return Overview(**read_arrays(context.db, model_id, BLOB))
    except MissingBlob:  # a model of format 1 has none
        trained = serve(context, model_id).trained
        return Overview.of(context.db, corpus_id, trained, load_assignments(context, model_id))
