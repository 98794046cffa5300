"""Reading bytes as an upload would, and writing small files of each format."""

import csv
import datetime
import io
import zipfile
from typing import NamedTuple

import openpyxl
import pytest
import xlwt

from app.core.errors import Problem
from app.core.limits import Limits
from app.readers.context import ReadContext
from app.readers.options import ReadAs, ReadOptions
from app.readers.reading import Reading
from app.readers.source import Source


class Result(NamedTuple):
    documents: list
    read_as: ReadAs
    warnings: str

    def each(self, field):
        return [getattr(document, field) for document in self.documents]


def _source(name, data):
    return Source.of_bytes(name, data.encode() if isinstance(data, str) else data)


def read_files(files, *, vocabulary=None, limits=None, earlier=None, **options):
    context = ReadContext(ReadOptions(**options), Limits(**limits or {}), earlier)
    words = None if vocabulary is None else _source("words.txt", vocabulary)
    reading = Reading([_source(*file) for file in files.items()], context, words)
    documents = [found.document for found in reading.documents()]
    return Result(documents, reading.read_as, " ".join(context.notes.sentences()))


def read(name, data, **options):
    return read_files({name: data}, **options)


def refusal(name, data, **options):
    with pytest.raises(Problem) as raised:
        read(name, data, **options)
    return raised.value


def as_csv(rows, delimiter=",", line_end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return out.getvalue()


def as_zip(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def as_xls(rows, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            look = "dd/mm/yy" if isinstance(cell, datetime.date) else "General"
            sheet.write(number, column, cell, xlwt.easyxf(num_format_str=look))
    for merge in merges:
        sheet.merge(*merge)
    return saved(book)


def as_ods(rows_xml):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet">{rows_xml}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def ods_row(*cells, row="", cell=""):
    written = "".join(
        f'<table:table-cell office:value-type="string" {cell}><text:p>{text}</text:p>'
        "</table:table-cell>"
        for text in cells
    )
    return f"<table:table-row {row}>{written}</table:table-row>"


def as_pdf(*pages):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        drawing = "BT /F1 12 Tf 14 TL 72 720 Td ({}) Tj ET".format(text.replace("\n", ") Tj T* ("))
        objects.append(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()
