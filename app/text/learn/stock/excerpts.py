"""Boilerplate as people wrote it, looked up in a few of its documents."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby, islice
from typing import NamedTuple

from app.core.documents import Content
from app.text.learn.terms import Terms
from app.text.split.forms import storable
from app.text.split.joining import LINE_HYPHEN
from app.text.split.splitting import Kind
from app.text.versions import Splitter

_DOCUMENTS_PER_TICK = 5_000


class Example(NamedTuple):
    forms: tuple[str, ...]
    documents: list[int]


def readable_texts(
    examples: list[Example],
    read: Callable[[], Iterable[Content]],
    terms: Terms,
) -> list[str]:
    """What varies between a passage's documents, such as a case number, is shown as "…"."""
    wanted = defaultdict(list)
    for n, example in enumerate(examples):
        for document in example.documents:
            wanted[document].append(n)
    versions: list[list[list[str]]] = [[] for _ in examples]
    for document, content in enumerate(islice(read(), max(wanted) + 1) if wanted else ()):
        if document in wanted and isinstance(content, str):
            text = _Text(content, terms)
            for n in wanted[document]:
                versions[n] += text.excerpts(examples[n].forms)
        if document in wanted or document % _DOCUMENTS_PER_TICK == 0:
            terms.tick()
    return [
        _shared(found, terms.corpus.splitter) if found else " ".join(example.forms)
        for example, found in zip(examples, versions, strict=True)
    ]


class _Text:
    def __init__(self, content: str, terms: Terms) -> None:
        splitter, speller = terms.corpus.splitter, terms.speller
        self._chunks = splitter.prose(content).split()
        self._words = [
            (n, start, end)
            for n, chunk in enumerate(self._chunks)
            for start, end, kind in splitter.split(chunk)
            if kind is Kind.WORD
        ]
        forms = (speller.form(self._chunks[n][start:end]) for n, start, end in self._words)
        self._forms = "\0" + "\0".join(forms) + "\0"

    def excerpts(self, forms: tuple[str, ...]) -> list[list[str]]:
        """The chunks of the first occurrence, if there is one."""
        place = self._forms.find("\0" + "\0".join(forms) + "\0")
        if place < 0:
            return []
        first = self._forms.count("\0", 0, place)
        first_chunk, start, _ = self._words[first]
        last_chunk, _, end = self._words[first + len(forms) - 1]
        chunks = self._chunks[first_chunk : last_chunk + 1]
        if any(map(str.isalnum, chunks[-1][end:])):
            chunks[-1] = chunks[-1][:end]
        if any(map(str.isalnum, chunks[0][:start])):
            chunks[0] = chunks[0][start:]
        return [[chunk for chunk in chunks if chunk != "<>" and chunk.strip(">")]]


def _shared(versions: list[list[str]], splitter: Splitter) -> str:
    common = set.intersection(*map(set, versions))
    shown = [
        chunk if chunk in common or _is_prose(chunk, splitter) else "…" for chunk in versions[0]
    ]
    runs = (["…"] if chunk == "…" else run for chunk, run in groupby(shown))
    return storable(" ".join(chunk for run in runs for chunk in run)).replace(LINE_HYPHEN, "")


def _is_prose(chunk: str, splitter: Splitter) -> bool:
    kinds = {kind for _, _, kind in splitter.split(chunk)}
    return Kind.WORD in kinds or Kind.IGNORED not in kinds
