"""A trained model, ready to read documents."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.jit import on_backend
from slda_engine.lda.inference import kernels, reference
from slda_engine.lda.inference.own_words import NextWord, damped, next_word
from slda_engine.lda.inference.prior import PriorTables, Vectors, compiled_priors, reference_priors
from slda_engine.lda.inference.tables import Posterior, Tables
from slda_engine.parameters import Backend, Floats, MainTopics, Parameters
from slda_engine.threads import Pool, split_rows

Topics = NDArray[np.int32]

# Less work than this is done sooner than a thread starts.
_WORDS_PER_CHUNK = 10_000


class WordLabels(NamedTuple):
    """Arrays aligned with `bags.words`. A word is slab from a probability of 0.5, else spike."""

    slab_probability: Floats
    topic: Topics


class Predictor:
    """Immutable, and safe to share between threads."""

    def __init__(self, parameters: Parameters, backend: Backend = "numba") -> None:
        self.parameters, self.backend = parameters, backend
        self._infer = {"numba": kernels.infer, "numpy": reference.infer}[backend]
        self._explain = {"numba": kernels.explain, "numpy": reference.explain}[backend]
        self._fill_priors = {"numba": compiled_priors, "numpy": reference_priors}[backend]
        self.n_topics, self.n_words = parameters.n_topics, parameters.n_words
        # Texts are read by the parts, and their words are labelled by the topics.
        parts, main, edited = parameters, parameters.main_topics, parameters.corrections
        self._merged: list[tuple[int, int]] = []
        self._tagger: PriorTables | None = None
        if edited:
            parts = replace(parameters, beta=edited.beta, alpha=edited.alpha, corrections=None)
            self._merged = [pair for pair in enumerate(edited.owners.tolist()) if len({*pair}) > 1]
            self._tagger = PriorTables.of_tagger(edited, main)
        self._part_tables = Tables.of(parts)
        self._tables = Tables.of(parameters) if self._merged else self._part_tables
        self._main = PriorTables.of(parts, main) if main else None
        self._topic_mass = parameters.beta @ np.ones(self.n_words)
        self._log_frequencies = np.log(np.maximum(_frequencies(parts), 1e-100))
        held = [*self._tables, *self._part_tables, *(self._main or ()), *(self._tagger or ())]
        for beta in parameters.beta, parts.beta:
            held += beta.data, beta.indices, beta.indptr
        held += parameters.background, self._log_frequencies
        self.nbytes = sum({id(each): getattr(each, "nbytes", 0) for each in held}.values())

    def __reduce__(self) -> tuple[object, ...]:
        """A kernel that was pickled would be compiled again."""
        return Predictor, (self.parameters, self.backend)

    def main_scores(self, bags: Bags, vectors: Vectors) -> Floats:
        """D x K, in nats: each part's score as the main topic."""
        assert self._main is not None
        return self._scores(self._main._replace(alpha=np.zeros(0)), bags, vectors)

    def taught_scores(self, bags: Bags, vectors: Vectors) -> Floats:
        """D x K, in nats: what decisions add to each part's score, with one tag or several."""
        assert self._tagger is not None
        return self._scores(self._tagger, bags, vectors)

    def _scores(self, tables: PriorTables, bags: Bags, vectors: Vectors) -> Floats:
        self._check_words(bags)
        if vectors.shape not in [(bags.n_documents, n) for n in (0, self.parameters.n_dimensions)]:
            raise ValueError(f"vectors has shape {vectors.shape}, which the model does not read.")
        scores = np.empty((bags.n_documents, self.n_topics))
        self._fill_priors(tables, bags, vectors, 0, len(scores), scores)
        return scores

    def infer(self, bags: Bags, n_threads: int = 1, vectors: Vectors | None = None) -> Posterior:
        """Each document's answer depends on its own words, and its vector if given, alone."""
        return self.folded(self.infer_parts(bags, n_threads, vectors))

    def folded(self, parts: Posterior) -> Posterior:
        """With each merged part's share given to its owner."""
        if not self._merged:
            return parts
        theta, rate = parts.theta.copy(), parts.slab_rate.copy()
        for part, owner in self._merged:
            theta[:, owner] += theta[:, part]
            share = theta[:, part] / np.maximum(theta[:, owner], 1e-300)
            rate[:, owner] += share * (rate[:, part] - rate[:, owner])
            theta[:, part] = 0
        return parts._replace(theta=theta, slab_rate=rate)

    def infer_parts(
        self, bags: Bags, n_threads: int = 1, vectors: Vectors | None = None
    ) -> Posterior:
        """As `infer`, before merged topics are added up."""
        shape = bags.n_documents, self.parameters.n_dimensions
        if vectors is None:
            vectors = np.zeros((bags.n_documents, 0), np.float32)
        elif self._main and vectors.shape != shape:
            raise ValueError(f"vectors has shape {vectors.shape}, but the model needs {shape}.")
        posterior = self._read(bags, n_threads, vectors if self._main else None)
        if (edited := self.parameters.corrections) is None:
            return posterior
        if self.parameters.tags_several:  # The scores then decide the tags, and leave the mix.
            factors = posterior.theta * (edited.sizes > 0)
        else:
            scores = self.taught_scores(bags, vectors)
            factors = posterior.theta * np.exp(scores - scores.max(axis=1, keepdims=True))
        return posterior._replace(theta=factors / factors.sum(axis=1, keepdims=True))

    def infer_plain(self, bags: Bags, n_threads: int = 1) -> Posterior:
        """Under alpha alone. A main topic comes from all the words, which flatters each one."""
        return self.folded(self._read(bags, n_threads, None))

    def _read(self, bags: Bags, n_threads: int, vectors: Vectors | None) -> Posterior:
        """With `vectors`, which may have no columns, each document has a prior of its own."""
        self._check_words(bags)
        size, shape = bags.n_documents, (bags.n_documents, self.n_topics)
        out = Posterior(np.empty(shape), np.empty(shape), np.empty(size), np.empty(size))
        priors = self._part_tables.alpha[None] if vectors is None else np.empty(shape)

        def read(start: int, stop: int) -> None:
            if self._main and vectors is not None:
                self._fill_priors(self._main, bags, vectors, start, stop, priors)
            self._infer(self._part_tables, bags, priors, start, stop, out)

        _in_chunks(read, bags, n_threads)
        return out

    def label(
        self, bags: Bags, posterior: Posterior, topic: int | Topics | None = None
    ) -> WordLabels:
        """Label words under one topic, or one for each document, or (None) the whole mix.

        Under the whole mix a word's topic is its likeliest, or -1 if no topic has the word.
        Any word is as likely as another to be a document's own, so a rare one needs more support.
        """
        if topic is not None and np.any((topic < 0) | (topic >= self.n_topics)):
            raise ValueError(f"Topics are numbered from 0 to {self.n_topics - 1}.")
        slab, spike, best = self._parts(bags, posterior, -1 if topic is None else topic)
        weight = self.parameters.own_weight
        return WordLabels(_share(slab, spike + weight / (1 - weight) / self.n_words), best)

    def predict_words(self, read: Bags, n_threads: int = 1) -> Floats:
        """p(next word | the words `read`): D x V, with rows that sum to 1."""
        posterior, (fresh, background, own) = self._next_word(read, n_threads)
        slab = posterior.theta * posterior.slab_rate * fresh[:, None] @ self.parameters.beta
        return np.asarray(slab + np.outer(background, self._tables.background) + own)

    def predict_entries(self, read: Bags, bags: Bags, n_threads: int = 1) -> Floats:
        """`predict_words` at the words of `bags` only, aligned with `bags.words`."""
        posterior, parts = self._next_word(read, n_threads)
        slab, _, _ = self._parts(bags, posterior, -1)
        return parts.chances(bags, slab, self._tables.background[bags.words])

    def prior_log_likelihood(self, bags: Bags) -> Floats:
        """Each document's log likelihood if every token were its first: by word frequency alone."""
        self._check_words(bags)
        return on_backend(kernels.weighted_sums, self.backend)(*bags, self._log_frequencies)

    def _next_word(self, read: Bags, n_threads: int) -> tuple[Posterior, NextWord]:
        """The mix of the fresh words. The background also stands in for a topic with no words."""
        weight = self.parameters.own_weight
        posterior = self.infer(read._replace(counts=damped(read.counts, weight)), n_threads)
        slab, spike, _ = self._parts(read, posterior, -1)
        parts = next_word(read, _share(slab, spike), weight, self.n_words)
        rates = posterior.slab_rate * (self._topic_mass > 0)
        in_topics = (posterior.theta * (1 - rates)).sum(axis=1)
        return posterior, parts._replace(background=parts.background + parts.fresh * in_topics)

    def _parts(
        self, bags: Bags, posterior: Posterior, topic: int | Topics
    ) -> tuple[Floats, Floats, Topics]:
        self._check_words(bags)
        theta, slab_rate = posterior.theta, posterior.slab_rate
        if not theta.shape == slab_rate.shape == (bags.n_documents, self.n_topics):
            raise ValueError("The posterior is not that of these documents under this model.")
        named = np.full(bags.n_documents, topic, np.int32)
        size = len(bags.words)
        slab, spike, best = np.empty(size), np.empty(size), np.empty(size, np.int32)
        self._explain(self._tables, bags, theta, slab_rate, named, slab, spike, best)
        return slab, spike, best

    def _check_words(self, bags: Bags) -> None:
        if len(bags.words) and bags.words.max() >= self.n_words:
            raise ValueError(f"The model has {self.n_words} words, but a document has others.")


def _share(slab: Floats, spike: Floats) -> Floats:
    return np.asarray(np.divide(slab, slab + spike, out=slab, where=slab > 0))


def _in_chunks(read: Callable[[int, int], None], bags: Bags, n_threads: int) -> None:
    # Several chunks for each thread, so that they end together.
    n_chunks = min(len(bags.words) // _WORDS_PER_CHUNK, 4 * n_threads)
    if n_threads == 1 or n_chunks < 2:
        read(0, bags.n_documents)
        return
    with Pool(n_threads) as pool:
        pool.map(lambda rows: read(*rows), split_rows(bags.indptr, n_chunks))


def warm_up() -> None:
    """Compile the serving kernels, or load them from the cache."""
    one = np.ones(1)
    beta = csr_array(np.ones((1, 1), np.float32))
    main = MainTopics(np.ones((1, 0), np.float32), one[:0], one, word_weight=1, strength=1)
    predictor = Predictor(Parameters(beta, one, alpha=one, pi=np.ones(2), main_topics=main))
    bags = Bags.from_matrix(beta)
    predictor.label(bags, predictor.infer(bags))
    predictor.prior_log_likelihood(bags)


def _frequencies(parameters: Parameters) -> Floats:
    """V: the chance of each word as a document's first."""
    beta, slab_rate = parameters.beta, parameters.pi[1] / parameters.pi.sum()
    theta, rates = parameters.alpha / parameters.alpha.sum(), slab_rate * (beta.sum(axis=1) > 0)
    return np.asarray(theta * rates @ beta + theta @ (1 - rates) * parameters.background)
