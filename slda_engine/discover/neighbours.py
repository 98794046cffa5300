"""Each document's nearest neighbours, exactly, by sparse and dense features together."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.geometry import Points
from slda_engine.jit import helper, kernel
from slda_engine.lanes import LANES, any_above, filled, load, padded, store
from slda_engine.products import Rows
from slda_engine.progress import Tick
from slda_engine.threads import Pool

_ROWS_AT_ONCE = 256  # 10 MB of the vectors' products
_COMMON = 0.1  # a word in this share of the documents is added faster as a dense row


def nearest(
    words: csr_array, vectors: Points, n_neighbours: int, pool: Pool, tick: Tick
) -> tuple[NDArray[np.intp], Points]:
    """For each row, the others with the largest products, largest first, and those products.

    Only a positive product counts. A row with too few has zeros for the rest.
    """
    n_documents = words.shape[0]
    found = np.zeros((n_documents, n_neighbours), np.intp)
    likeness = np.zeros(found.shape, np.float32)
    by_word = words.T.tocsr()
    is_common = np.diff(by_word.indptr) > _COMMON * n_documents
    places = np.where(is_common, np.cumsum(is_common) - 1, -1)
    tables = Rows.of(words), Rows.of(by_word), places, padded(by_word[is_common].toarray())
    by_dimension = padded(vectors.T)

    def of_rows(first: int) -> None:
        rows = slice(first, first + _ROWS_AT_ONCE)
        # With no vectors, one row of scores serves all the documents, and stays in the cache.
        scores = vectors[rows if vectors.size else slice(1)].astype(np.float32) @ by_dimension
        _keep_nearest(*tables, scores, first, found[rows], likeness[rows])

    if n_neighbours:
        pool.map(of_rows, range(0, n_documents, _ROWS_AT_ONCE), tick)
    return found, likeness


@kernel
def _keep_nearest(
    by_document: Rows,
    by_word: Rows,
    places: NDArray[np.intp],
    common: Points,
    scores: Points,
    first: int,
    found: NDArray[np.intp],
    likeness: Points,
) -> None:
    """`scores` starts with the vectors' products. `places` has each word's row in `common`."""
    starts, words, weights, _ = by_document
    word_starts, holders, held, _ = by_word
    width = scores.shape[1]
    for row in range(len(found)):
        document, line = first + row, np.uint32(row % len(scores))
        for at in range(starts[document], starts[document + 1]):
            word, weight = words[at], weights[at]
            place = places[word]
            if place >= 0:
                for k in range(0, width, LANES):
                    store(scores, line, k, load(scores, line, k) + weight * load(common, place, k))
            else:
                for entry in range(word_starts[word], word_starts[word + 1]):
                    scores[line, holders[entry]] += weight * held[entry]
        scores[line, document] = 0
        # Ties go to the documents near this one, or the first few would be everyone's.
        least, middle = filled(0), document // LANES * LANES
        for start, stop in ((middle, width), (0, middle)):
            for k in range(start, stop, LANES):
                if any_above(load(scores, line, k), least):
                    for other in range(k, k + LANES):
                        _insert(found, likeness, row, other, scores[line, other])
                    least = filled(likeness[row, -1])
                store(scores, line, k, filled(0))


@helper
def _insert(found: NDArray[np.intp], likeness: Points, row: int, other: int, score: float) -> None:
    place = found.shape[1] - 1
    if score > likeness[row, place]:
        while place > 0 and likeness[row, place - 1] < score:
            likeness[row, place], found[row, place] = (
                likeness[row, place - 1],
                found[row, place - 1],
            )
            place -= 1
        likeness[row, place], found[row, place] = score, other
