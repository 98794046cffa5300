"""Learns how much of a document is its own words, by predicting half of each from the other."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache

import numpy as np

from slda_engine.bags import Bags
from slda_engine.lda.inference import Posterior, Predictor
from slda_engine.lda.inference.own_words import next_word
from slda_engine.metrics import split_halves
from slda_engine.parameters import MAX_OWN_WEIGHT, Backend, Floats, Parameters

_SAMPLE_WORDS = 20_000  # entries, which fix the weight to about a step
_STEPS = 100  # in a weight of 1. A grid gives the same weight however the sums were rounded.
_LEAST_GAIN = 3.0  # in nats: a corpus with less evidence of repeats gets no weight
_LEAST_LEFT = 0.05  # of a word that only this document gave to its topic: others still predict it


def with_own_weight(parameters: Parameters, bags: Bags, backend: Backend = "numba") -> Parameters:
    """`bags` are the documents that the topics were learned from."""
    sample = bags.take(np.arange(0, bags.n_documents, 1 + len(bags.words) // _SAMPLE_WORDS))
    predictor = Predictor(replace(parameters, own_weight=0.0), backend)
    read, scored = split_halves(sample)
    if not len(scored.words):
        return predictor.parameters
    posterior = predictor.infer(read)
    slab_probability = predictor.label(read, posterior).slab_probability
    in_topics, in_corpus = _left_without(sample, bags, predictor, posterior, scored)
    fresh = predictor.predict_entries(read, scored) * in_topics
    background = parameters.background[scored.words] * in_corpus
    counts = scored.counts * (in_corpus > 0)  # a word that no other document has would be unknown

    @cache
    def fit(step: int) -> float:
        parts = next_word(read, slab_probability, step / _STEPS, parameters.n_words)
        return float(counts @ np.log(np.maximum(parts.chances(scored, fresh, background), 1e-100)))

    # The fit has one peak, which is the first step that the next does not better.
    steps = range(round(MAX_OWN_WEIGHT * _STEPS))
    best = bisect_left(steps, True, key=lambda step: fit(step + 1) <= fit(step))
    return replace(parameters, own_weight=best / _STEPS * (fit(best) - fit(0) > _LEAST_GAIN))


def _left_without(
    sample: Bags, bags: Bags, predictor: Predictor, posterior: Posterior, scored: Bags
) -> tuple[Floats, Floats]:
    """The topics have seen the scored words, which flatters them.

    So these are the shares of each word's tokens that other documents gave: to the topic that it
    has here, and to the corpus.
    """
    model, (slab, topics) = predictor.parameters, predictor.label(scored, posterior)
    here = sample.to_matrix(model.n_words)[scored.owners(), scored.words]
    frequencies = np.bincount(bags.words, bags.counts, model.n_words)
    in_corpus = np.maximum(1 - here / frequencies[scored.words], 0)
    sizes = frequencies.sum() * model.pi[1] / model.pi.sum() * model.alpha / model.alpha.sum()
    in_topic = sizes[topics] * model.beta[topics, scored.words]
    left = 1 - here / np.maximum(in_topic, here)
    return in_corpus * (1 - slab) + np.clip(
        left, _LEAST_LEFT * in_corpus, in_corpus
    ) * slab, in_corpus
