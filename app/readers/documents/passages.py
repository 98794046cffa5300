"""Cutting long documents into passages that know where they came from."""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise

from app.core.documents import MAX_ID_CHARS, Document
from app.core.errors import Problem, quoted
from app.readers.context import unused_name

# Scripts without spaces: Thai, Lao, kana and Han. A couple of their characters make a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"[\u0e00-\u0eff]{{1,5}}|[{_UNSPACED}]{{1,2}}[。！？，、]*|[^\s{_UNSPACED}]+",
)
_SENTENCE_END = re.compile(r"[.!?。！？।؟][\"'’”»)\]]*\s*$")
_SLACK = 0.25  # how far from the even cut to look for the end of a paragraph or sentence
_MAX_SUFFIX_CHARS = 10


def split(document: Document, n_words: int, text_columns: list[str]) -> Iterator[Document]:
    """Cut a document, which must have an id, into passages. A short one keeps its id."""
    content = document.content
    if isinstance(content, str):
        cuts = _text_cuts(content, n_words)
    else:
        cuts = _even_cuts(len(content), n_words)
    if len(cuts) > 2 and len(document.id or "") > MAX_ID_CHARS - _MAX_SUFFIX_CHARS:
        detail = f"The id {quoted(document.id)} is too long to number its passages."
        raise Problem("invalid_request", detail, field="split_words")
    for number, (start, end) in enumerate(pairwise(cuts), 1):
        passage = Document(document.id, date=document.date, cells=dict(document.cells))
        if len(cuts) == 2:
            passage.text, passage.tokens = document.text, document.tokens
        else:
            passage.id = f"{document.id}#{number}"
            end = _cut_out(passage, document, start, end, text_columns)
        origin = {"source_id": document.id, "source_start": start, "source_end": end}
        origin = {unused_name(name, document.cells): value for name, value in origin.items()}
        passage.metadata = document.metadata | origin
        passage.cells |= origin
        yield passage


def _cut_out(passage: Document, whole: Document, start: int, end: int, columns: list[str]) -> int:
    if whole.tokens is None:
        passage.text = whole.text[start:end].rstrip()
        end = start + len(passage.text)
    else:
        passage.tokens = whole.tokens[start:end]
    # The whole text in each passage's row would grow with the square of its length.
    held = [name for name in [*columns, "text", "tokens"] if name in whole.cells]
    held = [name for name in dict.fromkeys(held) if name not in whole.metadata]
    passage.cells |= dict.fromkeys(held[1:], "") | dict.fromkeys(held[:1], passage.content)
    return end


def _even_cuts(length: int, size: int) -> list[int]:
    n_passages = max(round(length / size), 1)
    return [length * index // n_passages for index in range(n_passages + 1)]


def _text_cuts(text: str, n_words: int) -> list[int]:
    starts = array("q", (word.start() for word in _WORD.finditer(text)))
    reach = int(n_words * _SLACK)

    def strength(word: int) -> int:
        before = text[max(starts[word - 1], starts[word] - 40) : starts[word]]
        return 2 * bool(_SENTENCE_END.search(before)) + min(before.count("\n"), 2)

    cuts = [0]
    for even in _even_cuts(len(starts), n_words)[1:-1]:
        near = range(max(even - reach, 1), min(even + reach + 1, len(starts)))
        best = -max((strength(word), -abs(word - even), -word) for word in near)[2]
        if starts[best] > cuts[-1]:
            cuts.append(starts[best])
    return [*cuts, len(text)]
