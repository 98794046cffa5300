"""The passages of a text, each of which can earn a tag. Stored models' answers depend on these."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content, digest
from app.text.pipeline import TextPipeline
from app.text.split.clauses import Span, clause_spans

_BLOCK = re.compile(r"\n|(?:<|&lt;)/?(?:br|p|div|li|tr|td|h\d)\b", re.IGNORECASE)
_LONG_CHARS, _FEW_TOKENS = 8000, 0.01
_MOST_REMEMBERED = 1000  # long texts, each of which a training reads three times
_INLINE_TOKENS = 3  # so many ignored ones may stand inside a sentence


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
    """Each text in sentences and clauses, without what the pipeline ignores in the whole of it."""
    language = pipeline.settings.language or ""
    keys = [digest(c) if isinstance(c, str) and len(c) >= _LONG_CHARS else 0 for c in contents]
    known = [pipeline.long_cuts.get(key) for key in keys]
    is_plain = pipeline.ignores_no_stretch(
        [
            c if isinstance(c, str) and k is None else ""
            for c, k in zip(contents, known, strict=True)
        ]
    )
    places: list[tuple[int, int, int]] = []
    pieces: list[Content] = []
    for row, (content, key, remembered) in enumerate(zip(contents, keys, known, strict=True)):
        if isinstance(content, str):
            if remembered is None:
                text, spans = _of_text(pipeline, content, language, is_plain[row])
                if key and text is content and len(pipeline.long_cuts) < _MOST_REMEMBERED:
                    pipeline.long_cuts[key] = np.array(spans, np.int32)
            else:
                text, spans = content, remembered.tolist()
            for start, end in spans:
                places.append((row, start, end))
                pieces.append(" ".join(text[start:end].split()))
        else:
            for start, end, tokens in _of_tokens(content, language):
                places.append((row, start, end))
                pieces.append(tokens)
    rows, starts, ends = np.array(places, np.int32).reshape(-1, 3).T
    return Passages(rows.astype(np.intp), starts, ends, pieces)


def _of_text(
    pipeline: TextPipeline, text: str, language: str, is_plain: bool
) -> tuple[str, list[Span]]:
    """The text as it is read, and its passages' places."""
    spans = clause_spans(text, language) if is_plain or len(text) >= _LONG_CHARS else None
    if spans is None or not (is_plain or _can_be_cut_as_it_is(pipeline, text, spans)):
        text = _blanked(pipeline, text)
        spans = clause_spans(text, language)
    return text, spans or [(0, len(text))]


def _of_tokens(tokens: list[str], language: str) -> Iterator[tuple[int, int, list[str]]]:
    """No token is cut or left out."""
    offsets = [*accumulate((len(token) + 1 for token in tokens), initial=0)]
    firsts = {
        bisect_left(offsets, start) for start, _ in clause_spans(" ".join(tokens), language)[1:]
    }
    for first, last in pairwise([0, *sorted(firsts - {len(tokens)}), len(tokens)]):
        yield offsets[first], max(offsets[last] - 1, 0), tokens[first:last]


def _can_be_cut_as_it_is(pipeline: TextPipeline, text: str, spans: list[Span]) -> bool:
    """Blanking is slow, and a long text needs none if its paragraphs ignore what it does."""
    pieces = [" ".join(text[start:end].split()) for start, end in spans]
    n_tokens = pipeline.count([text, *pieces]).n_tokens
    return bool(abs(2 * n_tokens[0] - n_tokens.sum()) <= _FEW_TOKENS * n_tokens[0])


def _blanked(pipeline: TextPipeline, text: str) -> str:
    """Of the same length, with white space for markup, quoted mail and boilerplate.

    A passage could not tell by itself that it was a signature, or part of a quotation.
    """
    kept: list[str] = []
    position = 0
    for is_ignored, run in groupby(pipeline.iter_tokens(text), lambda t: t.kind == "ignored"):
        spans = [t for t in run if not t.text[:1].isdigit()] if is_ignored else []  # numbers stay
        if spans:
            start, end = max(spans[0].start, position), max(token.end for token in spans)
            ends_clause = len(spans) > _INLINE_TOKENS or _BLOCK.search(text, start, end)
            kept += text[position:start], ("\f" if ends_clause else " ") * (end - start)
            position = max(end, position)
    return "".join(kept) + text[position:]
