"""What each topic is about, leaving aside what its rows think of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.codebook.naming.subjects import Encode
from app.text.language.cues import cues_of
from app.text.pipeline import TextPipeline
from slda_engine.service import unit

Floats = NDArray[np.float64]

_WORDS_COMPARED, _WORDS_ENCODED = 300, 10  # of each topic


class Subjects(NamedTuple):
    names: Sequence[str]
    sizes: NDArray[np.intp]
    words: csr_array  # topics x words: the roots of probabilities, with rows of length 1
    feeling: Floats  # the part of each one's probability that words of praise and blame have
    vectors: Floats  # of each one's name and leading words; with words only, of no dimensions

    @classmethod
    def of(
        cls,
        pipeline: TextPipeline,
        beta: csr_array,
        names: Sequence[str],
        sizes: NDArray[np.intp],
        encode: Encode | None,
    ) -> "Subjects":
        words, feeling = _plain_words(pipeline, beta)
        if encode is None:
            return cls(names, sizes, words, feeling, np.zeros((len(names), 0)))
        usual = np.sqrt(words.power(2).mean(axis=0))
        lists = []
        for row in (words[[topic]] for topic in range(len(names))):
            telling = row.data**3 / usual[row.indices]
            leading = row.indices[np.argsort(-telling, kind="stable")[:_WORDS_ENCODED]]
            lists.append(", ".join(pipeline.words[word] for word in leading))
        vectors = unit(unit(encode(lists)) + unit(encode(names)))
        return cls(names, sizes, words, feeling, vectors.astype(np.float64))

    def likeness(self) -> Floats:
        """Topics x topics. It is 0 for two that have no more in common than any two have."""
        by_words = _centred((self.words @ self.words.T).toarray())
        if not self.vectors.size:
            return by_words
        return (by_words + _centred(self.vectors @ self.vectors.T)) / 2


def _plain_words(pipeline: TextPipeline, beta: csr_array) -> tuple[csr_array, Floats]:
    """Without words such as "great", which would bring all the praise together."""
    words = csr_array(beta, dtype=np.float64, copy=True)
    for start, end in zip(words.indptr, words.indptr[1:], strict=False):
        own = words.data[start:end]
        own[np.argsort(-own, kind="stable")[_WORDS_COMPARED:]] = 0
    used = np.unique(words.indices[words.data > 0])
    clues = cues_of(pipeline.settings.language or "").clues([pipeline.words[w] for w in used])
    whole = words.sum(axis=1)
    words.data[np.isin(words.indices, used[clues.has_cue > 0])] = 0
    words.eliminate_zeros()
    plain = words.sum(axis=1).clip(1e-12)
    return csr_array(words / plain[:, None]).sqrt(), (1 - plain / whole.clip(1e-12)).clip(0)


def _centred(products: Floats) -> Floats:
    """The cosines of the same points, as seen from their mean."""
    means = products.mean(axis=0)
    products = products - means - means[:, None] + means.mean()
    lengths = np.sqrt(products.diagonal().clip(1e-12))
    return np.asarray((products / lengths / lengths[:, None]).clip(-1, 1))
