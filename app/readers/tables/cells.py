"""A sample of a grid's cells, and what they say about a column: values, choices or prose."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

# A row's number in the file, from 1, and its cells. A blank line has none.
GridRow = tuple[int, list[str]]

SAMPLE_ROWS = 200
SAMPLE_CHARS = 2**22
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


def sample_of(rows: Iterable[GridRow]) -> list[GridRow]:
    sample, n_chars = [], 0
    for row in islice((row for row in rows if n_filled(row[1])), SAMPLE_ROWS):
        sample.append(row)
        n_chars += sum(map(len, row[1])) + len(row[1])
        if n_chars > SAMPLE_CHARS and len(sample) > 1:
            break
    return sample


def n_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def is_value(cell: str) -> bool:
    """Whether it is a number, a date, a ticket's id or the like."""
    is_short = len(cell) <= _MAX_VALUE_CHARS and len(cell.split()) <= _MAX_VALUE_WORDS
    return is_short and bool(re.search(r"\d", cell)) and not cell.endswith("?")


def is_placeholder(cell: str) -> bool:
    return len(cell) < 12 and bool(_PLACEHOLDER.fullmatch(cell))


def value_columns(rows: Sequence[list[str]]) -> list[int]:
    """Return the columns that hold values from their first filled cell on."""

    def holds_values(index: int) -> bool:
        column = [row[index].strip() for row in rows[:20] if index < len(row)]
        are_values = [is_value(cell) for cell in column if not is_placeholder(cell)]
        return any(are_values[:1]) and sum(are_values) >= 0.8 * len(are_values)

    return list(filter(holds_values, range(max(map(len, rows[:2]), default=0))))


def is_prose(cells: list[str]) -> bool:
    """Whether cells have several words, and not mostly references, addresses or other codes."""
    cells = _judged(cells)
    words = [word for cell in cells for word in _WORD.findall(cell)]
    n_codes = sum(bool(_CODE.search(word)) for word in words)
    return bool(cells) and len(words) >= _PROSE_WORDS * len(cells) and 4 * n_codes <= len(words)


def n_words(cells: list[str]) -> float:
    """Return the mean number of words in the cells that say anything."""
    said = _judged(cells)
    return sum(len(_WORD.findall(cell)) for cell in said) / max(len(said), 1)


def is_phrases(cells: list[str]) -> bool:
    """Whether many cells have several words, and are not names, whose words are all capitalised."""
    said = _judged(cells)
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


def _judged(cells: list[str]) -> list[str]:
    return [cell[:_CHARS_JUDGED] for cell in cells[:_CELLS_JUDGED] if not is_placeholder(cell)]
