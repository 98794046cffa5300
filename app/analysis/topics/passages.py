"""The parts of a document that are short enough to quote."""

import re

from app.core.documents import Content

READ_CHARS = 1_000  # of each document
_MAX_CHARS = 200
_MIN_CHARS = 30  # a shorter sentence is joined to the next, as is "Dr."
_LONGEST_WORD = 30
# A headline or a greeting ends with its line.
_SENTENCE_END = re.compile(
    r"""[.!?]["'”’»)]*(?=\s)|[。！？।]["”」』]*|(?P<line>(?=\n[^\S\n]*[\nA-ZÀ-ÞА-Я]))|\Z"""
)

Span = tuple[int, int]


def as_text(content: Content) -> str:
    return content if isinstance(content, str) else " ".join(content)


def passages(text: str) -> list[Span]:
    """A short text whole, and otherwise its sentences, each cut between words if it is long."""
    if len(text) <= _MAX_CHARS:
        return [(0, len(text))]
    spans, start = [], 0
    for match in _SENTENCE_END.finditer(text):
        end = match.end()
        if len(text[start:end].strip()) < _MIN_CHARS:
            start = end if match.lastgroup else start
            continue
        if end - start > _MAX_CHARS:
            limit = start + _MAX_CHARS
            space = text.rfind(" ", limit - _LONGEST_WORD, limit + 1)
            spans.append((start, space if space > 0 else limit))
        elif end < READ_CHARS:  # or else the reading stopped inside it
            spans.append((start, end))
        start = end
    return spans or [(0, _MAX_CHARS)]


def quote(text: str, span: Span) -> str:
    """On one line, and marked if it stops inside a sentence."""
    start, end = span
    is_whole = end in (match.end() for match in _SENTENCE_END.finditer(text, start))
    return " ".join(text[start:end].split()) + ("" if is_whole else "…")
