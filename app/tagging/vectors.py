"""Sentence vectors of stored rows. Encoding takes most of a job's time, so it is done once."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import is_erased, read_in_steps
from app.corpora.tables import DocumentRow
from app.encoders.identity import EncoderId
from app.encoders.store import load_encoder
from app.jobs.cluster import Cluster
from app.jobs.queue import Report, in_steps
from app.models.analyzer import Analyzer, Vectors, VectorSource
from app.models.trained import Trained
from app.tagging.remote_encoder import RemoteEncoder
from app.tagging.tables import DocumentVector
from app.text.passages import Passages, whole
from app.text.pipeline import TextPipeline
from app.text.prose import OPENING_CHARS, prose_of_all

_ROWS_AT_ONCE = 2000
_SAVED_AT_ONCE = 4000  # vectors: all that a kill can cost
_KEYS_AT_ONCE = 10_000  # A statement takes only so many parameters.


class StoredVectors:
    def __init__(
        self, context: Context, encoder: EncoderId, corpus_id: str, cluster: Cluster | None = None
    ) -> None:
        self.context, self.encoder, self.corpus_id = context, encoder, corpus_id
        self._remote = cluster and RemoteEncoder(context, encoder, cluster)

    def of(
        self, pipeline: TextPipeline, contents: Mapping[int, Content], report: Report | None = None
    ) -> Vectors:
        """For one batch of rows, by serial. It encodes and stores those that are missing."""
        return self.of_passages(pipeline, list(contents), whole(list(contents.values())), report)

    def of_passages(
        self,
        pipeline: TextPipeline,
        serials: Sequence[int],
        passages: Passages,
        report: Report | None = None,
    ) -> Vectors:
        """For the passages of one batch of rows, which have these serials."""
        texts = prose_of_all(pipeline, passages.contents)
        return self.of_prose(texts, [serials[row] for row in passages.rows.tolist()], report)

    def of_prose(
        self, texts: list[str], owners: list[int], report: Report | None = None
    ) -> Vectors:
        """`owners` has the serial of each text's row."""
        digests = [digest(f"{self.encoder.sha256} {text}") - 2**63 for text in texts]
        found = self._read(digests)
        rows = reversed(list(zip(digests, owners, texts, strict=True)))
        missing = {key: (serial, text) for key, serial, text in rows if key not in found}
        for keys, report_step in in_steps(list(missing), _SAVED_AT_ONCE, report):
            encoded = (self._remote or load_encoder(self.context, self.encoder)).encode(
                [missing[key][1] for key in keys], self.context.settings.job_threads, report_step
            )
            found.update(zip(keys, map(bytes, encoded.astype("<f4")), strict=True))
            self._write({key: (missing[key][0], found[key]) for key in keys})
        vectors = np.frombuffer(bytearray().join(found[key] for key in digests), "<f4")
        return vectors.reshape(len(digests), self.encoder.dimensions)

    def of_rows(
        self, pipeline: TextPipeline, serials: ArrayLike, report: Report | None = None
    ) -> Vectors:
        """For any number of rows. One that is gone has zeros."""
        wanted, places = np.unique(np.asarray(serials, np.int64), return_inverse=True)
        vectors = np.zeros((len(wanted), self.encoder.dimensions), np.float32)
        row = DocumentRow
        query = select(row.serial, row.text, row.tokens).where(row.corpus_id == self.corpus_id)
        for some, report_step in in_steps(wanted.tolist(), _ROWS_AT_ONCE, report):
            contents = {
                serial: (text if tokens is None else tokens)[:OPENING_CHARS]
                for serial, text, tokens in read_in_steps(self.context.db, query, some)
            }
            vectors[wanted.searchsorted(list(contents))] = self.of(pipeline, contents, report_step)
        return vectors if np.array_equal(wanted, np.asarray(serials)) else vectors[places]

    def _read(self, digests: list[int]) -> dict[int, bytes]:
        query = select(DocumentVector.digest, DocumentVector.vector)
        query = query.filter_by(corpus_id=self.corpus_id)
        steps = (digests[at : at + _KEYS_AT_ONCE] for at in range(0, len(digests), _KEYS_AT_ONCE))
        with self.context.db.read() as session:
            return {
                row.digest: row.vector
                for some in steps
                for row in session.execute(query.where(DocumentVector.digest.in_(some)))
            }

    def _write(self, vectors: dict[int, tuple[int, bytes]]) -> None:
        """Needs no job's lease: any writer would store the same."""
        rows = select(DocumentRow.serial).where(
            DocumentRow.corpus_id == self.corpus_id,
            DocumentRow.serial.in_({serial for serial, _ in vectors.values()}),
            ~is_erased(),
        )
        dialect = sqlite if self.context.db.url.get_backend_name() == "sqlite" else postgresql
        with self.context.db.write() as session:
            present = set(session.scalars(rows.with_for_update(read=True)))
            values = [
                {"corpus_id": self.corpus_id, "digest": key, "serial": serial, "vector": vector}
                for key, (serial, vector) in sorted(vectors.items())  # one order: no deadlock
                if serial in present
            ]
            if values:
                session.execute(dialect.insert(DocumentVector).on_conflict_do_nothing(), values)


def stored_source(
    context: Context, analyzer: Analyzer, corpus_id: str, serials: Sequence[int]
) -> VectorSource | None:
    """What lets the analyzer read these rows without encoding them again."""
    if analyzer.encoder_id is None:
        return None
    stored = StoredVectors(context, analyzer.encoder_id, corpus_id)
    return partial(stored.of_passages, analyzer.pipeline, serials)


def row_vectors(
    context: Context,
    trained: Trained,
    corpus_id: str,
    serials: ArrayLike,
    report: Report | None = None,
) -> Vectors:
    """As the model reads those rows. For words only, there are no dimensions."""
    encoder = trained.facts.summary.encoder
    if encoder is None:
        return np.zeros((np.size(serials), 0), np.float32)
    return StoredVectors(context, encoder, corpus_id).of_rows(trained.pipeline, serials, report)
