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
from app.tagging.vectors import stored_source
from app.text.passages import Passages
from app.text.prose import prose

Digests = NDArray[np.uint64]

NO_ROW = -1
_MOST_TEXTS, _LEAST_TEXTS, _MOST_PROBABILITIES = 25_000, 5_000, 3_000_000
_PASSAGES_PER_TEXT = 2.5  # beyond which a sample has fewer texts


class ReadTexts(NamedTuple):
    """R texts as a model reads them, in P passages."""

    digests: Digests  # R
    serials: NDArray[np.int64]  # R: a row that has the text, or NO_ROW for one from elsewhere
    sizes: NDArray[np.intp]  # R: its passages
    keys: Digests  # P: each passage's own digest
    counts: csr_array  # P x V
    vectors: Vectors  # P x dimensions

    @classmethod
    def of_rows(
        cls, context: Context, analyzer: Analyzer, corpus_id: str, contents: Mapping[int, Content]
    ) -> Self:
        source = stored_source(context, analyzer, corpus_id, list(contents))
        return cls._of(analyzer, list(contents.values()), list(contents), source)

    @classmethod
    def of_texts(cls, analyzer: Analyzer, texts: Sequence[str]) -> Self:
        def encode(passages: Passages) -> Vectors:
            return _encoded(analyzer, passages.contents)

        source = encode if analyzer.get_encoder and texts else None
        return cls._of(analyzer, texts, [NO_ROW] * len(texts), source)

    @classmethod
    def _of(
        cls,
        analyzer: Analyzer,
        contents: Sequence[Content],
        serials: list[int],
        source: VectorSource | None,
    ) -> Self:
        passages, pipeline = analyzer.passages(contents), analyzer.pipeline
        shape = len(passages.rows), analyzer.predictor.parameters.n_dimensions
        return cls(
            digests_of(contents),
            np.array(serials, np.int64),
            np.bincount(passages.rows, minlength=len(contents)),
            digests_of(passages.contents),
            pipeline.count(passages.contents).bags.to_matrix(len(pipeline.words)),
            source(passages) if source else np.zeros(shape, np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Each text once, in the order of the digests."""
        digests, serials, sizes, keys, counts, vectors = zip(*parts, strict=True)
        of_texts = np.concatenate(digests), np.concatenate(serials), np.concatenate(sizes)
        joined = cls(
            *of_texts, np.concatenate(keys), vstack(counts, "csr"), np.concatenate(vectors)
        )
        return joined.take(np.unique(joined.digests, return_index=True)[1])

    @property
    def rows(self) -> NDArray[np.intp]:
        """P: each passage's text."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def take(self, rows: NDArray[np.intp]) -> Self:
        sizes = self.sizes[rows]
        at = np.arange(sizes.sum()) + np.repeat(self.sizes.cumsum()[rows] - sizes.cumsum(), sizes)
        of_texts = self.digests[rows], self.serials[rows], sizes
        return type(self)(*of_texts, self.keys[at], self.counts[at], self.vectors[at])


def _encoded(analyzer: Analyzer, contents: Sequence[Content]) -> Vectors:
    assert analyzer.get_encoder is not None
    return analyzer.get_encoder().encode([prose(analyzer.pipeline, each) for each in contents])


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
            plain = replace(analyzer, encoder_id=None)
            analyzer = _WithVectors(**vars(plain), sample=self.read, order=self.read.keys.argsort())
        return tag_corpus(context, analyzer, *self.corpus, report)


@dataclass(frozen=True, kw_only=True)
class _WithVectors(Analyzer):
    sample: ReadTexts
    order: NDArray[np.intp]  # that sorts its keys

    def analyze(
        self, contents: Sequence[Content], n_threads: int = 1, vectors: VectorSource | None = None
    ) -> Analysis:
        def known(passages: Passages) -> Vectors:
            keys = digests_of(passages.contents)
            at = self.order.take(
                self.sample.keys.searchsorted(keys, sorter=self.order), mode="clip"
            )
            found = self.sample.vectors[at]
            # The white space around a copy of a text may have it cut elsewhere.
            if missing := np.flatnonzero(self.sample.keys[at] != keys).tolist():
                found[missing] = _encoded(self, [passages.contents[each] for each in missing])
            return found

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
        last = highest
        for documents in read_batches(context.db, *corpus):
            found = {serial: digest(document.content) for serial, document in documents.items()}
            chosen = {
                serial: documents[serial].content for serial in found if found[serial] <= last
            }
            parts.append(ReadTexts.of_rows(context, analyzer, corpus[0], chosen))
            if sum(len(part.keys) for part in parts) > _PASSAGES_PER_TEXT * most:
                read = ReadTexts.join(parts)
                n_kept = max(read.sizes.cumsum().searchsorted(_PASSAGES_PER_TEXT * most), 1)
                parts = [read.take(np.arange(n_kept))]
                last = int(read.digests[n_kept - 1]) if n_kept < len(read.digests) else last
            digests += found.values()
            serials += found
            report(len(serials) / total)
        distinct, first, copies = np.unique(
            np.array(digests, np.uint64), return_index=True, return_counts=True
        )
        return TextSample(
            corpus, ReadTexts.join(parts), distinct, np.array(serials, np.int64)[first], copies
        )

    text, parameters = digest(analyzer.pipeline.to_json().decode()), analyzer.predictor.parameters
    reading = text, analyzer.encoder_id, parameters.tags_several
    return context.cache.get(("edit sample", *corpus, total, highest, repr(reading)), load)
