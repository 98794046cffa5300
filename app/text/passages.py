"""The passages of a text, each of which can earn a tag. Stored models' answers depend on these."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.text.pipeline import TextPipeline

_CUT = re.compile(
    r"(?<=[.!?;,:])\s+|(?<=[。！？；，])|\n+|\s[-\N{EN DASH}\N{EM DASH}]+\s"
    r"|\s(?=(?:but|however|although|though|except)\b)"
    r"|\s(?=and (?:the|i|we|it|they|there|our|my|he|she|you)\b)",
    re.IGNORECASE,
)
_LEAST_WORDS = 2


class Passages(NamedTuple):
    """P passages, by row and then in order. Every row has at least one."""

    rows: NDArray[np.intp]  # P: which of the given texts each is from
    starts: NDArray[np.int32]  # P: in code points, with ready-made tokens joined by spaces
    ends: NDArray[np.int32]
    contents: Sequence[Content]  # P: what the model reads of each


def whole(contents: Sequence[Content]) -> Passages:
    """Each text as one passage."""
    ends = [len(each if isinstance(each, str) else " ".join(each)) for each in contents]
    size = len(contents)
    return Passages(np.arange(size), np.zeros(size, np.int32), np.array(ends, np.int32), contents)


def cut(pipeline: TextPipeline, contents: Sequence[Content]) -> Passages:
    """Each text in sentences and clauses."""
    texts = [each if isinstance(each, str) else " ".join(each) for each in contents]
    found = [(row, *span) for row, text in enumerate(texts) for span in _spans(text)]
    rows, starts, ends = np.array(found, np.int32).reshape(-1, 3).T
    pieces = [texts[row][start:end] for row, start, end in found]
    return Passages(rows.astype(np.intp), starts, ends, pieces)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _CUT.finditer(text):
        sides = text[start : gap.start()], text[gap.end() : gap.end() + 200]
        if all(len(side.split()) >= _LEAST_WORDS for side in sides):
            yield start, gap.start()
            start = gap.end()
    yield start, len(text)
