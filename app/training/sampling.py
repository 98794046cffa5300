"""The texts of a large corpus that its topics are learned from. All the others are only tagged.

The choice goes by digest, so it depends on the texts and not on their order.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content, n_chars
from app.text.passages import cut
from app.text.pipeline import TextPipeline
from slda_engine.service import ranks_within

# Passages, or whole texts with vectors. So many vectors take 150 MB, and a training copies them.
MOST_DOCUMENTS = 100_000
_MOST_CHARS = 50_000_000  # of whole texts with vectors, whose words a training copies too
_LEAST_TEXTS, _LEAST_WHOLE_TEXTS = 100, 5_000
_OF_EACH_LABEL = 50
_LABELLED_SHARE = 0.75  # The rest may hold subjects that have no label.
_CHARS_OF_EACH = 8_000  # A longer text is cut into paragraphs, as this much of it is.


def n_whole_texts(mean_chars: float) -> int:
    """How many a model with an encoder learns from."""
    return min(max(int(_MOST_CHARS / max(mean_chars, 1)), _LEAST_WHOLE_TEXTS), MOST_DOCUMENTS)


def n_texts_to_cut(pipeline: TextPipeline, sample: Iterable[Content], mean_chars: float) -> int:
    """How many texts have about `MOST_DOCUMENTS` passages."""
    openings = [content[:_CHARS_OF_EACH] for content in sample]
    per_char = len(cut(pipeline, openings).rows) / max(sum(map(n_chars, openings)), 1)
    return max(int(MOST_DOCUMENTS / max(per_char * mean_chars, 1)), _LEAST_TEXTS)


def sample_of(
    size: int,
    digests: NDArray[np.uint64],
    labels: NDArray[np.intp],
    is_edited: NDArray[np.bool_],
    is_usable: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """Texts that people corrected come first, with some of every label, and then more labels."""
    order = np.argsort(digests)
    order = order[is_usable[order]]
    has_label = labels[order] >= 0
    is_first = is_edited[order] | (has_label & (ranks_within(labels[order]) < _OF_EACH_LABEL))
    is_second = has_label & (has_label.cumsum() <= _LABELLED_SHARE * size)
    is_chosen = np.zeros(len(digests), np.bool_)
    is_chosen[order[np.lexsort((~is_second, ~is_first))[:size]]] = True
    return is_chosen
