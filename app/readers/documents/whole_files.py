"""One document a file: plain text, Markdown, HTML, docx and PDF."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from app.core.errors import Problem
from app.readers.archive import open_zip, unpacked_size
from app.readers.context import Notes, ReadContext, Row, Table, import_extra, unreadable
from app.readers.decoding import Text
from app.readers.documents.markup import page_text
from app.readers.options import ReadAs
from app.readers.source import Source

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_BREAKS = {f"{_WORD}p": "\n", f"{_WORD}br": "\n", f"{_WORD}cr": "\n", f"{_WORD}tab": "\t"}
_WORD_BREAKS[f"{_WORD}noBreakHyphen"] = "-"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"

# Its complaints about odd files quote their contents, which must stay out of the logs.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_whole_file(name: str, source: Source, context: ReadContext) -> Table:
    _check_size(source.size, source, context)
    return _one_document(name, source, EXTRACTORS[name](source, context))


def read_whole_text(name: str, text: Text, context: ReadContext) -> Table:
    _check_size(text.source.size, text.source, context)
    written = re.sub(r"\r\n?", "\n", text.head(-1)).removesuffix("\x1a")
    return _one_document(name, text.source, PLAIN_EXTRACTORS[name](written), text.encoding)


def _one_document(name: str, source: Source, text: str, encoding: str | None = None) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        yield Row(source.label, {"file": source.name, "text": text})

    read_as = ReadAs(format=name, encoding=encoding, text_columns=["text"], id_column="file")
    return Table(read_as, rows, has_fixed_roles=True)


def _docx_text(source: Source, context: ReadContext) -> str:
    docx = import_extra("docx", "documents", "docx files")
    with open_zip(source, context.limits) as archive:
        size = unpacked_size(archive)
    context.unpack(size, source.label)
    _check_size(size, source, context)
    with source.seekable() as stream, _library_faults(source, "docx"):
        body = docx.Document(stream).element.body
        # A text box is written twice, the second time as a fallback for old readers.
        for fallback in list(body.iter(_FALLBACK)):
            fallback.clear()
        return "".join(_word_pieces(body)).strip()


def _word_pieces(body: Any) -> Iterator[str]:
    """Walks the XML, since `paragraphs` leaves out tables, text boxes and tracked insertions."""
    for element in body.iter(f"{_WORD}t", *_WORD_BREAKS):
        if element.getparent().tag != f"{_WORD}tabs":
            yield _WORD_BREAKS.get(element.tag) or element.text or ""


def _pdf_text(source: Source, context: ReadContext) -> str:
    pypdf = import_extra("pypdf", "documents", "PDF files")
    pages, n_chars = [], 0
    with _library_faults(source, "PDF"):
        reader = pypdf.PdfReader(io.BytesIO(source.head(source.size)))
        if reader.is_encrypted and not reader.decrypt(""):
            raise unreadable(f"{source.label} has a password. Save it without one.")
        for page in reader.pages:
            pages.append(page.extract_text())
            n_chars += len(pages[-1])
            if n_chars > context.limits.max_row_chars:
                raise context.limits.exceeded("max_row_chars", f"The text of {source.label}")
    context.unpack(n_chars, source.label)
    return "\n\n".join(pages).strip()


@contextmanager
def _library_faults(source: Source, kind: str) -> Iterator[None]:
    """These libraries meet a damaged file with any exception at all."""
    try:
        yield
    except (Problem, MemoryError):
        raise
    except Exception as error:
        raise unreadable(
            f"{source.label} cannot be read as {kind} ({type(error).__name__}). "
            "It may be damaged: save it again."
        ) from None


def _check_size(n_bytes: int, source: Source, context: ReadContext) -> None:
    if n_bytes > context.limits.max_whole_file_bytes:
        raise context.limits.exceeded("max_whole_file_bytes", f"The size of {source.label}")


EXTRACTORS = {"docx": _docx_text, "pdf": _pdf_text}
PLAIN_EXTRACTORS: dict[str, Callable[[str], str]] = {
    "text": str,
    "markdown": str,
    "html": page_text,
}
