import csv
import io
import tempfile
import tracemalloc
from datetime import date, datetime
from tempfile import TemporaryFile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from app.core.errors import Problem
from app.exports.rows import json_lines_chunks
from app.exports.workbook import CUT_MARK, Formatted, build_workbook, cut_to_fit, to_cell
from app.http.download import csv_chunks, inert


def opened(chunks):
    return openpyxl.load_workbook(io.BytesIO(b"".join(chunks)))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-1+2", "-", "@SUM(1)", "\tx", "\r=1", "  =1", "\n=1", "＝1", "-1\n+2"]
)
def test_what_a_spreadsheet_would_compute_gets_an_apostrophe(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-5", "-1,234.50", "-.5", "+7", "-1e-05", "-3%", "a=b", "'x", ""])
def test_numbers_and_ordinary_text_stay_as_they_were(text):
    assert inert(text) == text


@given(st.lists(st.lists(st.text(), min_size=2, max_size=2)))
def test_csv_reads_back(rows):
    text = b"".join(csv_chunks(rows)).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline=""))) == [list(map(inert, r)) for r in rows]


@pytest.mark.parametrize(
    ("options", "line"),
    [
        (["semicolon"], "-0,25;0.25;3"),
        (["semicolon", "point"], "-0.25;0.25;3"),
        (["tab"], "-0.25\t0.25\t3"),
        (["comma", "comma"], '"-0,25",0.25,3'),
    ],
)
def test_numbers_take_the_decimal_mark_and_text_keeps_its_own(options, line):
    assert b"".join(csv_chunks([[-0.25, "0.25", 3]], *options, bom=False)) == f"{line}\r\n".encode()


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("-12.5", -12.5),
        ("007", "007"),
        ("1.50", Formatted(1.5, "0.00")),
        ("7%", Formatted(0.07, "0%")),
        ("36:00:00", Formatted(1.5, "[h]:mm:ss")),
        ("1.5e-07", 1.5e-07),
        ("1e+999", "1e+999"),
        ("0.1234567890123456", "0.1234567890123456"),
        ("1234567890123456", "1234567890123456"),
        (10**15 + 1, "1000000000000001"),
        ("2024-03-31", date(2024, 3, 31)),
        ("2024-03-31 08:00:01", datetime(2024, 3, 31, 8, 0, 1)),
        ("1899-12-31", "1899-12-31"),
        ("2024-02-30", "2024-02-30"),
        (["a"], '["a"]'),
    ],
)
def test_a_cell_takes_a_type_only_if_that_loses_nothing(value, cell):
    assert to_cell(value, dates=True, numbers=True) == cell


def test_length_is_counted_as_excel_counts_it():
    assert cut_to_fit("a" * 32_767) is None
    for text in ("a" * 32_768, "😀" * 16_384, "a" + "😀" * 16_384):
        cut = cut_to_fit(text)
        assert text.startswith(cut.removesuffix(CUT_MARK))
        assert cut.endswith(CUT_MARK)
        assert len(cut.encode("utf-16-le")) // 2 in (32_766, 32_767)


def test_markup_and_control_characters_stay_text_in_a_workbook():
    texts = ["\0\x07\x1b\uffff", "a\r\nb", " <b>&amp; ", "<r>a & b</r>", "{=1}", "http://a.example"]
    chunks, notes = build_workbook(["=text"], [[text] for text in texts])
    cells = [cell for [cell] in opened(chunks)["Rows"]]
    assert [unescape(cell.value) for cell in cells] == ["=text", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert notes == []


def test_rows_past_a_sheets_end_go_on_to_the_next(monkeypatch):
    monkeypatch.setattr("app.exports.workbook.MAX_SHEET_ROWS", 4)
    chunks, notes = build_workbook(["n"], ([n] for n in range(6)))
    book = opened(chunks)
    assert book.sheetnames == ["Rows", "Rows2", "Notes"]
    assert [n for sheet in book.worksheets[:2] for [n] in sheet.values] == [
        "n",
        0,
        1,
        2,
        "n",
        3,
        4,
        5,
    ]
    assert "2 sheets" in notes[0]


def test_too_many_columns_are_refused():
    with pytest.raises(Problem, match="16,384 columns"):
        build_workbook(["n"] * 16_385, [])


def test_a_failed_workbook_leaves_no_files(tmp_path, monkeypatch):
    def rows():
        yield ["first"]
        raise Problem("corpus_deleted", "gone")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(Problem, match="gone"):
        build_workbook(["text"], rows())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "write",
    [
        csv_chunks,
        lambda rows: json_lines_chunks({"text": text} for [text] in rows),
        lambda rows: build_workbook(["text"], rows)[0],
    ],
    ids=["csv", "jsonl", "xlsx"],
)
def test_a_file_is_never_whole_in_memory(write):
    n_rows, length = 500, 20_000
    tracemalloc.start()
    try:
        assert sum(map(len, write([f"{n:x>{length}}"] for n in range(n_rows))))
        assert tracemalloc.get_traced_memory()[1] < n_rows * length / 3
    finally:
        tracemalloc.stop()


def test_a_workbook_that_nobody_reads_closes_its_file(monkeypatch):
    with TemporaryFile() as file:
        monkeypatch.setattr("app.exports.workbook.TemporaryFile", lambda: file)
        chunks, _ = build_workbook(["text"], [["late"]])
        chunks.close()
        assert file.closed
