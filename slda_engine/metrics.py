"""Measures of a model. Each is None, never NaN, where it is undefined."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor

COHERENCE_WORDS = 10  # these two are the customary numbers, so that figures compare with others'
DIVERSITY_WORDS = 25
# Documents handled at a time, so that memory does not grow with the corpus.
_BLOCK = 4096

# A word's count is dealt out in at most this many equal pieces, which bounds memory.
_MAX_PIECES = 1000


class Perplexity(NamedTuple):
    value: float | None
    n_scored_tokens: int
    n_documents: int  # those long enough to have a token scored


def perplexity(predictor: Predictor, bags: Bags, n_threads: int = 1) -> Perplexity:
    """Eq 17 by document completion: infer from half of each document and score the other half."""
    log_likelihood = n_tokens = 0.0
    n_documents = 0
    for start in range(0, bags.n_documents, _BLOCK):
        block = bags.take(np.arange(start, min(start + _BLOCK, bags.n_documents)))
        read, scored = split_halves(block)
        chances = predictor.predict_entries(read, scored, n_threads)
        # Zero needs an unsmoothed model with no spike, and would make the figure infinite.
        log_likelihood += (scored.counts * np.log(np.maximum(chances, 1e-100))).sum()
        n_tokens += scored.counts.sum(dtype=np.float64)
        n_documents += int(np.count_nonzero(np.diff(scored.indptr)))
    value = float(np.exp(-log_likelihood / n_tokens)) if n_tokens else None
    return Perplexity(value, round(n_tokens), n_documents)


def sparsity(beta: csr_array) -> float:
    """Eq 18: the share of beta's entries that are zero."""
    return float(1 - beta.count_nonzero() / (beta.shape[0] * beta.shape[1]))


def memory_cost_reduction(beta: csr_array) -> float:
    """Eq 19: sparse storage over dense, with each topic as large as the largest. Low is good."""
    return float(2 * beta.count_nonzero(axis=1).max() / beta.shape[1])


def top_words(beta: csr_array, n: int) -> list[NDArray[np.int32]]:
    """Each topic's likeliest words, at most `n`. Ties go to the lower word id."""
    tops = []
    for start, stop in pairwise(beta.indptr):
        words, weights = beta.indices[start:stop], beta.data[start:stop]
        cutoff = np.partition(weights, -n)[-n] if 0 < n < len(weights) else 0
        near_top = (weights >= cutoff) & (weights > 0)
        words, weights = words[near_top], weights[near_top]
        tops.append(words[np.lexsort((words, -weights))[:n]].astype(np.int32))
    return tops


def coherence(beta: csr_array, counts: csr_array) -> list[float | None]:
    """Each topic's mean NPMI over pairs of its top 10 words, by co-occurrence in documents."""
    tops = top_words(beta, COHERENCE_WORDS)
    n_documents = counts.shape[0]
    return [
        _mean_npmi(together[: len(top), : len(top)] / n_documents)
        if len(top) > 1 and n_documents
        else None
        for top, together in zip(tops, _co_occurrences(tops, counts), strict=True)
    ]


def _co_occurrences(tops: list[NDArray[np.int32]], counts: csr_array) -> NDArray[np.int64]:
    """K x 10 x 10: the documents that hold both words. Each word's documents are a bit set."""
    padded = np.zeros((len(tops), COHERENCE_WORDS), np.int32)
    for row, top in zip(padded, tops, strict=True):
        row[: len(top)] = top
    words, places = np.unique(padded, return_inverse=True)
    together = np.zeros((len(tops), COHERENCE_WORDS, COHERENCE_WORDS), np.int64)
    for start in range(0, counts.shape[0], _BLOCK):
        block = counts[start : start + _BLOCK][:, words].tocoo()
        documents, found = (axis[block.data > 0] for axis in block.coords)
        sets = np.zeros((len(words), _BLOCK // 64), np.uint64)
        bits = np.uint64(1) << (documents % 64).astype(np.uint64)
        np.bitwise_or.at(sets, (found, documents // 64), bits)
        by_topic = sets[places]
        for rank in range(COHERENCE_WORDS):
            both = np.bitwise_count(by_topic & by_topic[:, rank, None])
            together[:, rank] += both.sum(axis=2, dtype=np.int64)
    return together


def _mean_npmi(shares: NDArray[np.float64]) -> float:
    """A pair that never meets scores -1. One that is in every document says nothing: 0."""
    first, second = np.triu_indices(len(shares), 1)
    joint, apart = shares[first, second], shares[first, first] * shares[second, second]
    npmi = np.where(joint == 0, -1.0, 0.0)
    defined = (joint > 0) & (joint < 1)
    npmi[defined] = np.log(joint[defined] / apart[defined]) / -np.log(joint[defined])
    return float(npmi.mean())


def diversity(beta: csr_array) -> float | None:
    """Distinct words among all the topics' top 25, as a share."""
    listed = np.concatenate(top_words(beta, DIVERSITY_WORDS))
    return len(np.unique(listed)) / len(listed) if len(listed) else None


def topic_similarity(beta_a: csr_array, beta_b: csr_array) -> NDArray[np.float64]:
    """Ka x Kb Bhattacharyya coefficients: 1 for equal topics, 0 for those with no word in common.

    Unlike the cosine, this is not decided by a topic's one or two commonest words.
    """
    overlap = beta_a.astype(np.float64).sqrt() @ beta_b.astype(np.float64).sqrt().T
    similarity: NDArray[np.float64] = np.clip(overlap.toarray(), 0, 1)
    return similarity


def split_halves(bags: Bags) -> tuple[Bags, Bags]:
    """Deal each document's tokens at random into a half to read and a half to score.

    The deal follows from the document's own words, so copies split alike in any batch.
    The half to read gets the odd token.
    """
    pieces = np.minimum(np.ceil(bags.counts), _MAX_PIECES).astype(np.int64)
    entries = np.repeat(np.arange(len(pieces)), pieces)
    owners = bags.owners()[entries]
    sizes = np.bincount(owners, minlength=bags.n_documents)
    places = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    keys = _scramble(_hash_documents(bags)[owners] + places.astype(np.uint64))
    dealt = entries[np.lexsort((keys, owners))]
    scored = np.bincount(dealt[places % 2 == 1], minlength=len(pieces))
    piece = bags.counts / np.maximum(pieces, 1)
    return bags.with_counts((pieces - scored) * piece), bags.with_counts(scored * piece)


def _hash_documents(bags: Bags) -> NDArray[np.uint64]:
    parts = _scramble(_scramble(bags.words.astype(np.uint64)) ^ bags.counts.view(np.uint32))
    hashes = np.zeros(bags.n_documents, np.uint64)
    np.add.at(hashes, bags.owners(), parts)
    return hashes


def _scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
