"""One document a file: plain text, Markdown, HTML, docx, pptx and PDF."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from typing import Any

from app.readers.archive import check_members, open_zip, unpacked_size
from app.readers.context import (
    Notes,
    ReadContext,
    Row,
    Table,
    import_extra,
    library_faults,
    unreadable,
)
from app.readers.decoding import Text
from app.readers.documents.markup import page_text
from app.readers.documents.word import text_parts, word_text
from app.readers.options import ReadAs
from app.readers.source import Source

_COMPOUND = re.compile(r"\b[^\W\d]++-[^\W\d]+")
_CUT_WORD = re.compile(r"\b([^\W\d]++)[-\u2010\xad] ?\n+([^\W\d]+)")

# Its complaints about odd files quote their contents, which must stay out of the logs.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_whole_file(name: str, source: Source, context: ReadContext) -> Table:
    context.check_whole(source.size, source.label)
    return _one_document(name, source, EXTRACTORS[name](source, context))


def read_whole_text(name: str, text: Text, context: ReadContext) -> Table:
    context.check_whole(text.source.size, text.source.label)
    written = re.sub(r"\r\n?", "\n", text.head(-1)).removesuffix("\x1a")
    return _one_document(name, text.source, PLAIN_EXTRACTORS[name](written), text.encoding)


def _one_document(name: str, source: Source, text: str, encoding: str | None = None) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        yield Row(source.label, {"file": source.name, "text": text})

    read_as = ReadAs(format=name, encoding=encoding, text_columns=["text"], id_column="file")
    return Table(read_as, rows, has_fixed_roles=True)


def _docx_text(source: Source, context: ReadContext) -> str:
    with open_zip(source, context.limits) as archive:
        size = sum(archive.getinfo(part).file_size for part in text_parts(archive))
        context.unpack(size, source.label)
        context.check_whole(size, source.label)
        return word_text(archive, source.label, context.limits)


def _pptx_text(source: Source, context: ReadContext) -> str:
    pptx = import_extra("pptx", "documents", "pptx files")
    with open_zip(source, context.limits) as archive:
        context.unpack(unpacked_size(archive), source.label)
        context.check_whole(unpacked_size(archive), source.label)
        check_members(archive)
    with source.seekable() as stream, library_faults(source.label, "pptx"):
        slides = ("\n".join(_slide_lines(slide)) for slide in pptx.Presentation(stream).slides)
        return "\n\n".join(filter(None, slides))


def _slide_lines(slide: Any) -> Iterator[str]:
    """By the XML, since `shapes` leaves out what is in groups and tables. Then the notes."""
    texts = [each.text for each in slide.element.xpath(".//a:p[a:r]")]
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        texts.append(notes.text)
    return (text.replace("\v", "\n") for text in texts if text.strip())


def _pdf_text(source: Source, context: ReadContext) -> str:
    pypdf = import_extra("pypdf", "documents", "PDF files")
    pages, n_chars = [], 0
    with library_faults(source.label, "PDF"):
        reader = pypdf.PdfReader(io.BytesIO(source.head(source.size)))
        if reader.is_encrypted and not reader.decrypt(""):
            raise unreadable(f"{source.label} has a password. Save it without one.")
        for page in reader.pages:
            pages.append(page.extract_text())
            n_chars += len(pages[-1])
            if n_chars > context.limits.max_row_chars:
                raise context.limits.exceeded("max_row_chars", f"The text of {source.label}")
    context.unpack(n_chars, source.label)
    return _unhyphenated("\n\n".join(pages).strip())


def _unhyphenated(text: str) -> str:
    """Joins words that a line's end cut, and keeps a hyphen that they have elsewhere too."""
    compounds = set(_COMPOUND.findall(text.lower()))

    def joined(cut: re.Match[str]) -> str:
        is_compound = not cut[2].islower() or f"{cut[1]}-{cut[2]}".lower() in compounds
        return f"{cut[1]}{'-' * is_compound}{cut[2]}"

    return _CUT_WORD.sub(joined, text)


EXTRACTORS = {"docx": _docx_text, "pptx": _pptx_text, "pdf": _pdf_text}
PLAIN_EXTRACTORS: dict[str, Callable[[str], str]] = {
    "text": str,
    "markdown": str,
    "html": page_text,
}
