"""One document a line: plain text, or MALLET's `name label text`."""

import re
from collections.abc import Iterator

from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.decoding import Text
from app.readers.tables.roles import has_distinct_values

_MALLET_NAME = re.compile(r"(?=.*\d)\w(?:\S*\w)?")


def read_lines(text: Text, context: ReadContext) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        for place, line in _filled_lines(text, notes):
            yield Row(place, {"text": line})

    table = Table.fixed("lines", rows, encoding=text.encoding)
    table.has_entities = context.options.strip_html is not False
    return table


def read_mallet(text: Text, context: ReadContext) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        for place, line in _filled_lines(text, notes):
            if (fields := _mallet_fields(line)) is None:
                raise unreadable(
                    f"{place} is not a MALLET line: a name, a label and the text. "
                    "For plain text, set `format` to `lines`.",
                    field="format",
                )
            yield Row(place, dict(zip(("name", "label", "text"), fields, strict=True)))

    table = Table.fixed("mallet", rows, encoding=text.encoding)
    if context.options.id_column is None:
        # MALLET does not need its names to differ, and in its own samples they do not.
        if has_distinct_values(table, "name"):
            table.read_as.id_column = "name"
        else:
            context.notes.count(
                "repeated_names",
                "Names repeat, so they are kept as a column and ids are generated",
                text.source.label,
            )
    return table


def is_mallet(lines: list[str]) -> bool:
    """Whether each line starts with something like an id, and then one of a few labels."""
    fields = [found for line in lines if (found := _mallet_fields(line))]
    if len(fields) < max(len(lines), 3):
        return False
    ids, labels, _ = zip(*fields, strict=True)
    is_tabbed = all(line.count("\t") == 2 for line in lines)
    return (
        all(_MALLET_NAME.fullmatch(name[:200]) for name in ids)
        and 2 * len(set(ids)) > len(ids)
        and (is_tabbed or 3 * len(set(labels)) <= len(labels))
        and not any(" " in label or re.match(r"\d+[-/.:]\d", label) for label in labels)
    )


def _mallet_fields(line: str) -> tuple[str, str, str] | None:
    if len(cells := line.split("\t", 2)) == 3:
        return cells[0].strip(), cells[1].strip(), cells[2].strip()
    if len(words := line.split(None, 2)) < 2:
        return None
    return words[0].rstrip(","), words[1].rstrip(","), "".join(words[2:]).strip()


def _filled_lines(text: Text, notes: Notes) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            yield text.place(number), line.rstrip("\r\n")
        else:
            notes.count("blank_rows", "Blank lines are skipped", text.place(number))
