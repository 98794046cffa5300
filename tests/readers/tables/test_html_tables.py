import pytest

from tests.readers.support import read, refusal

PAGE = """<html><head><style>td {mso-number-format: "<td>"}</style></head><body>
<table><tr><td>Open cases</table>
<TABLE border=1><tr><th>ID</th><th colspan="2">Team</th><th>Description</th></tr>
<tr><td>007<td rowspan=2>Zürich<td>a<td>Late &amp; wet<br>again
<tr><td>008</td><td>b</td><td>Charged <table><tr><td>twice</td></tr></table></td></tr>
</TABLE></body></html>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_html_table_named_xls_is_a_sheet(encoding):
    result = read("a.xls", PAGE.encode(encoding))
    assert result.each("text") == ["Late & wet\nagain", "Charged\ntwice"]
    assert result.each("id") == ["007", "008"]
    assert [cells["Team"] for cells in result.each("metadata")] == ["Zürich"] * 2
    assert result.read_as.sheets == ["Table 1", "Table 2"]


def test_spans_count_towards_the_size():
    page = "<table>" + "<tr><td colspan=999999 rowspan=999999>a" * 99
    assert refusal("a.xls", page).status == 413
