"""A file as text, in lines of bounded length."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import chardet

from app.core.limits import Limits
from app.readers.context import ReadContext, unreadable
from app.readers.source import Source

# With every code page a candidate, short Western files are misread more often.
_CANDIDATES = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_RARE = ["mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish"]


@dataclass(frozen=True)
class Text:
    """A source whose encoding is known to fit all of it."""

    source: Source
    encoding: str
    limits: Limits

    def open(self, newline: str | None = "") -> io.TextIOWrapper:
        return io.TextIOWrapper(self.source.open(), self.encoding, newline=newline)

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


def decode(source: Source, context: ReadContext) -> Text:
    """In the caller's encoding, or else chardet's guess."""
    encoding = (context.options.encoding or guess_encoding(source) or "utf-8").lower()
    text = Text(source, encoding.removesuffix("-sig"), context.limits)
    if (line := _first_bad_line(text)) is not None:
        raise unreadable(
            f"{text.place(line)} is not valid {text.encoding}. "
            "Set `encoding` to the one that the file was saved in, or save it as UTF-8.",
            field="encoding",
        )
    if not (context.options.encoding or encoding.startswith("utf")):
        # One stray byte is enough to make a UTF-8 file look like another, so say where it is.
        line = _first_bad_line(replace(text, encoding="utf-8"))
        remedy = "if letters look wrong, set `encoding`, or retype this line if the rest is UTF-8"
        kind = f"Not UTF-8, so read as {encoding} ({remedy})"
        context.notes.count(kind, text.place(line) if line else source.label)
    return text


def guess_encoding(source: Source) -> str | None:
    """None for what is not text."""
    # Plain ASCII tells no encoding from another, and the first accent may lie deep in the file.
    blocks = (block for block in source.chunks(4096) if not block.isascii() or b"\0" in block)
    return chardet.detect(
        b"".join(islice(blocks, 48)).replace(b"\r", b"\n"),  # a lone CR would sway it to Mac Roman
        encoding_era=_CANDIDATES,
        exclude_encodings=_RARE,
        prefer_superset=True,
    )["encoding"]


def _first_bad_line(text: Text) -> int | None:
    decoder = codecs.getincrementaldecoder(text.encoding)()
    line = 1
    try:
        for chunk in text.source.chunks():
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].decode(text.encoding, "replace").count("\n")
    except UnicodeError:
        return line
    return None
