"""A corpus as training sees it: each distinct text once, or a sample, with a share held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Content, digest, n_chars
from app.core.notices import Notice, notice
from app.corpora.rows import is_erased, read_batches, read_in_steps
from app.corpora.tables import DocumentRow
from app.encoders.choice import AUTO, choose
from app.encoders.identity import EncoderId
from app.jobs.cluster import cluster_of
from app.jobs.queue import Attempt, Report
from app.models.analyzer import Vectors
from app.models.schemas import ModelSettings, TrainingOptions
from app.models.trained import Trained
from app.tagging.vectors import StoredVectors
from app.text.function_words import FUNCTION_WORDS_SAMPLE, function_shares
from app.text.language.detection import detect
from app.text.learn.learning import Learned, learn_pipeline
from app.text.learn.stock.chats import RowSample
from app.text.passages import cut
from app.text.pipeline import Counted, TextPipeline
from app.text.prose import prose
from app.text.wording import count_wording
from app.training.documents import IDEAS_SAMPLE, Documents, choose_reading, read_passages
from app.training.pace import Pace
from app.training.sampling import n_texts_to_cut, n_whole_texts, sample_of
from slda_engine.service import Bags, RowIndex, merge_equal_rows, ranks_within

_NO_SENTENCES = notice(
    "words_only",
    "The model was trained on words only. The corpus holds ready-made tokens or counts, "
    "and reading by meaning takes sentences.",
)

# A smaller corpus needs every document for its topics.
MIN_DOCUMENTS_TO_HOLD_OUT = 200
_EXAMPLES_KEPT = 10  # of each label, which are never held out
_SAMPLE = 300  # documents that tell the corpus's languages and lengths


class EncoderChoice(NamedTuple):
    id: EncoderId | None
    warnings: list[Notice]


def choose_encoder(
    context: Context,
    asked: str,
    base: Trained | None,
    pipeline: TextPipeline,
    sample: Sequence[Content],
    report: Report,
) -> EncoderChoice:
    """A retraining keeps its base's encoder, unless it names another or is in another language."""
    if pipeline.stored.verbatim and asked == AUTO:
        return EncoderChoice(None, [_NO_SENTENCES])
    openings = [prose(pipeline, content)[:400] for content in sample]
    mixture = detect(openings, lambda: None)
    language = pipeline.settings.language
    assert language is not None
    if base and mixture.shares and mixture.main != language:  # the pipeline's is the base's
        language = mixture.main
    elif base and (inherited := base.facts.summary.encoder) and asked in (AUTO, inherited.name):
        return EncoderChoice(inherited, [])
    median_words = float(np.median(pipeline.count(sample).n_tokens))
    # About half of a text's words are stop words, which `n_tokens` leaves out.
    return EncoderChoice(
        *choose(context, asked, language, len(mixture.shares) > 1, 2 * median_words, report)
    )


class CorpusVectors(NamedTuple):
    id: EncoderId
    vectors: Vectors  # of the training documents


@dataclass(frozen=True)
class Dataset:
    """Its documents are the training texts, or with `of_passages` their passages, in order."""

    pipeline: TextPipeline
    tags_several: bool
    of_passages: bool
    document_texts: NDArray[np.intp]  # each document's text, as `training_index` numbers them
    counts: csr_array  # training documents x words
    wording: csr_array | None  # for short texts: training documents x words and pairs as written
    filler: NDArray[np.float64]  # for each word, how surely it is a function word
    encoded: CorpusVectors | None  # None for words only
    held_out: Counted  # these shaped neither the vocabulary nor the topics
    held_out_documents: Bags  # the same texts, or their passages
    serials: NDArray[np.int64]  # of the corpus's rows, in read order
    digests: NDArray[np.uint64]  # the same rows'
    # Between the corpus's rows, numbered in read order, and the distinct texts of each part.
    training_index: RowIndex
    held_out_index: RowIndex
    warnings: list[Notice]
    pace: Pace

    @property
    def encoder(self) -> EncoderId | None:
        return self.encoded.id if self.encoded else None

    @property
    def tags_per_row(self) -> Literal["one", "several"]:
        return "several" if self.tags_several else "one"

    @property
    def n_documents(self) -> int:
        return len(self.training_index.documents)

    @property
    def document_rows(self) -> NDArray[np.intp]:
        """For each document, the place in `serials` and `digests` of its text's first row."""
        return self.training_index.rows[self.document_texts]


def prepare(
    attempt: Attempt,
    corpus_id: str,
    version: int,
    options: TrainingOptions,
    *,
    base: Trained | None = None,
    keep_words: Sequence[str] = (),
    labels: NDArray[np.int32] | None = None,
    min_to_hold_out: int = MIN_DOCUMENTS_TO_HOLD_OUT,
) -> Dataset:
    """`labels` has a number for each serial, or -1."""
    context = attempt.context
    pace = Pace.of(context, corpus_id, version, has_encoder=options.embedding is not None)
    report = pace.stage(attempt, "read", "reading")
    rows = _Rows(context, corpus_id, version)
    distinct = merge_equal_rows(rows.digests)
    digests, n_distinct = rows.digests[distinct.rows], len(distinct.rows)
    n_held_out = _held_out_size(n_distinct) if n_distinct >= min_to_hold_out else 0
    text_labels = np.full(n_distinct, -1)
    if labels is not None:
        np.maximum.at(text_labels, distinct.documents, labels[rows.serials])
    is_held_out = _held_out(digests, text_labels, n_held_out)
    held_out, n_usable = distinct.select(is_held_out), int(np.count_nonzero(~is_held_out))
    is_edited = np.isin(digests, base.edits.digests[~base.edits.is_label] if base else digests[:0])

    def learn(n_texts: int, report: Report) -> tuple[RowIndex, Learned]:
        texts = distinct.select(sample_of(n_texts, digests, text_labels, is_edited, ~is_held_out))
        learned = learn_pipeline(
            lambda: rows.contents(texts),
            options.preprocessing,
            base=base.pipeline if base else None,
            keep_words=keep_words,
            rows=rows.sample,
            report=report,
        )
        if (n_words := len(learned.pipeline.words)) > context.settings.max_vocabulary:
            what, field = f"The vocabulary, {n_words:,} words,", "preprocessing.max_vocabulary"
            raise context.settings.exceeded("max_vocabulary", what, field=field)
        return texts, learned

    # The sample's size depends on how the texts are read, which takes a pipeline to tell.
    mean_chars = rows.sizes[distinct.rows].sum() / max(n_distinct, 1)
    n_first = min(n_usable, n_whole_texts(mean_chars)) if pace.has_encoder else n_usable
    training, (pipeline, counts, warnings) = learn(n_first, report)
    choice = EncoderChoice(None, [])
    if options.embedding is not None:
        numbers = np.arange(len(training.rows))
        sample = list(rows.contents(training.select(numbers % (1 + len(numbers) // _SAMPLE) == 0)))
        report = pace.stage(attempt, "fetch", "fetching the encoder")
        choice = choose_encoder(context, options.embedding, base, pipeline, sample, report)
    is_coded = isinstance(options, ModelSettings) and bool(options.label_topics or keep_words)
    ranks = rows.digests[training.rows].argsort().argsort()
    tags_several, of_passages = choose_reading(
        options.tags_per_row,
        pipeline,
        rows.contents(training.select(ranks < IDEAS_SAMPLE)),
        needs_passages=is_coded,
    )
    n_texts = n_first if choice.id else n_usable
    if of_passages:
        some = rows.contents(training.select(ranks < _SAMPLE))
        n_texts = min(n_usable, n_texts_to_cut(pipeline, some, mean_chars))
    pace = replace(pace, n_texts=n_distinct, n_sampled=n_texts, has_encoder=bool(choice.id))
    pace = replace(pace, mean_chars=mean_chars, of_passages=of_passages, tags_several=tags_several)
    if n_texts != n_first:
        del counts
        training, (pipeline, counts, warnings) = learn(
            n_texts, pace.stage(attempt, "read", "reading")
        )

    held_out_texts = list(rows.contents(held_out))
    held_out_counts = pipeline.count(held_out_texts)
    held_out_documents = held_out_counts.bags
    serials, texts = rows.serials[training.rows], rows.contents(training)
    if choice.id or of_passages:
        report = pace.stage(attempt, "encode", "encoding" if choice.id else "reading passages")
    with cluster_of(context.settings, is_wanted=bool(choice.id)) as cluster:
        stored = StoredVectors(context, choice.id, corpus_id, cluster) if choice.id else None
        if of_passages:
            held_out_documents = pipeline.count(cut(pipeline, held_out_texts).contents).bags
            found = read_passages(pipeline, texts, serials, stored, report)
        else:
            found = Documents(
                np.arange(len(training.rows)),
                counts,
                count_wording(pipeline, texts) if pipeline.stored.short_texts else None,
                stored.of_rows(pipeline, serials, report) if stored else None,
            )
    encoded = None
    if stored and found.vectors is not None:
        encoded = CorpusVectors(stored.encoder, found.vectors)
    is_in_sample = rows.digests[training.rows].argsort().argsort() < FUNCTION_WORDS_SAMPLE
    return Dataset(
        pipeline,
        tags_several,
        of_passages,
        found.texts,
        found.counts,
        found.wording,
        function_shares(pipeline, rows.contents(training.select(is_in_sample))),
        encoded,
        held_out_counts,
        held_out_documents,
        rows.serials,
        rows.digests,
        training,
        held_out,
        [*warnings, *choice.warnings],
        pace,
    )


class _Rows:
    """A corpus's rows in read order. Their texts stay in the database until they are asked for."""

    def __init__(self, context: Context, corpus_id: str, version: int) -> None:
        self._db, self._corpus_id = context.db, corpus_id
        self.sample = RowSample()

        def described() -> Iterator[tuple[int, int, int]]:
            for documents in read_batches(context.db, corpus_id, version):
                for serial, document in documents.items():
                    self.sample.add(document)
                    yield serial, digest(document.content), n_chars(document.content)

        rows = np.fromiter(described(), [("serial", "i8"), ("digest", "u8"), ("size", "i8")])
        self.serials, self.digests = rows["serial"].copy(), rows["digest"].copy()
        self.sizes = rows["size"].copy()

    def contents(self, index: RowIndex) -> Iterator[Content]:
        """A row that has been erased meanwhile is blank, so that every pass lines up."""
        row, order = DocumentRow, self.serials[index.rows].tolist()
        query = select(row.serial, row.text, row.tokens)
        query = query.where(row.corpus_id == self._corpus_id, ~is_erased())
        left = iter(order)
        for serial, text, tokens in read_in_steps(self._db, query, order, in_order=True):
            yield from ("" for _ in iter(left.__next__, serial))
            yield text if tokens is None else tokens
        yield from ("" for _ in left)


def _held_out(
    digests: NDArray[np.uint64], labels: NDArray[np.intp], size: int
) -> NDArray[np.bool_]:
    """Hold out the lowest digests, so that the choice depends on the texts and not their order.

    Labelled texts are taken last, since they teach the most.
    """
    order = np.lexsort((digests, labels >= 0))
    is_spare = (labels[order] < 0) | (ranks_within(labels[order][::-1])[::-1] >= _EXAMPLES_KEPT)
    return np.isin(np.arange(len(order)), order[is_spare][:size])


def _held_out_size(n_distinct: int) -> int:
    """A tenth up to 100 documents, then a twentieth up to 2,000."""
    return min(max(min(n_distinct // 10, 100), n_distinct // 20), 2000)
