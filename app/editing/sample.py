"""The texts that edits are learned from and checked on: all of a corpus, unless it is large."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sqlalchemy import func, select

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import in_version, read_batches
from app.jobs.queue import Report
from app.models.analyzer import Analysis, Analyzer, Vectors, VectorSource
from app.tagging.assigning import Tagged, tag_corpus
from app.tagging.vectors import StoredVectors
from app.text.passages import Passages
from app.text.prose import prose

Digests = NDArray[np.uint64]

NO_ROW = -1
_MOST_TEXTS, _LEAST_TEXTS, _MOST_PROBABILITIES = 25_000, 5_000, 3_000_000


class ReadTexts(NamedTuple):
    """Texts as a model reads them."""

    digests: Digests
    serials: NDArray[np.int64]  # a row that has the text, or NO_ROW for one from elsewhere
    counts: csr_array
    vectors: Vectors

    @classmethod
    def of_rows(
        cls, context: Context, analyzer: Analyzer, corpus_id: str, contents: Mapping[int, Content]
    ) -> Self:
        vectors = np.zeros((len(contents), 0), np.float32)
        if encoder := analyzer.encoder_id:
            vectors = StoredVectors(context, encoder, corpus_id).of(analyzer.pipeline, contents)
        return cls._of(analyzer, list(contents.values()), list(contents), vectors)

    @classmethod
    def of_texts(cls, analyzer: Analyzer, texts: Sequence[str]) -> Self:
        vectors = np.zeros((len(texts), analyzer.predictor.parameters.n_dimensions), np.float32)
        if analyzer.get_encoder and texts:
            vectors = analyzer.get_encoder().encode([prose(analyzer.pipeline, t) for t in texts])
        return cls._of(analyzer, texts, [NO_ROW] * len(texts), vectors)

    @classmethod
    def _of(
        cls, analyzer: Analyzer, contents: Sequence[Content], serials: list[int], vectors: Vectors
    ) -> Self:
        counts = analyzer.pipeline.count(contents).bags.to_matrix(len(analyzer.pipeline.words))
        return cls(digests_of(contents), np.array(serials, np.int64), counts, vectors)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Each text once, in the order of the digests."""
        digests, serials, counts, vectors = zip(*parts, strict=True)
        every = np.concatenate(digests), np.concatenate(serials), vstack(counts, "csr")
        joined = cls(*every, np.concatenate(vectors))
        return joined.take(np.unique(joined.digests, return_index=True)[1])

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(
            self.digests[rows], self.serials[rows], self.counts[rows], self.vectors[rows]
        )


@dataclass(frozen=True, eq=False)
class TextSample:
    corpus: tuple[str, int]
    read: ReadTexts
    # Of every distinct text of the corpus, rising: a row that has it, and how many do.
    digests: Digests
    serials: NDArray[np.int64]
    copies: NDArray[np.intp]

    @property
    def nbytes(self) -> int:
        return int(24 * len(self.digests) + 8 * self.read.counts.nnz + self.read.vectors.nbytes)

    def tag(self, context: Context, analyzer: Analyzer, report: Report) -> Tagged:
        """Tags the whole corpus, with the sample's vectors if it has all of them.

        Looking those up again would take most of a quick edit's time.
        """
        if analyzer.encoder_id and len(self.read.digests) == len(self.digests):
            # Without the encoder's id, the tagging leaves it to the analyzer to find vectors.
            plain = replace(analyzer, encoder_id=None, get_encoder=None)
            analyzer = _WithVectors(**vars(plain), sample=self.read)
        return tag_corpus(context, analyzer, *self.corpus, report)


@dataclass(frozen=True, kw_only=True)
class _WithVectors(Analyzer):
    sample: ReadTexts

    def analyze(
        self, contents: Sequence[Content], n_threads: int = 1, vectors: VectorSource | None = None
    ) -> Analysis:
        def known(passages: Passages) -> Vectors:
            rows = self.sample.digests.searchsorted(digests_of(passages.contents))
            return self.sample.vectors[rows]

        return super().analyze(contents, n_threads, known)


def digests_of(contents: Iterable[Content]) -> Digests:
    return np.fromiter(map(digest, contents), np.uint64)


def read_sample(
    context: Context, analyzer: Analyzer, corpus: tuple[str, int], report: Report
) -> TextSample:
    """The texts with the lowest digests, which is a random choice. Later edits reuse it."""
    most = np.clip(_MOST_PROBABILITIES // analyzer.predictor.n_topics, _LEAST_TEXTS, _MOST_TEXTS)
    with context.db.read() as session:
        total = session.scalar(select(func.count()).where(in_version(*corpus))) or 1
    highest = min(2**64 * int(most) // total, 2**64 - 1)

    def load() -> TextSample:
        parts, digests, serials = [ReadTexts.of_texts(analyzer, [])], list[int](), list[int]()
        for documents in read_batches(context.db, *corpus):
            found = {serial: digest(document.content) for serial, document in documents.items()}
            chosen = {
                serial: documents[serial].content for serial in found if found[serial] <= highest
            }
            parts.append(ReadTexts.of_rows(context, analyzer, corpus[0], chosen))
            digests += found.values()
            serials += found
            report(len(serials) / total)
        distinct, first, copies = np.unique(
            np.array(digests, np.uint64), return_index=True, return_counts=True
        )
        return TextSample(
            corpus, ReadTexts.join(parts), distinct, np.array(serials, np.int64)[first], copies
        )

    reading = digest(analyzer.pipeline.to_json().decode()), analyzer.encoder_id
    return context.cache.get(("edit sample", *corpus, total, highest, repr(reading)), load)
