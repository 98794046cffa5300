"""SPSS data files, with their labels in place of names and codes."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

from app.core.documents import SheetText, SheetValue
from app.readers.context import Notes, ReadContext, Row, Table, import_extra, library_faults
from app.readers.options import ReadAs
from app.readers.source import CHUNK_BYTES, Source
from app.readers.tables import names
from app.readers.tables.workbooks import number_text

SPSS_MAGICS = (b"$FL2", b"$FL3")
_PROGRAM = Path(__file__).with_name("spss_process.py")
_SECONDS, _SECONDS_A_MIB = 30, 10  # many times what a sound file takes
_SAMPLE_BYTES = 2**22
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


def read_spss(source: Source, context: ReadContext, resources: ExitStack) -> Table:
    import_extra("pyreadstat", "documents", "SPSS files")
    context.check_whole(source.size, source.label)
    spool = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with library_faults(source.label, "an SPSS file"):
        described = _convert(source, spool, context)
    lines = Source.of_range("", spool, 0, spool.tell())
    with lines.open() as stream:
        sample = list(map(json.loads, stream.readlines(_SAMPLE_BYTES)))
    variables = [_Variable(each, {row[n] for row in sample}) for n, each in enumerate(described)]
    columns = _column_names({each["name"]: each["label"] for each in described})
    named = dict(zip(columns.values(), variables, strict=True))

    def rows(notes: Notes) -> Iterator[Row]:
        with lines.open() as stream:
            for number, line in enumerate(stream, 1):
                values = zip(named.items(), json.loads(line), strict=True)
                cells = {name: variable.cell(value) for (name, variable), value in values}
                yield Row(f"row {number} of {source.label}", cells)

    labels = {each["label"]: columns[each["name"]] for each in described if each["label"]}
    coded = {name for name, each in named.items() if each.labels and not each.is_string}
    return Table(
        ReadAs(format="sav", columns=list(named)), rows, aliases=labels | columns, coded=coded
    )


def _convert(source: Source, spool: IO[bytes], context: ReadContext) -> list[dict[str, Any]]:
    """Writes the rows to `spool` as JSON lines, and returns the variables."""
    limits, seconds = context.limits, _SECONDS + _SECONDS_A_MIB * source.size // 2**20
    settings = (limits.max_whole_file_bytes, seconds, context.options.encoding or "")
    command = [sys.executable, "-P", str(_PROGRAM), *map(str, settings)]
    with ExitStack() as stack:
        copy = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(stack.enter_context(source.open()), copy)
        copy.flush()
        process = stack.enter_context(
            subprocess.Popen(command, stdin=copy, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        stack.callback(process.kill)
        assert process.stdout is not None
        head = json.loads(process.stdout.readline())
        if len(head["variables"]) > limits.max_columns:
            raise limits.exceeded("max_columns", f"The number of columns in {source.label}")
        if head["size"] > limits.max_unpacked_bytes:
            context.unpack(head["size"], source.label)
        while chunk := process.stdout.read(CHUNK_BYTES):
            context.unpack(spool.write(chunk), source.label)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, command)
    return list(head["variables"])


def _column_names(labels: dict[str, str]) -> dict[str, str]:
    """Name each variable's column by its label, unless its own name tells a role, as `id` does."""
    wanted = {
        name: name if names.plain(name) in names.ID | names.DATE else label.strip() or name
        for name, label in labels.items()
    }
    n_uses = Counter(wanted.values())
    apart = {name: f"{to} ({name})" if n_uses[to] > 1 else to for name, to in wanted.items()}
    return apart if len(set(apart.values())) == len(apart) else {name: name for name in labels}


class _Variable:
    def __init__(self, described: dict[str, Any], values: set[Any]) -> None:
        self.is_string, self._format = described["is_string"], described["format"]
        self.labels: dict[Any, str] = {
            code: label or "" for code, label in described["value_labels"]
        }
        self._missing = described["missing"]
        answers = [label for code, label in self.labels.items() if not self._is_missing(code)]
        are_numbered = all(re.match(r"[-+]?\d", label) for label in answers)
        self._shows_codes = not (self.is_string or are_numbered) and (
            described["measure"] in ("ordinal", "scale")
            or (len(answers) > 2 and any(map(_DEGREE.search, answers)))
            or any(not self._is_missing(value) for value in values.difference(self.labels))
        )

    def cell(self, value: Any) -> str:
        """Return a value as text. A score starts with its number, and a missing value has none."""
        label = self.labels.get(value, "").strip()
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
            return number_text(repr(value / 86_400), "h")
        padded = re.fullmatch(r"N(\d\d?)", self._format)  # with zeros, as for a postcode
        return number_text(repr(value), "0" * int(padded[1]) if padded else "")
