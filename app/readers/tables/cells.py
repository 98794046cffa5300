"""What a column's cells say about it: that it holds values, labels or prose."""

import re
from collections.abc import Sequence

# Chinese, Japanese and Thai have no spaces to count words by. A few letters make a word.
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u0eff]{1,5}|[^\s\u3040-\u30ff\u3400-\u9fff]+"
)
_CODE = re.compile(r"[\d@_=]|://")
_PLACEHOLDER = re.compile(r"\W*(?:n/?a|nan|null|none|tbd|unknown)?\W*", re.IGNORECASE)
_CELLS_JUDGED = 200
_CHARS_JUDGED = 400
_PROSE_WORDS = 3
_MAX_VALUE_CHARS = 40
_MAX_VALUE_WORDS = 5


def is_value(cell: str) -> bool:
    """Such as a number, a date or a ticket's id."""
    is_short = len(cell) <= _MAX_VALUE_CHARS and len(cell.split()) <= _MAX_VALUE_WORDS
    return is_short and bool(re.search(r"\d", cell)) and not cell.endswith("?")


def is_placeholder(cell: str) -> bool:
    return len(cell) < 12 and bool(_PLACEHOLDER.fullmatch(cell))


def value_columns(rows: Sequence[list[str]]) -> list[int]:
    """Those that hold values from their first filled cell on. A header has words above them."""

    def holds_values(index: int) -> bool:
        column = [row[index].strip() for row in rows[:20] if index < len(row)]
        are_values = [is_value(cell) for cell in column if not is_placeholder(cell)]
        return any(are_values[:1]) and sum(are_values) >= 0.8 * len(are_values)

    return list(filter(holds_values, range(max(map(len, rows[:2]), default=0))))


def is_prose(cells: list[str]) -> bool:
    """Several words a cell, and not mostly references, addresses or other codes."""
    cells = [cell for cell in cells[:_CELLS_JUDGED] if not is_placeholder(cell)]
    words = [word for cell in cells for word in _WORD.findall(cell[:_CHARS_JUDGED])]
    n_codes = sum(bool(_CODE.search(word)) for word in words)
    return bool(cells) and len(words) >= _PROSE_WORDS * len(cells) and 4 * n_codes <= len(words)


def n_words(cells: list[str]) -> float:
    """In the average cell that says anything."""
    said = [cell[:_CHARS_JUDGED] for cell in cells[:_CELLS_JUDGED] if not is_placeholder(cell)]
    return sum(len(_WORD.findall(cell)) for cell in said) / max(len(said), 1)


def is_phrases(cells: list[str]) -> bool:
    """Whether many cells have several words, and are not names, whose words are all capitalised."""
    said = [cell[:_CHARS_JUDGED] for cell in cells[:_CELLS_JUDGED] if not is_placeholder(cell)]
    later_words = (_WORD.findall(cell)[1:] for cell in said if not is_value(cell))
    n_phrases = sum(
        any(word[0].isalpha() and not word[0].isupper() for word in words) for words in later_words
    )
    return 4 * n_phrases >= len(said) > 0


def is_choice(cells: list[str]) -> bool:
    """Whether the cells were picked from a list, one or several at a time."""
    picks = [
        pick.strip()
        for cell in cells[:_CELLS_JUDGED]
        for pick in re.split("[;,]", cell[:_CHARS_JUDGED])
        if not is_placeholder(pick)
    ]
    are_sentences = 2 * sum(pick.endswith((".", "!", "?", "。")) for pick in picks) > len(cells)
    return 2 * len(set(picks)) <= len(picks) and not are_sentences
