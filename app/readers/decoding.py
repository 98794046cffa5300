"""A file as text, in lines of bounded length."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import chardet
import ftfy

from app.core.errors import Problem
from app.core.limits import Limits
from app.readers.context import ReadContext
from app.readers.options import codec_of
from app.readers.source import Source

# With every code page a candidate, short Western files are misread more often.
_CANDIDATES = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_RARE = ["mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish"]


@dataclass(frozen=True)
class Text:
    """A source whose encoding is known to fit it, but for stray bytes that the caller accepts."""

    source: Source
    encoding: str
    limits: Limits

    def open(self, newline: str | None = "") -> io.TextIOWrapper:
        return io.TextIOWrapper(self.source.open(), self.encoding, "replace", newline=newline)

    def head(self, n_chars: int) -> str:
        with self.open() as stream:
            return stream.read(n_chars).lstrip("\ufeff")

    def place(self, line: int) -> str:
        return f"line {line} of {self.source.label}"

    def lines(self) -> Iterator[str]:
        """Yield the lines with their ends, which may be LF, CRLF or CR."""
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
    """Choose a file's encoding: the caller's, or else chardet's guess."""
    asked = context.options.encoding
    encoding = (asked or guess_encoding(source) or "utf-8").lower().removesuffix("-sig")
    text = Text(source, encoding, context.limits)
    # To chardet, one stray byte rules UTF-8 out, and any other encoding would garble the rest.
    if not (asked or encoding.startswith("utf")) and _mostly_fits(replace(text, encoding="utf-8")):
        text = replace(text, encoding="utf-8")
    if (line := _first_bad_line(text)) is not None:
        if not (asked and _mostly_fits(text, n_forgiven=1)):
            raise _misfit(text, line, encoding)
        context.notes.count(
            "stray_bytes",
            "Bytes that are not {encoding} were replaced with U+FFFD, starting at",
            text.place(line),
            encoding=encoding,
        )
    elif not (asked or text.encoding.startswith("utf")):
        context.notes.count(
            "guessed_encoding",
            "Not UTF-8, so read as {encoding} (if letters look wrong, set `encoding`)",
            source.label,
            encoding=encoding,
        )
    return text


def decode_labelled(data: bytes, label: str | None, context: ReadContext) -> str:
    """Decode a part of a mail by its stated charset, or by a guess if that does not fit."""
    source = Source.of_bytes("", data)
    for codec in filter(None, (codec_of(label or ""), context.options.encoding)):
        text = Text(source, codec, context.limits)
        if _first_bad_line(text) is None or _mostly_fits(text):
            return data.decode(codec, "replace")
    return data.decode(guess_encoding(source) or "utf-8", "replace")


def guess_encoding(source: Source) -> str | None:
    """Return chardet's guess, or None if the bytes are not text."""
    # Plain ASCII tells no encoding from another, and the first accent may lie deep in the file.
    blocks = (b for b in source.chunks(4096) if not b.isascii() or b"\0" in b or b"\x1b$" in b)
    return chardet.detect(
        b"".join(islice(blocks, 48)).replace(b"\r", b"\n"),  # a lone CR would sway it to Mac Roman
        encoding_era=_CANDIDATES,
        exclude_encodings=_RARE,
        prefer_superset=True,
    )["encoding"]


def mended(text: str, *, entities: bool) -> str:
    """Undoes what earlier programs did to it, as in `cafÃ©` and, with `entities`, `&#34;`."""
    # `ftfy.fix_text` would unescape until nothing changes, which can take quadratic time.
    if entities and "&" in text:
        text = ftfy.fixes.unescape_html(ftfy.fixes.unescape_html(text))
    return text if text.isascii() else ftfy.fix_encoding(text, fix_c1_controls=False)


def _misfit(text: Text, line: int, guess: str) -> Problem:
    cause = f"Line {line} of {text.source.label} is not valid {text.encoding}"
    if _mostly_fits(text):
        return Problem(
            "ambiguous_file",
            f"{cause}, though the rest is.",
            remedy=f"Set `encoding` to `{text.encoding}` to read the file "
            "with U+FFFD for each stray byte, or retype that line.",
            field="encoding",
            choices=list(dict.fromkeys([text.encoding, guess])),
        )
    remedy = "Set `encoding` to the one that the file was saved in, or save it as UTF-8."
    return Problem("unreadable_file", f"{cause}. {remedy}", field="encoding")


def _mostly_fits(text: Text, n_forgiven: int = 0) -> bool:
    """Whether no more of its characters beyond ASCII are lost than are read."""
    n_lost = n_beyond = 0
    with text.open() as stream:
        while chunk := stream.read(2**18):
            n_lost += chunk.count("\ufffd")
            n_beyond += len(chunk) - len(chunk.encode("ascii", "ignore"))
    return n_beyond > 0 and n_lost <= max(n_beyond - n_lost, n_forgiven)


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
