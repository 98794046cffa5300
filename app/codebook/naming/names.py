"""One name for each topic, and no two alike."""

from collections.abc import Sequence
from itertools import chain, groupby

from scipy.sparse import csr_array

from app.codebook.naming.budget import within_budget
from app.codebook.naming.clauses import ClauseReader
from app.codebook.naming.ranking import Ranked, rank_phrases
from app.codebook.naming.word_lists import WordLists
from app.core.documents import Content
from app.text.pipeline import TextPipeline


def name_topics(
    pipeline: TextPipeline,
    beta: csr_array,
    counts: csr_array,
    samples: list[list[Content]],
    given: Sequence[str | None] = (),
    inherited: Sequence[str] = (),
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

    meanings: set[frozenset[int]] = set()
    lists = WordLists(pipeline, beta, counts)
    samples = [within_budget(sample, len(samples)) for sample in samples]
    for topic, phrase in _best_first(pipeline, samples):
        is_open = topic not in names and phrase.senses not in meanings
        if is_open and lists.is_led_by(topic, phrase.senses) and claim(topic, phrase.text):
            meanings.add(phrase.senses)
    for topic in range(len(samples)):
        for name in () if topic in names else lists.names(topic):
            if claim(topic, name):
                break
    return [names[topic] for topic in range(len(samples))]


def _letters(name: str) -> str:
    """To a reader, "Top-up" and "top up" are one name."""
    return "".join(c for c in name.casefold() if c not in " -,")


def _best_first(pipeline: TextPipeline, samples: list[list[Content]]) -> list[tuple[int, Ranked]]:
    """So that a phrase goes to the topic that it suits best."""
    if not any(map(_has_word_order, chain.from_iterable(samples))):
        return []
    reader, stored = ClauseReader(pipeline), pipeline.stored
    topics = [[reader.read(content) for content in sample] for sample in samples]
    ranked = rank_phrases(topics, are_articles=not (stored.short_texts or stored.verbatim))
    pairs = [(topic, phrase) for topic, phrases in enumerate(ranked) for phrase in phrases]
    return sorted(pairs, key=lambda pair: -pair[1].score)


def _has_word_order(content: Content) -> bool:
    """In a file of counts, a word never comes back after another, and neighbours mean nothing."""
    return isinstance(content, str) or len(list(groupby(content))) > len(set(content))
