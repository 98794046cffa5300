"""What a request's edits work on: the model as a draft, beside the texts that they need."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.topics.sample import read_openings
from app.codebook.naming.budget import OPENING_CHARS
from app.core.context import Context
from app.core.documents import Content
from app.corpora.rows import read_serials
from app.editing.request_texts import NamedTexts, new_words, with_words
from app.editing.sample import NO_ROW, ReadTexts, TextSample, read_sample
from app.editing.schemas import Edit
from app.jobs.attempt import Report
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.store import ServedModel
from app.models.trained import Trained
from app.text.wording import count_wording
from slda_engine.service import Parameters, editing

_MOST_ASSIGNED = 10_000  # of those outside the sample
_ROWS_AT_ONCE = 500
_TEXTS_TO_NAME, _TEXTS_TO_CONTRAST = 200, 600  # of each new topic, and of all the others


class EditInputs:
    def __init__(
        self,
        context: Context,
        parent: ServedModel,
        corpus: tuple[str, int] | None,
        edits: Sequence[Edit],
        given: Sequence[NamedTexts],
        report: Report,
    ) -> None:
        """`given` has the texts of each edit, or is empty if there is no corpus."""
        trained, self._context, self.given = parent.trained, context, given
        self.pipeline = with_words(trained.pipeline, new_words(trained.pipeline, edits, self.given))
        self._n_old_words, n_words = len(trained.pipeline.words), len(self.pipeline.words)
        if n_words > max(context.settings.max_vocabulary, self._n_old_words):
            raise context.settings.exceeded("max_vocabulary", "The vocabulary", field="edits")
        reader = replace(parent.analyzer, pipeline=self.pipeline)
        self.sample = read_sample(context, reader, corpus, report) if corpus else None
        parts = [ReadTexts.of_texts(reader, [])]
        if self.sample is not None:
            parts += with_assigned_rows(context, reader, self.sample, trained.edits)
        for named in given:
            if named.rows:
                rows = ReadTexts.of_rows(context, reader, named.corpus_id, named.rows)
                if corpus and named.corpus_id != corpus[0]:
                    rows.serials[:] = NO_ROW
                parts.append(rows)
            if named.examples:
                parts.append(ReadTexts.of_texts(reader, named.examples))
        parameters = editing.widened(_editable(trained), n_words)
        self._read, texts, assigned = texts_of(parts, self.sample, trained.edits)
        self.draft = editing.Draft(parameters, texts, assigned, context.settings.backend)
        self.digests = self._read.digests  # of the draft's texts

    def is_unseen(self, word: int) -> bool:
        """Whether it is new to the vocabulary, and in none of the texts: most likely a typo."""
        return word >= self._n_old_words and word not in self._read.counts.indices

    def wording(self, rows: NDArray[np.intp]) -> csr_array | None:
        if not self.pipeline.stored.short_texts:
            return None
        found = self._openings(rows)
        return count_wording(self.pipeline, (found.get(row, "") for row in rows.tolist()))

    def samples(self, draft: editing.Draft, topics: list[int]) -> dict[int, list[Content]]:
        """Texts of every topic, from which to name these."""
        if self.sample is None:
            return {}
        few = 1 + _TEXTS_TO_CONTRAST // draft.n_topics
        chosen = [
            np.flatnonzero(draft.top == topic)[: _TEXTS_TO_NAME if topic in topics else few]
            for topic in range(draft.n_topics)
        ]
        found = self._openings(np.concatenate(chosen))
        return {
            topic: [found[row] for row in rows.tolist() if row in found]
            for topic, rows in enumerate(chosen)
        }

    def _openings(self, rows: NDArray[np.intp]) -> dict[int, Content]:
        assert self.sample is not None
        serials = self._read.serials[rows].tolist()
        found = read_openings(self._context.db, self.sample.corpus[0], serials, OPENING_CHARS)
        return {row: found[s] for row, s in zip(rows.tolist(), serials, strict=True) if s in found}


def _editable(trained: Trained) -> Parameters:
    (spike, slab), shares = (
        trained.parameters.pi,
        [t.mean_probability for t in trained.facts.topics],
    )
    n_slab = trained.word_counts.sum() * slab / (spike + slab)
    return editing.editable(trained.parameters, n_slab * np.array(shares))


def with_assigned_rows(
    context: Context, reader: Analyzer, sample: TextSample, edits: Edits
) -> list[ReadTexts]:
    """The sample, and the rows outside it that people have assigned."""
    is_wanted = (edits.assigned(sample.digests) >= 0) & ~np.isin(
        sample.digests, sample.read.digests
    )
    serials, parts = sample.serials[is_wanted][:_MOST_ASSIGNED], [sample.read]
    for start in range(0, len(serials), _ROWS_AT_ONCE):
        found = read_serials(context.db, sample.corpus[0], serials[start : start + _ROWS_AT_ONCE])
        contents = {serial: document.content for serial, document in found.items()}
        parts.append(ReadTexts.of_rows(context, reader, sample.corpus[0], contents))
    return parts


def texts_of(
    parts: list[ReadTexts], sample: TextSample | None, edits: Edits
) -> tuple[ReadTexts, editing.Texts, NDArray[np.intp]]:
    """Those with a known word, also as the engine takes them, and their assigned topics."""
    read = ReadTexts.join(parts)
    read = read.take(np.flatnonzero(np.diff(read.counts.indptr)))
    copies = np.zeros(len(read.digests))
    if sample is not None:
        _, here, there = np.intersect1d(read.digests, sample.digests, True, return_indices=True)
        copies[here] = sample.copies[there]
    texts = editing.Texts.of(read.counts, read.vectors, copies)
    return read, texts, edits.assigned(read.digests).astype(np.intp)
