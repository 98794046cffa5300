"""JSON a value at a time, so that only one document of a large array is in memory."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from more_itertools import duplicates_everseen

from app.core.errors import Code, Problem, quoted
from app.core.limits import Limits, check_values, is_deeper
from app.readers.decoding import Text

_READ_CHARS = 2**18
# A value that ends, or fails, this near the end of the buffer may merely be cut off there.
_MARGIN = 16
# `[]` is two characters in a file, but a whole object once it is parsed.
_CONTAINER_CHARS = 64
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


class _Refused(ValueError):
    """JSON that Python's parser accepts and we do not."""


def _integer(digits: str) -> int | str:
    # Beyond 64 bits a number would be rounded or refused further on, so it stays as written.
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**63 else digits


def _real(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = next(duplicates_everseen(key for key, _ in pairs))
        raise _Refused(f"the key {quoted(repeated)} is repeated")
    return value


def _refuse_constant(name: str) -> None:
    raise _Refused(f"{name} is not a JSON value; use null")


class JsonStream:
    """Reads JSON piece by piece. `is_lenient` allows NaN and raw line breaks, as files have."""

    def __init__(self, stream: TextIO, label: str, limits: Limits, *, is_lenient: bool) -> None:
        self._stream, self._label, self._limits = stream, label, limits
        self._is_lenient = is_lenient
        self._code: Code = "unreadable_file" if is_lenient else "invalid_request"
        self._decoder = json.JSONDecoder(
            parse_int=_integer,
            parse_float=_real,
            parse_constant=float if is_lenient else _refuse_constant,
            object_pairs_hook=_object,
            strict=not is_lenient,
        )
        self._buffer, self._at, self._has_ended = "", 0, False
        self._line, self._counted_to = 1, 0
        self._depth = 0

    def place(self) -> str:
        """Where the next value starts."""
        self.peek()
        return f"line {self._line_at(self._at)} of {self._label}"

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or self._has_ended:
                return self._buffer[self._at : self._at + 1]
            self._read_more()

    def value(self) -> Any:
        self.peek()
        while (parsed := self._parse()) is None:
            self._check_length(len(self._buffer) - _MARGIN)
            self._read_more()
        value, end = parsed
        self._check_length(end)
        if is_deeper(value, self._limits.max_json_depth - self._depth):
            raise self._too_deep()
        self._at = end
        return value

    def items(self) -> Iterator[None]:
        """Stops before each item of an array. The caller reads it."""
        return self._members("[", "]")

    def skip_array(self) -> int:
        """Read past an array, and return its length."""
        length = 0
        for _ in self.items():
            self.value()
            if (length := length + 1) > self._limits.max_upload_documents:
                raise self._limits.exceeded("max_upload_documents", "The number of documents")
        return length

    def fields(self) -> Iterator[str]:
        """Stops before each value of an object. The caller reads it."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._broken("a key in double quotes is expected")
            key = self.value()
            self._take(":")
            yield key

    def expect_end(self) -> None:
        if self.peek():
            raise self._broken("more follows the end of the JSON value")

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        self._depth += 1
        if self._depth > self._limits.max_json_depth:
            raise self._too_deep()
        if self.peek() == closing:
            self._take(closing)
        else:
            yield
            while self._take("," + closing) == ",":
                yield
        self._depth -= 1

    def _take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            wanted = " or ".join(map(repr, expected))
            raise self._broken(f"{wanted} is expected" + ("" if found else ", but it ends"))
        self._at += 1
        return found

    def _parse(self) -> tuple[Any, int] | None:
        """Return the next value and its end, or None if more text is needed to tell."""
        certain_to = math.inf if self._has_ended else len(self._buffer) - _MARGIN
        try:
            value, end = self._decoder.raw_decode(self._buffer, self._at)
        except json.JSONDecodeError as error:
            is_open = error.msg.startswith("Unterminated") and not self._has_ended
            if is_open or error.pos > certain_to:
                return None
            raise self._syntax_error(error) from None
        except _Refused as error:
            raise self._broken(str(error)) from None
        except RecursionError:
            raise self._too_deep() from None
        return (value, end) if end <= certain_to else None

    def _syntax_error(self, error: json.JSONDecodeError) -> Problem:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        start = self._line_at(self._at)
        if (line := self._line_at(error.pos)) > start:
            return self._broken(f"{cause} in line {line}", start)
        return self._broken(cause, start)

    def _read_more(self) -> None:
        self._line_at(self._at)
        rest = self._buffer[self._at :]
        # Doubling keeps the repeated parsing of one large value linear.
        room = self._limits.max_row_chars - len(rest)
        more = self._stream.read(max(_READ_CHARS, min(len(rest), room)))
        self._buffer, self._at, self._counted_to = rest + more, 0, 0
        self._has_ended = not more
        if len(rest) > _READ_CHARS:
            self._check_containers(rest)

    def _check_containers(self, unfinished: str) -> None:
        weight = _CONTAINER_CHARS * (unfinished.count("[") + unfinished.count("{"))
        if weight > self._limits.max_row_chars:
            what = f"The value at {self.place()}, with {_CONTAINER_CHARS} for each bracket,"
            raise self._limits.exceeded("max_row_chars", what)
        if not self._is_lenient:
            check_values(unfinished.encode(), self._limits, f"the value at {self.place()}")

    def _line_at(self, position: int) -> int:
        self._line += self._buffer.count("\n", self._counted_to, position)
        self._counted_to = max(position, self._counted_to)
        return self._line

    def _check_length(self, end: int) -> None:
        self._limits.check("max_row_chars", end - self._at, f"The value at {self.place()}")

    def _too_deep(self) -> Problem:
        return self._limits.exceeded("max_json_depth", f"The JSON nesting at {self.place()}")

    def _broken(self, cause: str, line: int | None = None) -> Problem:
        line = line or self._line_at(self._at)
        return Problem(self._code, f"The JSON at line {line} of {self._label} is broken: {cause}.")


@contextmanager
def open_json(text: Text) -> Iterator[JsonStream]:
    with text.open(newline=None) as stream:
        yield JsonStream(stream, text.source.label, text.limits, is_lenient=True)
