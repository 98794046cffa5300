import pytest

from tests.readers.support import as_ods, ods_row, read

COMMENT = "<office:annotation><text:p>See Ann</text:p></office:annotation>"


def cell(kind, value, content):
    name = f"{kind}-value" if kind in ("date", "time", "boolean") else "value"
    typed = f'office:value-type="{kind}" office:{name}="{value}"'
    return f"<table:table-cell {typed}>{COMMENT}<text:p>{content}</text:p></table:table-cell>"


@pytest.mark.parametrize(
    ("kind", "value", "content", "expected"),
    [
        ("float", "2134", "02134", "02134"),
        ("float", "21340001", "02134-0001", "02134-0001"),
        ("float", "12.5", "12,50", "12.50"),
        ("float", "12.345", "12.35", "12.345"),
        ("float", "1000", "1.000", "1000"),
        ("percentage", "0.5", "50%", "50%"),
        ("percentage", "0.075", "7,5\xa0%", "7.5%"),
        ("percentage", "0.1234", "12%", "12.34%"),
        ("currency", "1200", "$1,200.00", "1200"),
        ("date", "2024-03-31T14:05:00.5", "31/03/24", "2024-03-31 14:05:00"),
        ("time", "PT26H05M00S", "26:05", "26:05:00"),
        ("float", "1", "TRUE", "TRUE"),
        ("boolean", "true", "WAHR", "TRUE"),
        (
            "string",
            "",
            'a<text:s text:c="2"/><text:span>b</text:span></text:p><text:p>c',
            "a  b\nc",
        ),
    ],
)
def test_a_cell_reads_as_it_is_shown_where_that_is_exact(kind, value, content, expected):
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    row = cell("string", "", "late") + gap + cell(kind, value, content)
    data = as_ods(ods_row("text", "a", "b", "value") + f"<table:table-row>{row}</table:table-row>")
    assert read("a.ods", data, date_column="none").each("metadata") == [
        {"a": "", "b": "", "value": expected}
    ]
