"""Text in, topics out: the one path that /infer, /labels, training and batches all take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.encoders.identity import EncoderId, Encodes
from app.models.edits import Edits
from app.models.evidence import find_evidence
from app.models.fit import LOW_FIT, FitCalibration, fit_scores
from app.models.obeying import Decided
from app.models.scope import Scope, Seen
from app.models.tags import NO_TONE, Tags
from app.models.tone import Tone, tag_tones, wording
from app.models.trained import Trained
from app.text.passages import Passages, cut, whole
from app.text.pipeline import Counted, TextPipeline
from app.text.prose import prose
from slda_engine.service import (
    Backend,
    Bags,
    Mentions,
    Posterior,
    Predictor,
    ReadPassages,
    find_mentions,
    slab_passages,
    text_mixes,
)

Vectors = NDArray[np.float32]
VectorSource = Callable[[Passages], Vectors]  # in place of the encoder, for stored rows
DocumentStatus = Literal["ok", "empty", "no_known_words", "off_topic"]

# Stored assignments hold positions in this tuple, so it may only grow at the end.
STATUSES: tuple[DocumentStatus, ...] = ("ok", "empty", "no_known_words", "off_topic")
OK, OFF_TOPIC = 0, 3
READ = OK, OFF_TOPIC  # Such a text has a mix, and shares are out of these.
_SURE = 0.5  # below this, the top topic is less likely than all the others together


class Reading(NamedTuple):
    """The P passages of some texts, as a model reads them."""

    passages: Passages
    counted: Counted
    vectors: Vectors  # P x dimensions, of which there are none for words only
    posterior: Posterior
    part_mixes: NDArray[np.float64]  # P x K: before merged topics are added up, for several tags
    is_read: NDArray[np.bool_]  # P: it has a known word, or a vector that the model tags by
    is_slab: NDArray[np.bool_]  # P: and it says something on a topic

    def for_tagger(self) -> ReadPassages:
        rows, bags = self.passages.rows, self.counted.bags
        return ReadPassages(rows, bags, self.vectors, self.part_mixes, self.is_slab)

    def of(self, passages: NDArray[np.intp]) -> tuple[Bags, Posterior]:
        posterior = Posterior._make(column[passages] for column in self.posterior)
        return self.counted.bags.take(passages), posterior

    def seen(self) -> Seen:
        return Seen.of(self.passages.rows, self.counted, self.vectors, self.posterior, self.is_read)


class Analysis(NamedTuple):
    counted: Counted
    posterior: Posterior
    statuses: NDArray[np.uint8]  # positions in STATUSES
    fit: NDArray[np.float64]  # NaN where there is too little to tell by, or the text is assigned
    tags: Tags
    reading: Reading


@dataclass(frozen=True)
class Analyzer:
    pipeline: TextPipeline
    predictor: Predictor
    calibration: FitCalibration | None
    # None for words only. An encoder is large, so it is loaded only for a text to read.
    get_encoder: Callable[[], Encodes] | None = None
    encoder_id: EncoderId | None = None  # with it, stored rows are not encoded again
    edits: Edits = field(default_factory=Edits)
    # What stored evidence calls each word. With None, that is its position.
    word_numbers: NDArray[np.int32] | None = None
    tone: Tone | None = None
    scope: Scope | None = None
    sharpness: float = 1.0

    @classmethod
    def of(
        cls, trained: Trained, backend: Backend, get_encoder: Callable[[], Encodes] | None
    ) -> Self:
        predictor, facts = Predictor(trained.parameters, backend), trained.facts
        return cls(
            trained.pipeline,
            predictor,
            facts.fit,
            get_encoder,
            facts.summary.encoder,
            trained.edits,
            trained.word_numbers,
            facts.tone,
            trained.scope,
            facts.sharpness,
        )

    def passages(self, contents: Sequence[Content]) -> Passages:
        if self.predictor.parameters.tags_several:
            return cut(self.pipeline, contents)
        return whole(contents)

    def analyze(
        self, contents: Sequence[Content], n_threads: int = 1, vectors: VectorSource | None = None
    ) -> Analysis:
        return self.analyze_counted(contents, self.pipeline.count(contents), n_threads, vectors)

    def analyze_counted(
        self,
        contents: Sequence[Content],
        counted: Counted,
        n_threads: int = 1,
        vectors: VectorSource | None = None,
    ) -> Analysis:
        reading = self.read(contents, counted, n_threads, vectors)
        mentions = find_mentions(self.predictor, reading.for_tagger())
        if self.scope is not None:
            reading, mentions = _within(self.scope, reading, mentions)
        posterior = self._of_rows(reading, counted, n_threads)
        is_read = np.bincount(reading.passages.rows, reading.is_read, len(contents)) > 0
        statuses = np.where(is_read, OK, np.where(counted.n_tokens, 2, 1)).astype(np.uint8)
        has_slab = np.bincount(reading.passages.rows, reading.is_slab, len(contents)) > 0
        statuses[is_read & ~has_slab & ~mentions.is_tag.any(axis=1)] = OFF_TOPIC
        fit = fit_scores(self.calibration, self.predictor, counted, posterior)
        fit[counted.n_tokens == 0] = np.nan  # it is told by words, and stop words tell nothing
        if self.predictor.parameters.tags_several and len(contents):
            read = reading.for_tagger()._replace(theta=reading.posterior.theta)
            posterior = posterior._replace(theta=text_mixes(read))
        if self.sharpness < 1:
            likely = tempered(mentions.probabilities, self.sharpness)
            mentions = mentions._replace(probabilities=likely)
        by_person, decided = np.zeros_like(mentions.is_tag), None
        if len(self.edits.digests):
            decided = Decided(self.edits, contents, self.predictor.n_topics)
            mentions, by_person = decided.mentions(mentions, reading.passages.rows), decided.has
            statuses[by_person.any(axis=1)] = OK
            given = by_person[decided.settled]  # a person's word settles these, whatever their fit
            posterior.theta[decided.settled] = given / given.sum(axis=1, keepdims=True)
            fit[decided.settled] = np.nan
        tags = self._tags(reading, mentions, by_person, fit)
        if decided:
            decided.set_tones(tags)
        return Analysis(counted, posterior, statuses, fit, tags, reading)

    def read(
        self,
        contents: Sequence[Content],
        counted: Counted,
        n_threads: int = 1,
        vectors: VectorSource | None = None,
    ) -> Reading:
        """`counted` has the whole texts."""
        passages = self.passages(contents)
        if passages.contents is not contents:
            counted = self.pipeline.count(passages.contents)
        is_read = counted.n_known > 0
        if self.predictor.parameters.tags_by_vector_alone:
            for at in np.flatnonzero(~is_read).tolist():  # a non-answer leaves no prose
                is_read[at] = any(map(str.isalpha, prose(self.pipeline, passages.contents[at])))
        found = vectors(passages) if vectors else self._encoded(passages, is_read, n_threads)
        parts = self.predictor.infer_parts(counted.bags, n_threads, found)
        posterior = self.predictor.folded(parts)
        mixes = (parts if self.predictor.parameters.tags_several else posterior).theta
        reading = Reading(passages, counted, found, posterior, mixes, is_read, is_slab=is_read)
        return reading._replace(is_slab=slab_passages(self.predictor, reading.for_tagger()))

    def _encoded(self, passages: Passages, is_read: NDArray[np.bool_], n_threads: int) -> Vectors:
        """Zeros, but for those that are read."""
        vectors = np.zeros((len(is_read), self.predictor.parameters.n_dimensions), np.float32)
        if self.get_encoder is not None:
            texts = [prose(self.pipeline, each) for each in compress(passages.contents, is_read)]
            vectors[is_read] = self.get_encoder().encode(texts, n_threads)
        return vectors

    def _of_rows(self, reading: Reading, counted: Counted, n_threads: int) -> Posterior:
        """Of each whole text, by which its fit is told."""
        if not self.predictor.parameters.tags_several:
            return reading.posterior
        return self.predictor.infer_plain(counted.bags, n_threads)

    def _tags(
        self,
        reading: Reading,
        mentions: Mentions,
        by_person: NDArray[np.bool_],
        fit: NDArray[np.float64],
    ) -> Tags:
        rows, found = np.nonzero(mentions.is_tag)
        order = np.lexsort((-mentions.probabilities[rows, found], rows))
        rows, topics = rows[order], found[order].astype(np.int32)
        numbers = np.full(mentions.is_tag.shape, -1)
        numbers[rows, topics] = np.arange(len(rows))
        spans, span_topics = np.nonzero(mentions.earns)
        span_tags = numbers[reading.passages.rows[spans], span_topics]
        order = np.argsort(span_tags, kind="stable")[np.count_nonzero(span_tags < 0) :]
        spans, span_tags = spans[order], span_tags[order]

        evidence = find_evidence(self.predictor, *reading.of(spans), topics, span_tags)
        if self.word_numbers is not None:
            evidence[evidence >= 0] = self.word_numbers[evidence[evidence >= 0]]
        probabilities = mentions.probabilities[rows, topics].astype(np.float32)
        span_tones = self._tones(reading)[spans]
        return Tags(
            rows=rows,
            topics=topics,
            probabilities=probabilities,
            unsure=is_unsure(probabilities, fit[rows].astype(np.float32))
            & ~by_person[rows, topics],
            by_person=by_person[rows, topics],
            sentiments=tag_tones(span_tones, span_tags, len(rows)),
            evidence=evidence,
            n_spans=np.bincount(span_tags, minlength=len(rows)).astype(np.int32),
            span_starts=reading.passages.starts[spans],
            span_ends=reading.passages.ends[spans],
            span_sentiments=span_tones,
        )

    def _tones(self, reading: Reading) -> NDArray[np.uint8]:
        passages = reading.passages
        if self.tone is None:
            return np.full(len(passages.rows), NO_TONE, np.uint8)
        # A stored passage that is not read has a vector, and a new one has none.
        vectors = reading.vectors * reading.is_read[:, None]
        texts = wording(self.pipeline, passages.contents)
        return self.tone.of_passages(passages.rows, texts, vectors)


def _within(scope: Scope, reading: Reading, mentions: Mentions) -> tuple[Reading, Mentions]:
    """Every passage of a text outside the corpus's subject is spike."""
    is_inside = ~scope.is_outside(reading.seen(), mentions.probabilities)
    if is_inside.all():
        return reading, mentions
    of_passages = is_inside[reading.passages.rows]
    return reading._replace(is_slab=reading.is_slab & of_passages), mentions._replace(
        is_tag=mentions.is_tag & is_inside[:, None], earns=mentions.earns & of_passages[:, None]
    )


def tempered(mixes: NDArray[np.float64], power: float) -> NDArray[np.float64]:
    """Each row's topics keep their order."""
    raised = mixes**power
    return np.asarray(raised / raised.sum(axis=1, keepdims=True).clip(1e-300))


def was_read(statuses: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.isin(statuses, READ)


@overload
def is_unsure(top_probability: float, fit: float) -> bool: ...
@overload
def is_unsure(
    top_probability: NDArray[np.float32], fit: NDArray[np.float32]
) -> NDArray[np.bool_]: ...
def is_unsure(top_probability: Any, fit: Any) -> Any:
    """Whether a person should check a tag. `fit` may be NaN."""
    return (top_probability < _SURE) | (fit < LOW_FIT)
