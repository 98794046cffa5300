"""Word counts from other tools: LDA-C, UCI bag of words and Matrix Market."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby, islice, pairwise
from operator import itemgetter

from app.core.errors import Problem, quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.decoding import Text
from app.readers.tables.records import storable

Bag = list[tuple[int, int]]  # a word, from 0, and its count
Entry = tuple[int, int, int]  # a document and a word, both from 0, and the count

MATRIX_MARKET_BANNER = "%%matrixmarket"
_LDAC_LINE = re.compile(r"\d+(?:\s+\d+:[\d.]+)*+")
_MAX_WORD_CHARS = 1000


def is_ldac(lines: list[str]) -> bool:
    return all(_LDAC_LINE.fullmatch(line.strip()) for line in lines) and ":" in "".join(lines)


def is_uci(lines: list[str]) -> bool:
    shapes = [re.sub(r"[\d.]+", "9", " ".join(line[:100].split())) for line in lines[:10]]
    return shapes[:3] == ["9"] * 3 and set(shapes[3:]) == {"9 9 9"}


def read_vocabulary(text: Text, context: ReadContext) -> list[str]:
    """Read one word a line. Words are numbered by position, so no blank line may intervene."""
    words: list[str] = []
    first_blank = None
    for number, line in enumerate(text.lines(), 1):
        if not (word := line.strip()):
            first_blank = first_blank or (number if words else None)
            continue
        if first_blank or len(word) > _MAX_WORD_CHARS:
            place = text.place(first_blank or number)
            raise unreadable(f"{place} is not a word. Give one a line.", field="vocabulary")
        if len(words) == context.limits.max_vocabulary:
            raise context.limits.exceeded("max_vocabulary", text.source.label, field="vocabulary")
        words.append(storable(word, text.place(number), context.notes))
    if len(set(words)) < len(words):
        context.notes.count(
            "repeated_words",
            "Words that the vocabulary lists twice were counted as one",
            text.source.label,
        )
    return words


def read_ldac(text: Text, words: list[str], context: ReadContext) -> Table:
    def bags() -> Iterator[tuple[str, Bag]]:
        for number, line in text.filled_lines():
            place = text.place(number)
            stated, *pairs = line.split()
            if not _LDAC_LINE.fullmatch(line) or _whole(stated, place) != len(pairs):
                raise unreadable(f"{place} is not LDA-C: a number N, then N pairs `word:count`.")
            numbers = [_whole(digits, place) for pair in pairs for digits in pair.split(":")]
            yield place, list(zip(numbers[::2], numbers[1::2], strict=True))

    return _table("ldac", text, bags, words, context)


def read_uci(text: Text, words: list[str], context: ReadContext) -> Table:
    head = list(islice(text.filled_lines(), 3))
    if len(head) < 3:
        raise unreadable(f"{text.source.label} lacks the three lines that start a UCI file.")
    shape = [_whole(line, text.place(number)) for number, line in head]
    return _matrix_table("uci", text, head[-1][0], shape, words, context)


def read_matrix_market(text: Text, words: list[str], context: ReadContext) -> Table:
    banner = " ".join(text.head(200).lstrip().partition("\n")[0].lower().split())
    if not re.match(
        rf"{MATRIX_MARKET_BANNER} matrix coordinate (real|(unsigned-)?integer|pattern) gen", banner
    ):
        raise unreadable(
            f"{text.source.label} must start with "
            "`%%MatrixMarket matrix coordinate integer general`, or `real` or `pattern`."
        )
    number, line = next((each for each in text.filled_lines() if each[1][0] != "%"), (1, ""))
    shape = [_whole(digits, text.place(number)) for digits in line.split(None, 3)]
    if len(shape) != 3:
        raise unreadable(f"{text.place(number)} must give the rows, columns and entries.")
    return _matrix_table("matrix_market", text, number, shape, words, context)


def _matrix_table(
    name: str, text: Text, header_end: int, shape: list[int], words: list[str], context: ReadContext
) -> Table:
    label = text.source.label
    is_transposed = shape[0] == len(words) != shape[1] and name == "matrix_market"
    n_documents, n_words = shape[1::-1] if is_transposed else shape[:2]
    if is_transposed:
        context.notes.count(
            "transposed", "Rows were read as words, since they match the vocabulary", label
        )
    if n_words > len(words):
        raise _too_few_words(label, n_words, words)
    if n_words < len(words):
        context.notes.say(
            "unused_words",
            "{file} uses {n_used:,} of the vocabulary's {n_words:,} words.",
            file=label,
            n_used=n_words,
            n_words=len(words),
        )
    context.limits.check("max_upload_documents", n_documents, f"The number of rows in {label}")

    def entries() -> Iterator[Entry]:
        for row, column, count in _entries(text, header_end, shape):
            yield (column, row, count) if is_transposed else (row, column, count)

    def bags() -> Iterator[tuple[str, Bag]]:
        is_sorted = not is_transposed and _rows_ascend(text, header_end)
        groups = groupby(entries() if is_sorted else _sorted(entries()), itemgetter(0))
        filled, group = next(groups, (None, iter(())))
        for document in range(n_documents):
            place, bag = f"document {document + 1} of {label}", []
            if document == filled:
                bag = [entry[1:] for entry in islice(group, n_words + 1)]
                if len(bag) > n_words:
                    raise unreadable(f"{place} has more entries than there are words.")
                filled, group = next(groups, (None, group))
            yield place, bag

    return _table(name, text, bags, words, context)


def _entries(text: Text, header_end: int, shape: list[int]) -> Iterator[Entry]:
    n_rows, n_columns, n_stated = shape
    n_found = 0
    for number, line in text.filled_lines():
        if number <= header_end or line[0] == "%":
            continue
        fields = line.split(None, 3)
        try:
            row, column, count = map(int, fields)
        except ValueError:  # the slow way: counts such as 2.0, or a pattern with no counts
            if len(fields) not in (2, 3):
                raise unreadable(f"{text.place(number)} is not `document word count`.") from None
            row, column, count = (_whole(each, text.place(number)) for each in [*fields, "1"][:3])
        if not (0 < row <= n_rows and 0 < column <= n_columns and 0 <= count < 2**53):
            raise unreadable(
                f"{text.place(number)} is out of range: the header allows rows 1 to {n_rows:,} "
                f"and columns 1 to {n_columns:,}, and a count cannot be negative."
            )
        n_found += 1
        yield row - 1, column - 1, count
    if n_found != n_stated:
        raise unreadable(
            f"{text.source.label} has {n_found:,} entries, but its header says {n_stated:,}. "
            "It may be truncated."
        )


def _rows_ascend(text: Text, header_end: int) -> bool:
    lines = islice(text.lines(), header_end, None)
    rows = (int(fields[0]) for line in lines if (fields := line.split(None, 1)))
    try:
        return all(first <= second for first, second in pairwise(rows))
    except ValueError:
        return False


def _sorted(entries: Iterator[Entry]) -> Iterator[Entry]:
    # An unnamed SQLite database sorts on disk.
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        spool.execute("CREATE TABLE entries (document, word, count)")
        spool.executemany("INSERT INTO entries VALUES (?, ?, ?)", entries)
        yield from spool.execute("SELECT * FROM entries ORDER BY document, word")


def _table(
    name: str,
    text: Text,
    bags: Callable[[], Iterator[tuple[str, Bag]]],
    words: list[str],
    context: ReadContext,
) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        for place, bag in bags():
            if (highest := max(bag, default=(-1, 0))[0]) >= len(words):
                raise _too_few_words(place, highest + 1, words)
            # A count unpacks like an archive, so it is weighed before the tokens are made.
            n_chars = sum((len(words[word]) + 1) * count for word, count in bag)
            context.limits.check("max_document_chars", n_chars - 1, f"The length of {place}")
            context.unpack(n_chars, text.source.label)
            tokens = [words[word] for word, count in bag for _ in range(count)]
            yield Row(place, {"text": " ".join(tokens)}, tokens)

    return Table.fixed(name, rows, encoding=text.encoding, n_words=len(words))


def _whole(digits: str, place: str) -> int:
    try:
        number = float(digits)
    except ValueError:
        number = -1.0
    if not (0 <= number < 2**53 and number.is_integer()):
        raise unreadable(
            f"{place} has {quoted(digits)} where a whole number belongs. "
            "Topics are learned from counts, not from weights such as tf-idf."
        )
    return int(number)


def _too_few_words(place: str, n_words: int, words: list[str]) -> Problem:
    return unreadable(
        f"{place} needs a vocabulary of {n_words:,} words, but this one has {len(words):,}.",
        field="vocabulary",
    )
