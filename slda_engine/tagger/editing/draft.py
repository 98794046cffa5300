"""A model that is being edited, and the texts by which each edit is learned and checked."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters, membership
from slda_engine.geometry import Points, unit
from slda_engine.lda.inference import Posterior, Predictor
from slda_engine.parameters import (
    PRIOR_RANGE,
    Backend,
    Corrections,
    Floats,
    Indices,
    Mask,
    Parameters,
)
from slda_engine.tagger.mentions import Mentions, ReadPassages, find_mentions, firsts_of

ALL_TOPICS = -1
_NEVER = -1e9  # a bias that no evidence outweighs
_LEAST_SIZE = 1.0  # in tokens: a topic that nothing uses is still there


class Refused(Exception):
    """The edit cannot be obeyed. The message says why."""


class Texts(NamedTuple):
    """Distinct texts, each with a known word, or all the passages of such. There may be none."""

    counts: csr_array
    vectors: Points  # of length 1, with no columns if there is no encoder
    copies: Floats  # how many rows of the corpus each stands for
    rows: Indices  # rising: which distinct row each is from

    @classmethod
    def of(
        cls, counts: csr_array, vectors: Points, copies: Floats, rows: Indices | None = None
    ) -> "Texts":
        return cls(counts, unit(vectors), copies, np.arange(len(copies)) if rows is None else rows)


class Draft:
    """Immutable. `assigned` is the topic that a person gave each text, or -1 as for a passage."""

    def __init__(
        self, parameters: Parameters, texts: Texts, assigned: Clusters, backend: Backend = "numba"
    ) -> None:
        assert parameters.corrections is not None
        self.parameters, self.parts = parameters, parameters.corrections
        self.texts, self.assigned, self.backend = texts, assigned, backend
        self.n_topics = parameters.n_topics

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.parameters, self.backend)

    @cached_property
    def posterior(self) -> Posterior:
        """By part."""
        bags = Bags.from_matrix(self.texts.counts)
        return self.predictor.infer_parts(bags, 1, self.texts.vectors)

    @cached_property
    def theta(self) -> Floats:
        """By topic, whatever was assigned."""
        return np.asarray(self.posterior.theta @ self.ownership)

    @cached_property
    def top(self) -> Clusters:
        return np.where(self.assigned < 0, self.theta.argmax(axis=1), self.assigned)

    @cached_property
    def tags(self) -> Mask:
        """Rows x topics. A model's tags of passages are as it gives them, whatever was decided."""
        if self.parameters.tags_several:
            return self.mentions.is_tag
        return np.asarray(self.top[:, None] == np.arange(self.n_topics))

    @cached_property
    def read(self) -> ReadPassages:
        texts, bags = self.texts, Bags.from_matrix(self.texts.counts)
        is_read = (np.diff(bags.indptr) > 0) | texts.vectors.any(axis=1)
        return ReadPassages(texts.rows, bags, texts.vectors, self.posterior.theta, is_read)

    @cached_property
    def mentions(self) -> Mentions:
        return find_mentions(self.predictor, self.read)

    def spans(self, tags: Mask) -> Mask:
        """Texts x topics: the passages that would be the spans of these tags of the rows."""
        scores, rows = self.mentions.scores, self.texts.rows
        best = np.maximum.reduceat(scores, firsts_of(rows))
        return np.asarray(tags[rows] & (self.mentions.earns | (scores == best[rows])))

    def members(self, topic: int) -> Indices:
        """The texts that earn the topic."""
        is_several = self.parameters.tags_several
        return np.flatnonzero(self.mentions.earns[:, topic] if is_several else self.top == topic)

    def nearest(self, topics: Indices) -> Mask:
        """Rows x `topics`: which of them each row would have, if it must have some."""
        if not self.parameters.tags_several:
            return np.asarray(self.theta[:, topics].argmax(axis=1)[:, None] == range(len(topics)))
        chances, tags = self.mentions.probabilities[:, topics], self.tags[:, topics]
        likeliest = np.eye(len(topics), dtype=np.bool_)[chances.argmax(axis=1)]
        return np.where(tags.any(axis=1, keepdims=True), tags, likeliest)

    @property
    def ownership(self) -> csr_array:
        return membership(self.parts.owners.astype(np.intp), self.n_topics)

    def parts_in(self, topics: Any) -> Indices:
        return np.flatnonzero(np.isin(self.parts.owners, topics) & (self.parts.sizes > 0))

    def tokens(self, part: int) -> Floats:
        """V: the part's words as counts."""
        return np.asarray(self.parts.beta[[part]].toarray()[0] * self.parts.sizes[part], np.float64)

    def changed(self, parameters: Parameters | None = None, **parts: Any) -> "Draft":
        edited = (parameters or self.parameters).corrected(replace(self.parts, **parts))
        return Draft(edited, self.texts, self.assigned, self.backend)

    def with_assigned(self, assigned: Clusters) -> "Draft":
        return self.with_same_mixes(self.parameters, assigned)

    def with_same_mixes(self, parameters: Parameters, assigned: Clusters) -> "Draft":
        """Saves reading the texts again."""
        draft = Draft(parameters, self.texts, assigned, self.backend)
        vars(draft).update({k: v for k, v in vars(self).items() if k in ("posterior", "read")})
        return draft

    def with_tokens(self, tokens: dict[int, Floats]) -> "Draft":
        """With these parts' words in proportion to these counts."""
        rows = {part: row / max(row.sum(), 1e-300) for part, row in tokens.items()}
        return self.changed(beta=with_rows(self.parts.beta, rows))

    def with_background(self, tokens: Floats) -> "Draft":
        """With these tokens given to the spike. Plain LDA has none."""
        spike, slab = self.parameters.pi
        if not spike:
            return self
        background = self.parameters.background + tokens / (self.parts.sizes.sum() * spike / slab)
        return self.changed(replace(self.parameters, background=background / background.sum()))

    def without(self, parts: Indices) -> "Draft":
        """With these parts reading nothing ever again."""
        is_gone = np.isin(np.arange(self.n_topics), parts)
        parameters, kept = self.parameters, np.float32(1) * ~is_gone[:, None]
        if main := parameters.main_topics:
            main = replace(main, bias=np.where(is_gone, _NEVER, main.bias))
            parameters = replace(parameters, main_topics=main)
        return self.changed(
            parameters,
            beta=_tidy(self.parts.beta * kept),
            alpha=np.where(is_gone, PRIOR_RANGE[0], self.parts.alpha),
            sizes=np.where(is_gone, 0, self.parts.sizes),
            word_weights=_tidy(self.parts.word_weights * kept),
        )

    def with_blends(self, numbers: Indices, blends: Floats, shares: Floats) -> "Draft":
        """With parts that each read as a blend of the present ones, and have a share of it.

        `blends` is new parts x K, and its rows sum to 1. Numbers past the last add topics.
        """
        n_topics, old = max(self.n_topics, int(numbers.max()) + 1), self.parts
        mixing = np.eye(n_topics, self.n_topics, dtype=np.float32)
        mixing[numbers] = blends
        rows, scales = csr_array(mixing), np.ones(n_topics)
        scales[numbers] = shares
        parameters = self.parameters
        if main := parameters.main_topics:
            bias = rows @ main.bias + np.log(scales)
            main = replace(main, directions=rows @ main.directions, bias=bias)
            parameters = replace(parameters, main_topics=main)
        added = np.arange(self.n_topics, n_topics, dtype=np.int32)
        of_tags = {"mix_weights": old.mix_weights, "thresholds": old.thresholds}
        return self.changed(
            parameters,
            **{name: (rows @ each).clip(0, 1) for name, each in of_tags.items() if len(each)},
            beta=_tidy(rows @ old.beta),
            alpha=(scales * (rows @ old.alpha)).clip(*PRIOR_RANGE),
            sizes=scales * (rows @ old.sizes),
            owners=np.append(old.owners, added),
            bias=rows @ old.bias,
            directions=rows @ old.directions,
            word_weights=_tidy(rows @ old.word_weights),
        )


def editable(parameters: Parameters, sizes: Floats) -> Parameters:
    """With corrections that change nothing yet, unless it has some. `sizes` are in tokens."""
    if parameters.corrections is not None:
        return parameters
    n_topics = parameters.n_topics
    return parameters.corrected(
        Corrections(
            parameters.beta,
            parameters.alpha,
            np.maximum(sizes, _LEAST_SIZE),
            np.arange(n_topics, dtype=np.int32),
            np.zeros(n_topics),
            np.zeros((n_topics, parameters.n_dimensions), np.float32),
            csr_array(parameters.beta.shape, dtype=np.float32),
            np.zeros((0, 3), np.int32),
        )
    )


def widened(parameters: Parameters, n_words: int) -> Parameters:
    """An edited model with further words, which are as rare as its rarest and in no topic."""
    parts, n_new = parameters.corrections, n_words - parameters.n_words
    assert parts is not None

    def wide(matrix: csr_array) -> csr_array:
        return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], n_words))

    background = np.pad(parameters.background, (0, n_new), "minimum")
    return replace(
        parameters, beta=wide(parameters.beta), background=background / background.sum()
    ).corrected(replace(parts, beta=wide(parts.beta), word_weights=wide(parts.word_weights)))


def with_rows(matrix: csr_array, rows: dict[int, Floats]) -> csr_array:
    order = np.arange(matrix.shape[0])
    order[list(rows)] = len(order) + np.arange(len(rows))
    return _tidy(vstack([matrix, *(csr_array(row[None]) for row in rows.values())], "csr")[order])


def _tidy(matrix: Any) -> csr_array:
    tidy = csr_array(matrix, dtype=np.float32)
    tidy.eliminate_zeros()
    tidy.sort_indices()
    return tidy
