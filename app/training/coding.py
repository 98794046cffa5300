"""Teaches a model of several tags its codes, and tells how well it agrees with the coded rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.codebook.label_column import LabelColumn
from app.core.context import Context
from app.core.notices import notice
from app.jobs.queue import Report
from app.models.edits import HAS, Edits
from app.models.schemas import LabelAgreement, ModelSettings
from app.models.store import ServedModel
from app.training.agreement import agreement_of
from app.training.dataset import Dataset
from app.training.labels import Examples, label_warnings
from app.training.meanings import code_meanings
from slda_engine.service import Lesson, Parameters, RowFacts, stems_of, teach, with_codes


class CodedTexts:
    def __init__(
        self,
        context: Context,
        dataset: Dataset,
        column: LabelColumn | None,
        settings: ModelSettings,
        base: ServedModel | None,
        report: Report,
    ) -> None:
        self._settings, self._backend = settings, context.settings.backend
        self._topics = taught_topics(settings, dataset, base)
        self.edits, self.n_rows, n_disputed = Edits(), 0, 0
        if column:
            digests, has, n_disputed = _codes_of_texts(dataset, column, settings, self._topics)
            self.edits = self.edits.coding(digests, has, self._topics)
            self.n_rows = int(column.is_coded[dataset.serials].sum())
        self._texts = dataset.digests[dataset.training_index.rows]
        self._is_inherited = np.isin(self._topics, [] if column else _unchanged(settings, base))
        self._lesson = Lesson(
            dataset.document_texts,
            dataset.counts,
            dataset.encoded.vectors if dataset.encoded else _nothing(dataset).toarray(),
            _nothing(dataset) if dataset.wording is None else dataset.wording,
            self._verdicts(base.trained.edits if base and column else Edits()),
            *code_meanings(context, dataset, settings, self._topics),
            stems_of(dataset.pipeline.words),
            1 - len(self._topics) / settings.n_topics,
        )
        self._taught = teach(
            self._lesson, settings.seed, context.settings.job_threads, lambda: report(0.0)
        )
        self.examples, self._filler = self._examples()
        self.warnings = label_warnings(column, settings, self.examples)
        if n_disputed:
            self.warnings.append(
                notice(
                    "disputed_codes",
                    "Texts whose rows were given different codes ({n_texts:,}) keep each code that "
                    "at least half of those rows have.",
                    n_texts=n_disputed,
                )
            )

    def _verdicts(self, earlier: Edits) -> NDArray[np.int8]:
        """On the training texts, from labels and from edits, which prevail."""
        decided = self.edits.overruled_by(earlier.only(~earlier.is_label))
        return decided.verdicts(self._texts, self._settings.n_topics)[:, self._topics]

    def _examples(self) -> tuple[Examples, NDArray[np.float64]]:
        """With no free topic to take them, passages that earn no code go to the background."""
        lesson, codes = self._lesson, self._taught.passage_codes
        is_kept = (codes >= 0) | (len(self._topics) < self._settings.n_topics)
        if not lesson.counts[is_kept].nnz:
            is_kept[:] = True
        kept = slice(None) if is_kept.all() else is_kept
        blank = csr_array((len(self._topics), lesson.wording.shape[1]), dtype=np.float32)
        facts = RowFacts(
            np.vstack([lesson.vectors[kept], lesson.name_vectors]),
            vstack([lesson.wording[kept], blank], "csr"),
            np.r_[np.append(self._topics, -1)[codes[kept]], self._topics],
        )
        counts = vstack([lesson.counts[kept], lesson.name_counts], "csr")
        filler = np.asarray(~is_kept @ lesson.counts, np.float64)
        return Examples(counts, facts, np.zeros(counts.shape[0], np.bool_)), filler

    def with_tagger(self, parameters: Parameters) -> Parameters:
        if (n_filler := self._filler.sum()) and parameters.pi[0]:
            in_topics = self.examples.counts.sum() * parameters.pi / parameters.pi.sum()
            background = in_topics[0] * parameters.background + self._filler
            tokens = in_topics + np.array([n_filler, 0])
            parameters = replace(
                parameters,
                background=background / background.sum(),
                pi=parameters.pi.sum() * tokens / tokens.sum(),
            )
        is_new = ~self._is_inherited
        weights, topics = self._taught.weights.of_codes(is_new), self._topics[is_new]
        return with_codes(parameters, self._lesson, weights, topics, self._backend)

    def agreement(self) -> LabelAgreement | None:
        if not self.n_rows:
            return None
        # An edit decides only some codes, and mostly on hard rows.
        is_checked = self._taught.found.any(axis=1) & np.isin(self._texts, self.edits.digests)
        width = self._settings.n_topics
        placing = csr_array(np.eye(width, dtype=np.int32)[self._topics])
        given, found = (
            csr_array(table[is_checked] == HAS) @ placing
            for table in (self._lesson.verdicts, self._taught.found)
        )
        n_labelled = np.bincount(self.edits.topics[self.edits.is_present], minlength=width)
        n_texts = len(np.unique(self.edits.digests))
        return agreement_of(given, found, n_labelled, n_texts, self._settings.labelled_topics())


def taught_topics(
    settings: ModelSettings, dataset: Dataset, base: ServedModel | None
) -> NDArray[np.intp]:
    """Those of codes, labels and seed lists. A list only anchors a topic that the base found."""
    found = (
        set(range(len(base.codebook))) - {*base.trained.facts.settings.seed_topics} if base else ()
    )
    seeded = [
        topic
        for topic, seed in settings.seeded_topics()
        if topic not in found and any(map(dataset.pipeline.word_ids, seed.words))
    ]
    return np.unique(np.array([*settings.label_topics.values(), *seeded], np.intp))


def rarest_labels(column: LabelColumn) -> NDArray[np.int32]:
    """By serial, or -1: what holding a row out would cost most. To have no code is a label too."""
    rarity = csr_array(column.table / np.maximum(column.table.sum(axis=0), 1))
    labels = np.where(column.by_serial < 0, len(column.labels), rarity.argmax(axis=1))
    return np.where(column.is_coded, labels, -1).astype(np.int32)


def _codes_of_texts(
    dataset: Dataset, column: LabelColumn, settings: ModelSettings, topics: NDArray[np.intp]
) -> tuple[NDArray[np.uint64], csr_array, int]:
    """The distinct coded texts, their codes, and how many were coded in more than one way."""
    rows = np.flatnonzero(column.is_coded[dataset.serials])
    digests, texts, copies = np.unique(
        dataset.digests[rows], return_inverse=True, return_counts=True
    )
    of_labels = np.array([settings.label_topics.get(label, -1) for label in column.labels])
    has = column.table[dataset.serials[rows]] @ csr_array(of_labels[:, None] == topics)
    adding = csr_array((np.ones(len(rows)), (texts, np.arange(len(rows)))))
    votes = (adding @ has).tocoo()
    shares = votes.data / copies[votes.row]
    kept = csr_array((shares >= 0.5, votes.coords), votes.shape)
    return digests, kept, len(np.unique(votes.row[shares < 1]))


def _unchanged(settings: ModelSettings, base: ServedModel | None) -> list[int]:
    """The codes that the base has too. It knows them better than their names alone can tell."""
    if base is None or not base.trained.parameters.tags_several:
        return []
    before = base.trained.facts.settings
    if settings.embedding != before.embedding:
        return []
    named = [*settings.coded_topics(), *settings.seeded_topics()]
    return [topic for topic, each in named if each in (*before.codebook, *before.seed_words)]


def _nothing(dataset: Dataset) -> csr_array:
    return csr_array((dataset.counts.shape[0], 0), dtype=np.float32)
