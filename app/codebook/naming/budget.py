"""How much of each topic's text is read to name it."""

from collections.abc import Iterable

from app.core.documents import Content, n_chars

OPENING_CHARS = 300  # a headline and its lead, or the point of a ticket
_DOCUMENTS, _MIN_PER_TOPIC, _MAX_PER_TOPIC = 12_000, 20, 200
_CHARS = 240_000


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
