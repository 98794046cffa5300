"""Finding a file's encoding, and reading it as lines of bounded length."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import chardet

from app.core.limits import Limits
from app.readers.context import ReadContext, unreadable
from app.readers.source import Source

WESTERN = "windows-1252"
# UTF-32's marks come first, since one of them starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_BYTES = 2**16
# On short Western text the detector's favourites score under this, and are often wrong.
_CONFIDENT = 0.1
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff](?:[^\n]{0,200})")
_MID_WORD = re.compile(r"(?<=[a-zA-Z])[^\x00-\x7f](?=[a-z])")
_STRAY_BYTES = "slda-stray-bytes"


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(WESTERN, "replace"), error.end


codecs.register_error(_STRAY_BYTES, _read_stray_bytes)


@dataclass(frozen=True)
class Text:
    """A source whose encoding is known to fit all of it."""

    source: Source
    encoding: str
    limits: Limits
    errors: str = "strict"

    def open(self, newline: str | None = "") -> io.TextIOWrapper:
        return io.TextIOWrapper(self.source.open(), self.encoding, self.errors, newline)

    def head(self, n_chars: int) -> str:
        with self.open() as stream:
            return stream.read(n_chars).lstrip("\ufeff")

    def place(self, line: int) -> str:
        return f"line {line} of {self.source.label}"

    def lines(self) -> Iterator[str]:
        """With their ends, which may be LF, CRLF or CR."""
        longest, n_blank = self.limits.max_row_chars, 0
        with self.open() as stream:
            for number in count(1):
                line = stream.readline(longest + 1)
                if len(line) > longest:
                    raise self.limits.exceeded("max_row_chars", f"The {self.place(number)}")
                n_blank += line.isspace()
                if n_blank > self.limits.max_upload_documents:
                    what = f"The number of blank lines in {self.source.label}"
                    raise self.limits.exceeded("max_upload_documents", what)
                if not line or line == "\x1a":  # DOS tools end a file with Ctrl-Z
                    return
                # Files that were joined end to end have a byte-order mark at each seam.
                yield line.lstrip("\ufeff")

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(self.lines(), 1):
            if stripped := line.strip():
                yield number, stripped


def decode(source: Source, context: ReadContext, *, declared: str | None = None) -> Text:
    """Goes by the caller's word, a byte-order mark, UTF-8, `declared`, and at last a guess."""
    head = source.head(4096)
    marked = next((name for mark, name in _MARKS if head.startswith(mark)), None)
    if encoding := _resolve(context.options.encoding, marked) or _unmarked_utf16(head):
        if encoding != "utf-8" or context.options.encoding:
            return _checked(source, encoding, context.limits)
    elif marked is None and is_binary(head):
        raise unreadable(
            f"{source.label} is not text, nor any other format that we read. "
            "Send a table, text, or documents such as PDF and docx.",
            field="format",
        )
    if (line := _first_bad_line(source, "utf-8")) is None:
        return Text(source, "utf-8", context.limits)
    sample = _non_ascii_sample(source)
    if marked or _is_mostly_utf8(sample):
        text = Text(source, "utf-8", context.limits, _STRAY_BYTES)
        kind = f"UTF-8 with stray bytes, which were read as {WESTERN}"
        context.notes.count(kind, text.place(line))
        return text
    for known in (declared, context.earlier and context.earlier.encoding):
        if known and not known.startswith("utf") and _first_bad_line(source, known) is None:
            return Text(source, known, context.limits)
    guess = _guess(sample)
    context.notes.count(f"Not UTF-8, so read as {guess} (set `encoding` if wrong)", source.label)
    return _checked(source, guess, context.limits)


def is_binary(head: bytes) -> bool:
    if any(head.startswith(mark) for mark, _ in _MARKS) or _unmarked_utf16(head):
        return False
    n_controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", head))
    return b"\0" in head and n_controls > 4 + len(head) // 50


def _resolve(asked: str | None, marked: str | None) -> str | None:
    if asked is None:
        return marked
    name = codecs.lookup(asked).name
    if name in ("utf-16", "utf-32"):
        return marked if marked and marked.startswith(name) else f"{name}-le"
    return "utf-8" if name in ("utf-8", "utf-8-sig") else asked.lower()


def _unmarked_utf16(head: bytes) -> str | None:
    """Spaces, digits and Latin letters put a zero in every other byte."""
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(len(head) // 20, 4) or min(even, odd) * 10 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _checked(source: Source, encoding: str, limits: Limits) -> Text:
    text = Text(source, encoding, limits)
    if (line := _first_bad_line(source, encoding)) is not None:
        raise unreadable(
            f"{text.place(line)} is not valid {encoding}. "
            "Set `encoding` to the one that the file was saved in, or save it as UTF-8.",
            field="encoding",
        )
    return text


def _first_bad_line(source: Source, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in source.chunks():
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].decode(encoding, "replace").count("\n")
    except UnicodeError:
        return line
    return None


def _non_ascii_sample(source: Source) -> bytes:
    """The stretches that tell encodings apart, which may all lie deep in the file."""
    sample = bytearray()
    for chunk in source.chunks():
        end = 0
        for run in () if chunk.isascii() else _NON_ASCII_RUN.finditer(chunk):
            sample += chunk[max(end, run.start() - 40) : run.end()]
            end = run.end()
            if len(sample) >= _SAMPLE_BYTES:
                return bytes(sample)
    return bytes(sample)


def _is_mostly_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    n_bad = text.count("\ufffd")
    n_good = sum(not char.isascii() for char in text) - n_bad
    return n_good >= 2 * n_bad


def _guess(sample: bytes) -> str:
    found = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True)
    scores = {name.lower(): each["confidence"] for each in found if (name := each["encoding"])}
    best = next(iter(scores), WESTERN)
    if scores.get(best, 0) >= max(_CONFIDENT, 1.3 * scores.get(WESTERN, 0)):
        return best
    return min([WESTERN, *list(scores)[:5]], key=lambda name: _oddities(sample, name))


def _oddities(sample: bytes, encoding: str) -> int:
    """How often a wrong encoding shows, as a capital or a symbol in the middle of a word."""
    text = sample.decode(encoding, "replace")
    odd = [char for char in _MID_WORD.findall(text) if not char.islower()]
    return text.count("\ufffd") + sum(char not in "’‘´“”–—…·•°®™\xa0\xad" for char in odd)
