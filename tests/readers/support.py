"""Reading bytes as an upload would, and writing small files of each format."""

import csv
import io
import zipfile
from typing import NamedTuple

import openpyxl
import pytest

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


def as_pdf(*pages):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        drawing = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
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
