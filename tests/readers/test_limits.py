import gzip
import tracemalloc

import pytest

from tests.readers.support import as_ods, as_xlsx, as_zip, ods_row, refusal, unzipped

MB = 2**20
ZEROS = bytes(16 * MB)
GZIP_BOMB = gzip.compress(b"a" * MB) * 500
SHEET = "xl/worksheets/sheet1.xml"


def workbook_with(change):
    parts = unzipped(as_xlsx(Sheet=[["text"], ["late"]]))
    return as_zip(parts | {SHEET: change(parts[SHEET])})


BOMBS = {
    "gzip": (lambda: GZIP_BOMB, "max_unpacked_bytes", 8 * MB),
    "zip": (lambda: as_zip({"a.txt": ZEROS}), "max_unpacked_bytes", 8 * MB),
    "gzip in zip": (lambda: as_zip({"a.gz": GZIP_BOMB}), "max_unpacked_bytes", 8 * MB),
    "xlsx": (lambda: workbook_with(lambda xml: xml + ZEROS), "max_unpacked_bytes", 8 * MB),
    "docx": (
        lambda: as_zip({"[Content_Types].xml": "", "word/document.xml": ZEROS}),
        "max_whole_file_bytes",
        8 * MB,
    ),
    "many files": (lambda: as_zip({f"{n}.txt": "" for n in range(11)}), "max_archive_files", 10),
    "one line": (lambda: gzip.compress(b"a" * MB) * 16, "max_row_chars", MB // 2),
    "blank lines": (lambda: b"\n" * 2000, "max_upload_documents", 1000),
    "open quote": (lambda: b'id,text\n1,"' + b"late\n" * 99_000, "max_row_chars", 9000),
    "wide table": (lambda: b"text" + b",a" * 3000 + b"\nlate" + b",b" * 3000, "max_columns", 2000),
    "far cell": (
        lambda: workbook_with(lambda xml: xml.replace(b'r="A2"', b'r="XFD1048576"')),
        "max_columns",
        2000,
    ),
    "long cell": (
        lambda: workbook_with(
            lambda xml: xml.replace(b"<sheetData>", b"<sheetData>" + b" " * 4 * MB)
        ),
        "max_row_chars",
        MB // 2,
    ),
    "a repeated cell": (
        lambda: as_ods(
            ods_row(
                "a",
                row='table:number-rows-repeated="1000000"',
                cell='table:number-columns-repeated="999"',
            )
        ),
        "max_whole_file_bytes",
        128 * MB,
    ),
    "deep json": (lambda: b'[{"a":' + b"[" * 100_000, "max_json_depth", 32),
    "json a level too deep": (lambda: b'[{"text": "a", "b": [[]]}]', "max_json_depth", 3),
    "json of empty lists": (lambda: b'[{"a":[' + b"[]," * MB, "max_row_chars", 2 * MB),
    "a huge count": (lambda: b"1 0:999999999999\n", "max_document_chars", 5_000_000),
    "many rows stated": (lambda: b"99999999999\n2\n1\n1 1 1\n", "max_upload_documents", 10**7),
    "vocabulary": (lambda: b"1 0:1\n", "max_vocabulary", 1),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_by_its_limit_in_bounded_memory(kind):
    make, limit, value = BOMBS[kind]
    data = make()
    tracemalloc.start()
    try:
        problem = refusal("upload", data, vocabulary="late\nlost", limits={limit: value})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert problem.status == 413
    assert f"SLDA_{limit.upper()}" in problem.detail
    assert peak < (32 if kind == "json of empty lists" else 12) * MB


def test_a_gzip_bomb_is_refused_long_before_it_reaches_the_limit():
    assert "to 1, the unpacked size" in refusal("a.gz", GZIP_BOMB * 10).detail


def test_a_workbook_may_not_define_entities():
    data = workbook_with(lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml)
    assert "declares entities" in refusal("a.xlsx", data).detail
