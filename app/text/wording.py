"""How texts are worded: their words and pairs of words as written, stop words included.

Training uses this only to find alike texts, so no model stores it.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, vstack

from app.core.documents import Content
from app.text.pipeline import TextPipeline

_COLUMNS = 2**22 - 3  # a prime, and so many that few features share a column
_MOST_WORDS = 60  # of each text: bounds the memory, and covers all of a short one
_TEXTS_AT_ONCE = 2000


def count_wording(pipeline: TextPipeline, contents: Iterable[Content]) -> csr_array:
    """Count each text's words and pairs of words, leaving out those that only one text has."""
    blocks, remaining = [], iter(contents)
    while some := list(islice(remaining, _TEXTS_AT_ONCE)):
        blocks.append(_count(pipeline, some))
    counts = vstack(blocks, format="csr")
    return counts[:, np.flatnonzero(np.bincount(counts.indices) > 1)]


def _count(pipeline: TextPipeline, contents: list[Content]) -> csr_array:
    keys, owners = pipeline.form_keys(contents)
    is_early = np.arange(len(owners)) - np.searchsorted(owners, owners) < _MOST_WORDS
    keys, owners = keys[is_early], owners[is_early]
    is_pair = owners[:-1] == owners[1:]
    pairs = (keys[:-1] << 32 | keys[1:])[is_pair]
    cells = np.r_[owners, owners[1:][is_pair]], np.r_[keys, pairs] % _COLUMNS
    return csr_array((np.ones(len(cells[0]), np.float32), cells), (len(contents), _COLUMNS))
