"""One document a file: plain text, Markdown, HTML, docx, pptx and PDF."""

import re
from collections.abc import Iterator
from typing import Any

from app.readers.archive import check_members, open_zip, unpacked_size
from app.readers.context import Notes, ReadContext, Row, Table, import_extra, library_faults
from app.readers.decoding import Text
from app.readers.documents.markup import page_text
from app.readers.documents.pdf import pdf_text
from app.readers.documents.word import text_parts, word_text
from app.readers.source import Source

_MACRO_DECKS = [
    f"application/vnd.ms-powerpoint.{kind}.macroEnabled.main+xml"
    for kind in ("slideshow", "template")
]


def read_whole_file(name: str, source: Source, context: ReadContext) -> Table:
    context.check_whole(source.size, source.label)
    extract = {"docx": _docx_text, "pptx": _pptx_text, "pdf": pdf_text}[name]
    return _one_document(name, source, extract(source, context))


def read_whole_text(name: str, text: Text, context: ReadContext) -> Table:
    context.check_whole(text.source.size, text.source.label)
    written = re.sub(r"\r\n?", "\n", text.head(-1)).removesuffix("\x1a")
    plain = page_text(written) if name == "html" else written
    return _one_document(name, text.source, plain, text.encoding)


def _one_document(name: str, source: Source, text: str, encoding: str | None = None) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        yield Row(source.label, {"file": source.name, "text": text})

    return Table.fixed(name, rows, encoding=encoding, id_column="file")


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
        # `pptx.Presentation` refuses slide shows and templates, which differ in their type alone.
        kinds = pptx.opc.package.PartFactory.part_type_for
        kinds |= dict.fromkeys(_MACRO_DECKS, pptx.parts.presentation.PresentationPart)
        deck = pptx.package.Package.open(stream).main_document_part.presentation
        slides = ("\n".join(_slide_lines(slide)) for slide in deck.slides)
        return "\n\n".join(filter(None, slides))


def _slide_lines(slide: Any) -> Iterator[str]:
    """Return a slide's lines, then its notes. It reads the XML, as `shapes` omits tables."""
    texts = [each.text for each in slide.element.xpath(".//a:p[a:r]")]
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        texts.append(notes.text)
    return (text.replace("\v", "\n") for text in texts if text.strip())
