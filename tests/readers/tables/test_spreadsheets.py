import datetime
import decimal
import gzip
import io
import struct
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from tests.readers.support import as_ods, as_xls, as_xlsx, ods_row, read, refusal, saved

TICKETS = [["id", "text"], [1, "late"], [2, "lost"]]


def written(fill, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, **options}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "value"])
        sheet.write(1, 0, "late")
        fill(book, sheet)
    return out.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1, "General", "1"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (7, "000", "007"),
        (12.5, "0.00", "12.50"),
        (12.345, "0.00", "12.345"),
        (0.25, "0%", "25%"),
        (0.1234, "0%", "12.34%"),
        (21340001, "00000\\-0000", "02134-0001"),
        (1200, '#,##0 "days"', "1200"),
        (5, "[Red]0", "5"),
        (True, "General", "TRUE"),
        ("007", "@", "007"),
        ("a\r\nb _x0041_", "General", "a\r\nb _x0041_"),
        (datetime.date(2024, 3, 31), "dd/mm/yy", "2024-03-31"),
        (datetime.date(1900, 1, 5), 14, "1900-01-05"),
        (datetime.datetime(2024, 3, 31, 14, 5), 22, "2024-03-31 14:05:00"),
        (datetime.time(14, 5), "hh:mm", "14:05:00"),
    ],
)
def test_a_cell_keeps_its_look(value, number_format, shown):
    def fill(book, sheet):
        sheet.write(1, 1, value, book.add_format({"num_format": number_format}))

    assert read("a.xlsx", written(fill)).documents[0].cells["value"] == shown


def test_dates_that_count_from_1904():
    def fill(book, sheet):
        sheet.write(1, 1, datetime.date(2024, 3, 31), book.add_format({"num_format": 14}))

    assert read("a.xlsx", written(fill, date_1904=True)).each("date") == ["2024-03-31"]


def test_rich_text_formulas_and_errors_are_read_as_they_show():
    def fill(book, sheet):
        sheet.write_rich_string(1, 0, "very ", book.add_format({"bold": True}), "late")
        sheet.write_formula(1, 1, "=1/0", value="#DIV/0!")
        sheet.write_formula(2, 0, '="lo"&"st"', value="lost")

    assert read("a.xlsx", written(fill)).each("cells") == [
        {"text": "very late", "value": "#DIV/0!"},
        {"text": "lost", "value": ""},
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_title_and_a_margin_are_left_out(pack):
    rows = [["Tickets"], [], *([None, *row] for row in TICKETS)]
    result = read("upload", pack(as_xlsx(Sheet=rows)))
    assert result.each("cells") == [{"id": "1", "text": "late"}, {"id": "2", "text": "lost"}]
    assert (result.read_as.format, result.read_as.header_row) == ("xlsx", 3)


def test_a_note_beside_the_table_is_kept():
    result = read("a.xlsx", as_xlsx(Sheet=[*TICKETS, [3, "torn", None, "see Ann"]]))
    assert result.documents[2].metadata == {"column 4": "see Ann"}


def test_the_sheet_is_guessed_and_can_be_chosen():
    data = as_xlsx(
        About=[["Exported for the board"]], March=TICKETS, April=[["text"], ["a"]], Empty=[]
    )
    result = read("a.xlsx", data)
    assert (result.read_as.sheet, len(result.documents)) == ("March", 2)
    assert result.read_as.sheets == ["About", "March", "April", "Empty"]
    assert "not 'About', 'April'." in result.warnings
    for sheet in ("april", "3"):
        assert read("a.xlsx", data, sheet=sheet).read_as.sheet == "April"
    problem = refusal("a.xlsx", data, sheet="May")
    assert (problem.field, problem.choices) == ("sheet", result.read_as.sheets)


def test_sheets_with_the_same_columns_ask_and_can_all_be_read():
    april = [["April's tickets"], ["Text", "ID"], ["torn", 3]]
    data = as_xlsx(About=[["For the board"]], March=[["id", "text"], [1, "late"]], April=april)
    problem = refusal("a.xlsx", data)
    assert (problem.field, problem.choices) == ("sheet", ["all", "March", "April"])
    result = read("a.xlsx", data, sheet="all")
    assert [(each.id, each.text, each.metadata) for each in result.documents] == [
        ("1", "late", {"sheet": "March"}),
        ("3", "torn", {"sheet": "April"}),
    ]
    assert read("b.xlsx", data, earlier=result.read_as).documents == result.documents


def test_a_hidden_sheet_is_passed_over():
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(Old=TICKETS, New=TICKETS)))
    book["Old"].sheet_state, book.active = "hidden", 1
    assert read("a.xlsx", saved(book)).read_as.sheet == "New"


def as_parquet(**columns):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), out)
    return out.getvalue()


def test_parquet_values_become_json_values():
    data = as_parquet(
        id=[1, 2],
        text=["late", None],
        date=pyarrow.array([1711893900_000_000_001, None], pyarrow.timestamp("ns")),
        price=[decimal.Decimal("1.10"), None],
        tags=[["a"], []],
    )
    result = read("part-0", data)
    assert (result.each("id"), result.each("text")) == (["1", "2"], ["late", ""])
    assert result.each("date") == ["2024-03-31T14:05:00Z", None]
    assert result.documents[0].metadata == {"price": "1.10", "tags": ["a"]}
    assert "truncated" in refusal("a.parquet", data[:-9]).detail


def test_parquet_without_its_extra_says_what_to_install(monkeypatch):
    data = as_parquet(text=["late"])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert ".[parquet]" in refusal("a.parquet", data).detail


def test_a_warehouses_types_are_read_as_stored():
    waited = pyarrow.array([2_000], pyarrow.duration("ns"))
    columns = {
        "text": ["late"],
        "until": [datetime.datetime(9999, 12, 31)],
        "fee": pyarrow.array([decimal.Decimal(0)], pyarrow.decimal128(38, 8)),
        "waited": waited,
        "steps": pyarrow.array(
            [[{"took": 1_500}]], pyarrow.list_(pyarrow.struct({"took": waited.type}))
        ),
    }
    out = io.BytesIO()
    pyarrow.parquet.write_table(
        pyarrow.table(columns), out, use_deprecated_int96_timestamps=True, store_schema=True
    )
    assert read("a.parquet", out.getvalue()).documents[0].cells == {
        "text": "late",
        "until": "9999-12-31T00:00:00",
        "fee": "0.00000000",
        "waited": "0:00:00.000002",
        "steps": [{"took": "0:00:00.000001"}],
    }


TEAMS = [["text", "team"], ["late", "Post"], ["torn"], ["overpaid"]]


def merged_xlsx():
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(Sheet=TEAMS)))
    book.active.merge_cells("B2:B3")
    return saved(book)


def merged_ods():
    rows = [ods_row(*row) for row in TEAMS]
    rows[1] = rows[1].replace("><text:p>Post", 'table:number-rows-spanned="2"><text:p>Post')
    return as_ods("".join(rows))


@pytest.mark.parametrize("make", [merged_xlsx, merged_ods, lambda: as_xls(TEAMS, [(1, 2, 1, 1)])])
def test_a_merged_cell_fills_its_rows(make):
    assert [row["team"] for row in read("upload", make()).each("cells")] == ["Post", "Post", ""]


def test_a_formula_without_a_saved_result_is_reported():
    result = read("a.xlsx", as_xlsx(Sheet=[*TICKETS, [3, '="torn"']]))
    assert "no saved result are blank (open the file and save it), from: row 4" in result.warnings


def test_an_old_workbook_reads_as_a_new_one():
    rows = [
        ["Tickets"],
        ["id", "text", "date", "paid"],
        [7, "late", datetime.date(2024, 3, 31), True],
    ]
    assert read("a.xls", as_xls(rows)).documents == read("a.xlsx", as_xlsx(Sheet=rows)).documents


def test_an_old_workbook_whose_sectors_loop_is_refused():
    data = bytearray(as_xls(TICKETS))
    root = data.index("Root Entry".encode("utf-16-le"))
    struct.pack_into("<ii", data, 60, 0, 1)  # the table of short sectors is sector 0,
    data[512:1024] = bytes(512)  # where each one leads to the first
    struct.pack_into("<ii", data, root + 116, 1, 512)  # they lie from sector 1 on
    struct.pack_into("<ii", data, root + 128 + 116, 0, 64)  # and the workbook is in them
    struct.pack_into("<i", data, 512 * (1 + struct.unpack_from("<i", data, 76)[0]), -2)
    assert "cannot be read as a workbook" in refusal("a.xls", bytes(data)).detail
