"""SPSS data files, with their labels in place of names and codes."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count
from typing import Any

from app.core.documents import SheetText, SheetValue
from app.readers.context import Notes, ReadContext, Row, Table, import_extra, library_faults
from app.readers.options import ReadAs
from app.readers.source import Source
from app.readers.tables import names
from app.readers.tables.xlsx_numbers import shown

SPSS_MAGICS = (b"$FL2", b"$FL3")
_CELL_BYTES = 32  # of a loaded number
_EPOCH = datetime(1582, 10, 14, tzinfo=UTC)
_DATE_FORMAT = re.compile(r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR")
_TIME_FORMAT = re.compile(r"[DM]?TIME")
# SPSS calls any variable with few values nominal, so a scale is also known by its labels.
_DEGREE = re.compile(
    r"\b(?:very|strongly|extremely|somewhat|fairly|neither|neutral|poor|good|excellent|never|always"
    r"|low|high|(?:dis)?agree|(?:dis|un)?satisfied|(?:un)?likely|sehr|eher|stimme|gut|nie|très"
    r"|plutôt|jamais|muy|nunca|acuerdo|muito|molto|abbastanza|zeer|eens|mycket|meget|bardzo|очень)\b",
    re.IGNORECASE,
)


def read_spss(source: Source, context: ReadContext) -> Table:
    pyreadstat = import_extra("pyreadstat", "documents", "SPSS files")
    context.check_whole(source.size, source.label)

    def load(**options: Any) -> tuple[dict[str, list[Any]], Any]:
        with source.seekable() as stream, library_faults(source.label, "an SPSS file"):
            data, facts = pyreadstat.read_sav(
                stream,
                output_format="dict",
                user_missing=True,
                disable_datetime_conversion=True,
                encoding=context.options.encoding,
                **options,
            )
        return data, facts

    _, facts = load(metadataonly=True)
    if facts.number_columns > context.limits.max_columns:
        raise context.limits.exceeded("max_columns", f"The number of columns in {source.label}")
    widths = facts.variable_storage_width.values()
    context.unpack((facts.number_rows or 0) * sum(widths), source.label)
    row_bytes = sum(widths) + _CELL_BYTES * len(widths)
    n_at_once = max(context.limits.max_whole_file_bytes // max(row_bytes, 1), 1)

    @lru_cache(maxsize=1)
    def block(offset: int) -> dict[str, list[Any]]:
        if offset and facts.number_rows is None:  # some writers do not count their rows
            context.unpack(n_at_once * sum(widths), source.label)
        return load(row_offset=offset, row_limit=n_at_once)[0]

    variables = [_Variable(name, facts, values) for name, values in block(0).items()]
    columns = _column_names(facts.column_names_to_labels)

    def rows(notes: Notes) -> Iterator[Row]:
        number = 0
        for offset in count(0, n_at_once):
            for values in zip(*block(offset).values(), strict=False):
                number += 1
                cells = {columns[v.name]: v.cell(x) for v, x in zip(variables, values, strict=True)}
                yield Row(f"row {number} of {source.label}", cells)
            if number < offset + n_at_once or number == facts.number_rows:
                return

    labels = {label: columns[name] for name, label in facts.column_names_to_labels.items() if label}
    read_as = ReadAs(format="sav", columns=list(columns.values()))
    coded = {columns[v.name] for v in variables if v.labels and not v.is_string}
    return Table(read_as, rows, aliases=labels | columns, coded=coded)


def _column_names(labels: dict[str, str | None]) -> dict[str, str]:
    """By variable. One called `id` or `date` keeps that name, which tells its role."""
    wanted = {
        name: name if names.plain(name) in names.ID | names.DATE else (label or "").strip() or name
        for name, label in labels.items()
    }
    n_uses = Counter(wanted.values())
    return {name: f"{to} ({name})" if n_uses[to] > 1 else to for name, to in wanted.items()}


class _Variable:
    def __init__(self, name: str, facts: Any, values: list[Any]) -> None:
        self.name, self.is_string = name, facts.readstat_variable_types[name] == "string"
        self.labels: dict[Any, str] = facts.variable_value_labels.get(name, {})
        self._format = facts.original_variable_types.get(name) or ""
        self._missing = [(each["lo"], each["hi"]) for each in facts.missing_ranges.get(name, [])]
        answers = [label for code, label in self.labels.items() if not self._is_missing(code)]
        are_numbered = all(re.match(r"[-+]?\d", label) for label in answers)
        self._shows_codes = not (self.is_string or are_numbered) and (
            facts.variable_measure.get(name) in ("ordinal", "scale")
            or (len(answers) > 2 and any(map(_DEGREE.search, answers)))
            or any(not self._is_missing(value) for value in set(values).difference(self.labels))
        )

    def cell(self, value: Any) -> str:
        """A score keeps its number in front. A missing value has none, so it is never averaged."""
        label = (self.labels.get(value) or "").strip()
        if self._is_missing(value):
            is_wordy = not (self.is_string or re.search(r"\d", label))
            return SheetText(label if is_wordy else "")
        if self.is_string or (label and not self._shows_codes):
            return SheetText(label or value)
        number = self._number(value)
        if not label or label == number:
            return SheetValue(number)
        is_repeated = re.match(rf"{re.escape(number)}\b(?!\W*\d)", label)
        return SheetText(label if is_repeated else f"{number} - {label}")

    def _is_missing(self, value: Any) -> bool:
        if value is None or value != value:
            return True
        return any(
            type(low) is type(value) is type(high) and low <= value <= high
            for low, high in self._missing
        )

    def _number(self, value: float) -> str:
        if _DATE_FORMAT.match(self._format):
            with suppress(OverflowError):
                moment = (_EPOCH + timedelta(seconds=round(value))).replace(tzinfo=None)
                return moment.isoformat(" ").removesuffix(" 00:00:00")
        if _TIME_FORMAT.match(self._format):
            return shown(repr(value / 86_400), "h", counts_from_1904=False)
        padded = re.fullmatch(r"N(\d\d?)", self._format)  # with zeros, as for a postcode
        return shown(repr(value), "0" * int(padded[1]) if padded else "", counts_from_1904=False)
