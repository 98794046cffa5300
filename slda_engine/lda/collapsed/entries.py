"""The corpus as the sampler reads it: weighted entries, in blocks of documents.

A block's entries are sorted by word. Its documents' counts then stay in cache, the word table is
read in order, and neighbouring entries are from different documents, so they can be drawn at once.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.bags import Bags
from slda_engine.lda.collapsed.logs import NOISE_OFFSETS
from slda_engine.threads import Pool

TOKEN = 16  # counts are whole sixteenths of a token: fine enough for damping, and a byte an entry
MAX_BATCH = 256  # entries drawn from the same counts: more overlap better, but see staler counts
BLOCK_DOCUMENTS = 256  # a block's document-topic counts must fit the cache
_BLOCK_WORDS = 8192  # so must its entries; this also gives threads many blocks of long documents
# Words come in bursts, so a word's c tokens in one document are worth only c ** _DAMPING.
# At 1 a repeated word drags its document along; at 0 repeats would say nothing.
_DAMPING = 0.7
_ENTRY_TOKENS = 3  # the most that move as one: more is less work, but a word splits less finely
_BATCHES_PER_BLOCK = 8  # at least, so that a small block's counts are refreshed within a sweep too
_START_SHARE = 0.8  # the rest start at random, so a wrongly placed document can leave


class Entries(NamedTuple):
    starts: NDArray[np.int64]  # blocks + 1: each block's first entry
    first_documents: NDArray[np.int64]  # blocks + 1
    batch_sizes: NDArray[np.int64]  # blocks: how many entries are drawn from the same counts
    documents: NDArray[np.uint16]  # numbered within the block
    words: NDArray[np.uint32]
    weights: NDArray[np.uint8]
    topics: NDArray[np.uint16]  # the state of the chain; topic K is the spike

    def block(self, number: int) -> slice:
        return slice(self.starts[number], self.starts[number + 1])

    def blocks(self) -> list[slice]:
        return [self.block(number) for number in range(len(self.batch_sizes))]

    def document_weights(self) -> NDArray[np.float64]:
        parts = [np.bincount(self.documents[span], self.weights[span]) for span in self.blocks()]
        return np.concatenate(parts, dtype=np.float64)


def block_edges(bags: Bags) -> NDArray[np.int64]:
    """Each block's first document, then the number of documents.

    The documents from one edge to another, taken alone, fall into the same blocks.
    """
    edges = [0]
    while (first := edges[-1]) < bags.n_documents:
        full = int(np.searchsorted(bags.indptr, bags.indptr[first] + _BLOCK_WORDS))
        edges.append(min(full, first + BLOCK_DOCUMENTS, bags.n_documents))
    return np.array(edges, np.int64)


def lay_out(
    bags: Bags,
    start_topics: NDArray[np.int32],
    n_topics: int,
    seed: int,
    first_document: int,
    pool: Pool,
) -> Entries:
    """Every document must have a word.

    Entries start in random topics, or mostly in their document's start topic if it is not -1.
    """

    def build(edges: tuple[int, int]) -> tuple[NDArray[np.integer], ...]:
        documents, words, weights = _block_entries(bags, *edges)
        random = np.random.default_rng([seed, first_document + edges[0]])
        topics = random.integers(n_topics, size=len(words), dtype=np.uint16)
        start = start_topics[edges[0] : edges[1]][documents]
        placed = (start >= 0) & (random.random(len(words)) < _START_SHARE)
        topics[placed] = start[placed]
        return documents, words, weights, topics

    edges = block_edges(bags)
    blocks = pool.map(build, pairwise(edges.tolist()))
    sizes = np.array([len(block[0]) for block in blocks], np.int64)
    batch_sizes = np.clip(sizes // _BATCHES_PER_BLOCK, 1, MAX_BATCH)
    columns = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return Entries(np.cumulative_sum(sizes, include_initial=True), edges, batch_sizes, *columns)


def _block_entries(
    bags: Bags, first: int, stop: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.uint8]]:
    """A word that a document repeats becomes several entries, which may take different topics."""
    span = slice(bags.indptr[first], bags.indptr[stop])
    words, counts = bags.words[span].astype(np.uint32), bags.counts[span]
    sizes = np.diff(bags.indptr[first : stop + 1])
    documents = np.repeat(np.arange(stop - first, dtype=np.uint16), sizes)
    damped = np.minimum(counts, counts**_DAMPING)
    pieces = np.ceil(damped / _ENTRY_TOKENS)
    weights = np.maximum(np.rint(TOKEN * damped / pieces), 1).astype(np.uint8)
    order = np.argsort(words.astype(np.min_scalar_type(words.max())), kind="stable")
    order = np.repeat(order, pieces[order].astype(np.intp))
    return documents[order], words[order], weights[order]


def noise_offsets(first_documents: NDArray[np.int64], seed: int, sweep: int) -> NDArray[np.int64]:
    """Where each block starts to read the noise in this sweep: a SplitMix64 hash of all three."""
    key = ((seed * 0x9E3779B97F4A7C15 + sweep) * 0xD1342543DE82EF95) % 2**64
    mixed = first_documents.astype(np.uint64) + np.uint64(key)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed >> np.uint64(32)) % np.uint64(NOISE_OFFSETS)).astype(np.int64)
