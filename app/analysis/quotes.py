"""A few documents of each topic, and the quotes among them: short, typical, and varied.

Only a sample is read, so describing a topic costs the same in a corpus of any size.
"""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.analysis.texts import Place, as_text, first_places, read_passages
from app.codebook.naming.names import OPENING_CHARS, documents_per_topic
from app.core.documents import Content
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.trained import Trained
from app.tagging.assignments import Assignments
from app.tagging.tagging import Tagging
from app.text.contacts import COVERED, labelled
from app.text.pipeline import TextPipeline

READ_CHARS = 1_000  # of each span
_MAX_CHARS = 200
_MIN_CHARS = 30  # a shorter sentence is joined to the next, as is "Dr."
_LONGEST_WORD = 30
# A headline or a greeting ends with its line.
_SENTENCE_END = re.compile(
    r"""[.!?]["'”’»)]*(?=\s)|[。！？।]["”」』]*|(?P<line>(?=\n[^\S\n]*[\nA-ZÀ-ÞА-Я]))|\Z"""
)

Span = tuple[int, int]

_N_QUOTES = 3
_DOCUMENTS_READ = 3_000
_MIN_PER_TOPIC, _MAX_PER_TOPIC = 6, 40
_SAMPLED_PER_READ = 2  # the surer half of a sample is read
_EXTRA_WORDS = 3  # added to a passage's length, so that a bare "refund" does not win
_LATER_SENTENCE = 0.7  # it may lean on what came before
_HALVING_CHARS = 200
_WITH_THE_NAME = 1.6  # for one that has all the words of the topic's name
_CLUTTER = re.compile(rf"[@<>|/\\_=*]|\d{{5}}|{COVERED.pattern}")  # of quoted mail and references
_PER_CLUTTER = 0.7
_OVERLAP_COST = 0.7


def sample_tags(
    table: Assignments, n_topics: int, size: int, rows: NDArray[np.bool_] | None = None
) -> list[NDArray[np.intp]]:
    """For each topic, its tags on up to `size` distinct texts: those of the lowest digests."""
    tags = table.tags
    tagged = tags.rows if rows is None else tags.rows[rows[tags.rows]]
    first_rows = tagged[np.unique(table.digests[tagged], return_index=True)[1]]
    kept = np.flatnonzero(np.isin(tags.rows, first_rows))
    kept = kept[np.lexsort((table.digests[tags.rows[kept]], tags.topics[kept]))]
    starts = np.searchsorted(tags.topics[kept], np.arange(1, n_topics))
    return [own[:size] for own in np.split(kept, starts)]


def sample_rows(table: Assignments, n_topics: int, size: int) -> list[NDArray[np.intp]]:
    return [table.tags.rows[own] for own in sample_tags(table, n_topics, size)]


def read_samples(
    db: Database, corpus_id: str, table: Assignments, n_topics: int
) -> list[list[Content]]:
    """For each topic, some passages that earned its tag."""
    chosen = sample_tags(table, n_topics, documents_per_topic(n_topics))
    places = [first_places(table, own) for own in chosen]
    contents = read_passages(db, corpus_id, chain(*places), OPENING_CHARS)
    return [[contents[place] for place in some] for some in places]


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
    """On one line, and marked if it stops inside a sentence. `text` was read `to_quote`."""
    start, end = span
    is_whole = end in (match.end() for match in _SENTENCE_END.finditer(text, start))
    return " ".join(labelled(text[start:end]).split()) + ("" if is_whole else "…")


class _Passage(NamedTuple):
    serial: int
    span: Span
    letters: str
    words: frozenset[int]
    score: float


def topic_quotes(tagging: Tagging, topics: Iterable[int]) -> dict[int, list[str]]:
    """Only the quotes' places are cached, so a quote goes when its row is replaced or erased."""
    db, corpus = tagging.context.db, tagging.corpus
    key = ("quotes", tagging.tagging_id, corpus.n_erased, tagging.model.file_revision)
    places = tagging.context.cache.get(key, lambda: _choose_quotes(tagging))
    quotes = {topic: list[str]() for topic in topics}
    places = places[np.isin(places[:, 0], list(quotes))]
    with db.read() as session:
        version = session.scalar(select(Corpus.version).filter_by(id=corpus.id)) or 0
    spans = list(map(Place._make, places[:, 1:4].tolist()))
    contents = read_passages(db, corpus.id, spans, READ_CHARS, as_of=version, to_quote=True)
    for span, (topic, *_, start, end) in zip(spans, places.tolist(), strict=True):
        if span in contents:
            quotes[topic].append(quote(as_text(contents[span]), (start, end)))
    return quotes


def _choose_quotes(tagging: Tagging) -> NDArray[np.int64]:
    """A row for each quote, best first: its topic, its span's `Place`, and its ends in the span."""
    table, trained = tagging.assignments, tagging.model.trained
    n_topics = len(tagging.model.codebook)
    size = min(max(_DOCUMENTS_READ // n_topics, _MIN_PER_TOPIC), _MAX_PER_TOPIC)
    surest: list[dict[Place, float]] = []
    for own in sample_tags(table, n_topics, _SAMPLED_PER_READ * size, tagging.current):
        best = own[np.argsort(-table.tags.probabilities[own], kind="stable")[:size]]
        probabilities = table.tags.probabilities[best].tolist()
        surest.append(dict(zip(first_places(table, best), probabilities, strict=True)))
    db, corpus_id = tagging.context.db, tagging.corpus.id
    contents = read_passages(db, corpus_id, chain(*surest), READ_CHARS, to_quote=True)
    chosen = []
    for topic, (found, facts) in enumerate(zip(surest, trained.facts.topics, strict=True)):
        places = {place.serial: place for place in found if place in contents}
        for serial, span in best_passages(
            trained.pipeline,
            _word_weights(trained, topic),
            facts.default_name,
            {serial: found[place] for serial, place in places.items()},
            {serial: contents[place] for serial, place in places.items()},
        ):
            chosen.append((topic, *places[serial], *span))
    return np.array(chosen, np.int64).reshape(-1, 6)


def best_passages(
    pipeline: TextPipeline,
    weights: dict[int, float],
    name: str,
    probabilities: dict[int, float],
    contents: dict[int, Content],
    overlap_cost: float = _OVERLAP_COST,
) -> list[tuple[int, Span]]:
    """Serials and places. `weights` are by word, and `probabilities` and `contents` by serial."""
    scored = _scored(pipeline, weights, name, probabilities, contents)
    return [(passage.serial, passage.span) for passage in _varied(list(scored), overlap_cost)]


def _word_weights(trained: Trained, topic: int) -> dict[int, float]:
    beta = trained.parameters.beta
    own = slice(beta.indptr[topic], beta.indptr[topic + 1])
    return dict(zip(beta.indices[own].tolist(), np.sqrt(beta.data[own]).tolist(), strict=True))


def _scored(
    pipeline: TextPipeline,
    weights: dict[int, float],
    name: str,
    probabilities: dict[int, float],
    contents: dict[int, Content],
) -> Iterator[_Passage]:
    places: list[tuple[int, Span]] = []
    parts: list[Content] = []
    for serial in sorted(probabilities.keys() & contents.keys()):
        content = contents[serial]
        spans = passages(as_text(content))
        for start, end in spans if isinstance(content, str) else spans[:1]:
            places.append((serial, (start, end)))
            parts.append(content[start:end] if isinstance(content, str) else content)
    counted = pipeline.count([*parts, name])
    *bags, named = (
        frozenset(words.tolist())
        for words in np.split(counted.bags.words, counted.bags.indptr[1:-1])
    )
    for n, ((serial, span), words) in enumerate(zip(places, bags, strict=True)):
        text, length = as_text(parts[n]), max(len(words), counted.n_tokens[n]) + _EXTRA_WORDS
        score = (
            probabilities[serial]
            * sum(weights.get(word, 0) for word in words)
            / math.sqrt(length)
            / (1 + len(text) / _HALVING_CHARS)
            * _WITH_THE_NAME ** (len(words & named) / max(len(named), 1))
            * _PER_CLUTTER ** len(_CLUTTER.findall(text))
            * (_LATER_SENTENCE if span[0] else 1)
        )
        if words:
            yield _Passage(
                serial, span, "".join(filter(str.isalpha, text.casefold())), words, score
            )


def _varied(left: list[_Passage], overlap_cost: float) -> list[_Passage]:
    chosen: list[_Passage] = []

    def worth(passage: _Passage) -> float:
        overlaps = (len(passage.words & c.words) / len(passage.words | c.words) for c in chosen)
        return passage.score * (1 - overlap_cost * max(overlaps, default=0))

    while left and len(chosen) < _N_QUOTES:
        chosen.append(best := max(left, key=worth))
        left = [p for p in left if p.serial != best.serial and p.letters != best.letters]
    return chosen
