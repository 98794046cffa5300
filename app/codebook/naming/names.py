"""One name for each topic, and no two alike: its subject, or else its top words."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, count, groupby

import numpy as np
from scipy.sparse import csr_array

from app.codebook.naming.clauses import ClauseReader
from app.codebook.naming.ranking import MIN_DOCUMENTS, rank_phrases
from app.codebook.naming.subjects import Meanings, Name, Subjects
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.documents import Content, n_chars
from app.text.contacts import masked
from app.text.language.stop_words import stop_list
from app.text.pipeline import TextPipeline

OPENING_CHARS = 300  # a headline and its lead, or the point of a ticket
_DOCUMENTS, _MIN_PER_TOPIC, _MAX_PER_TOPIC = 12_000, 20, 200
_CHARS = 240_000
_NO_WORDS = "(no words)"
_LISTED_WORDS = 3
_LEADING_WORDS = 4
_WORDS_CONSIDERED = 30
_SHARED_LETTERS = 4
_MAX_CHARS = 190  # with a number after it, within the 200 of any name


def documents_per_topic(n_topics: int) -> int:
    return min(max(_DOCUMENTS // n_topics, _MIN_PER_TOPIC), _MAX_PER_TOPIC)


def within_budget(contents: Iterable[Content], n_topics: int) -> list[Content]:
    """Keep one topic's share of the text. Texts that differ only in case or digits count once."""
    kept: dict[str, Content] = {}
    room = _CHARS // n_topics
    for content in contents:
        if len(kept) >= (_MAX_PER_TOPIC if room > 0 else _MIN_PER_TOPIC):
            break
        letters = "".join(filter(str.isalpha, "".join(content).casefold()))
        if letters not in kept:
            kept[letters] = content
            room -= n_chars(content)
    return list(kept.values())


def name_topics(
    pipeline: TextPipeline,
    beta: csr_array,
    counts: csr_array,
    samples: list[list[Content]],
    given: Sequence[str | None] = (),
    inherited: Sequence[str] = (),
    meanings: Meanings | None = None,
) -> list[str]:
    """`samples` has distinct texts of each topic, and `counts` the training documents' words.

    The first topics take any `given` names. An `inherited` one is for its own topic alone.
    """
    names = {topic: name for topic, name in enumerate(given) if name}
    owners = {_letters(name): topic for topic, name in (*enumerate(inherited), *names.items())}

    def claim(topic: int, name: str) -> bool:
        if owners.setdefault(_letters(name), topic) == topic:
            names[topic] = name
        return topic in names

    taken: set[frozenset[int]] = set()
    top_words = _TopWords(pipeline, beta, counts)
    samples = [within_budget(sample, len(samples)) for sample in samples]
    unnamed = [topic for topic in range(len(samples)) if topic not in names]
    for topic, name in _best_first(pipeline, beta, samples, meanings, unnamed, top_words):
        is_open = topic not in names and taken.isdisjoint(name.subjects)
        if is_open and masked(name.text) == name.text and claim(topic, capitalised(name.text)):
            taken.update(name.subjects)
    for topic in range(len(samples)):
        for words in () if topic in names else top_words.names(topic):
            if claim(topic, capitalised(words)):
                break
    return [names[topic] for topic in range(len(samples))]


def capitalised(name: str) -> str:
    """A word with capitals of its own keeps them, as "iPhone" does."""
    first = re.split(r"\W", name, maxsplit=1)[0]
    return name[0].title() + name[1:] if first.islower() else name


def _letters(name: str) -> str:
    """Return a key under which "Top-up" and "top up" are one name, as they are to a reader."""
    return "".join(c for c in name.casefold() if c not in " -,")


def _best_first(
    pipeline: TextPipeline,
    beta: csr_array,
    samples: list[list[Content]],
    meanings: Meanings | None,
    topics: list[int],
    top_words: "_TopWords",
) -> list[tuple[int, Name]]:
    """Rank all topics' names together, so that each goes to the topic that it suits best."""
    if not topics or not any(map(_has_word_order, chain.from_iterable(samples))):
        return []
    reader, stored = ClauseReader(pipeline), pipeline.stored
    clauses = [[reader.read(content) for content in sample] for sample in samples]
    ranked = rank_phrases(clauses, are_articles=not (stored.short_texts or stored.verbatim))
    subjects, found = Subjects(pipeline, beta, clauses, meanings), []
    for topic in topics:
        phrases = [phrase for phrase in ranked[topic] if top_words.is_led_by(topic, phrase.senses)]
        names = subjects.names(topic, samples[topic], phrases)
        found += [(topic, name) for name in names]
    return sorted(found, key=lambda pair: -pair[1].score)


def _has_word_order(content: Content) -> bool:
    """Whether it is running text. In a file of counts, a word never returns after another."""
    return isinstance(content, str) or len(list(groupby(content))) > len(set(content))


class _TopWords:
    """Names a topic that no phrase sums up by its most distinctive words."""

    def __init__(self, pipeline: TextPipeline, beta: csr_array, counts: csr_array) -> None:
        self._pipeline = pipeline
        self._ranker = WordRanker(beta, np.asarray(counts.sum(axis=0, dtype=np.float64)))
        self._n_documents = counts.count_nonzero(axis=0)
        self._stop_words = stop_list(pipeline.settings.language or "")
        self._comma = "、" if pipeline.settings.language in ("zh", "ja") else ", "

    def names(self, topic: int) -> Iterator[str]:
        """Yield longer and longer lists of words, and then numbered names without end."""
        words = self._words(topic)
        sizes = range(_LISTED_WORDS, _LISTED_WORDS + 3)
        names = [self._comma.join(words[:size])[:_MAX_CHARS] or _NO_WORDS for size in sizes]
        return chain(names, (f"{names[0]} ({number})" for number in count(topic)))

    def is_led_by(self, topic: int, words: Set[int]) -> bool:
        """Whether one of these words leads the whole topic, as phrases come only from openings."""
        leading = self._ranker.rank(topic, _LEADING_WORDS, RELEVANCE_WEIGHT).ids.tolist()
        return any(not words.isdisjoint((word, *self._parts(word))) for word in leading)

    def _words(self, topic: int) -> list[str]:
        words = self._pipeline.words
        ranked = self._ranker.rank(topic, _WORDS_CONSIDERED, RELEVANCE_WEIGHT)
        pairs = zip(ranked.ids.tolist(), ranked.probabilities.tolist(), strict=True)
        probabilities = {word: p for word, p in pairs if masked(words[word]) == words[word]}
        # A handful of documents may have only rare words, which the topic lists in any case.
        telling = {
            word: probability
            for word, probability in probabilities.items()
            if self._n_documents[word] >= MIN_DOCUMENTS
            and words[word].casefold() not in self._stop_words
        }
        if len(telling) < 2:
            telling = probabilities
        chosen: list[int] = []
        for word in (self._in_full(word, telling) for word in telling):
            if not any(self._repeats(word, other) for other in chosen):
                chosen.append(word)
        return [words[word] for word in chosen]

    def _repeats(self, word: int, other: int) -> bool:
        """Whether one repeats the other, as "credit card" does "card", or "Iraqi" does "Iraq"."""
        short, long = sorted((self._pipeline.words[w].casefold() for w in (word, other)), key=len)
        if len(short) >= _SHARED_LETTERS and long.startswith(short) and long.isalpha():
            return True
        return not {word, *self._parts(word)}.isdisjoint((other, *self._parts(other)))

    def _in_full(self, word: int, probabilities: dict[int, float]) -> int:
        """Prefer a phrase or negation that has half of the word's uses, such as "Red Sox"."""
        wholes = (
            whole
            for whole, probability in probabilities.items()
            if word in self._parts(whole) and 2 * probability >= probabilities[word]
        )
        return next(wholes, word)

    def _parts(self, word: int) -> tuple[int, ...]:
        compound = self._pipeline.compounds.get(word)
        return compound.parts if compound else ()
