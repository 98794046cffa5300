import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.support import as_csv, read, refusal

HEADER = ["id", "text", "channel"]
ROWS = [
    ["007", 'Café: I was "charged" twice,\nand it’s €5; sorry', "email"],
    ["7", "NA", "web"],
    ["8", "null", "web"],
    ["9", "404", "phone"],
]
CLEAN = as_csv([HEADER, *ROWS])
BODY = as_csv(ROWS)


def rows_of(result):
    return [[each.id, each.text, *each.metadata.values()] for each in result.documents]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_every_way_of_saving_gives_the_same_rows(delimiter, line_end, encoding):
    data = as_csv([HEADER, *ROWS], delimiter).replace("\n", line_end).encode(encoding)
    result = read("tickets.csv", data)
    assert rows_of(result) == ROWS
    assert result.read_as.delimiter == delimiter
    assert bool(result.warnings) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        ("Tickets of March\n\n" + CLEAN, "above the header"),
        ("Tickets,,\nExported:,2024-04-01,\n,,\n" + CLEAN, "above the header"),
        ("Tickets, all of them\n" + CLEAN, "above the header"),
        ("Date:,2024-04-01\n" + CLEAN, "above the header"),
        (" ID ,TEXT, Channel\n" + BODY, ""),
        ("id,text,channel\n\n,,\n" + BODY + "\n  \n", "Blank rows are skipped: line 2"),
        ("sep=;\n" + as_csv([HEADER, *ROWS], ";"), ""),
        (as_csv([[*row, ""] for row in [HEADER, *ROWS]]), ""),
        (CLEAN + "\x1a", ""),
        (gzip.compress(CLEAN.encode()), ""),
    ],
)
@pytest.mark.parametrize("name", ["tickets.csv", "export.txt"])
def test_clutter_does_not_change_the_rows(name, data, warning):
    result = read(name, data)
    assert rows_of(result) == ROWS
    assert warning in result.warnings if warning else not result.warnings


def test_spaces_after_delimiters_are_padding():
    result = read("a.csv", 'id, text, tag\n1, "late, again", web\n')
    assert rows_of(result) == [["1", "late, again", "web"]]


def test_cells_are_kept_as_uploaded_and_in_order():
    [document] = read("a.csv", 'b,Text,id,a\r\n 1.0 ,"x\r\ny\0", 7 ,\r\n').documents
    assert [*document.cells.items()] == [
        ("b", " 1.0 "),
        ("Text", "x\r\ny\0"),
        ("id", " 7 "),
        ("a", ""),
    ]
    assert (document.id, document.text) == ("7", "x\ny\0")
    assert document.metadata == {"b": " 1.0 ", "a": ""}


def test_a_row_with_an_id_and_no_text_keeps_its_place():
    result = read("a.csv", "id,text\n1,first\n2,\n3,third\n")
    assert rows_of(result) == [["1", "first"], ["2", ""], ["3", "third"]]
    assert "no text are kept: line 3" in result.warnings


@pytest.mark.parametrize("header", ["text\n", "Feedback\n", "Survey of 2024\nComment\n", ""])
def test_one_column_is_not_cut_at_its_commas(header):
    texts = ["Hello, where is my parcel today?", "Well, the card was charged twice."]
    result = read("a.csv", header + "\n".join(texts))
    assert result.each("text") == texts
    assert result.read_as.delimiter is None


def test_a_quoted_blank_in_one_column_is_a_row():
    assert read("a.csv", 'text\none\n""\n\ntwo\n').each("text") == ["one", "", "two"]


def test_a_first_row_of_data_is_not_taken_for_a_header():
    data = "t-1,comment,the parcel is late\nt-2,comment,the card was charged\nt-3,bug,no login\n"
    result = read("a.csv", data)
    assert result.each("text") == ["the parcel is late", "the card was charged", "no login"]
    assert result.read_as.header_row == 0
    assert "No header was found" in result.warnings


def test_a_cell_that_says_text_does_not_make_its_row_the_header():
    result = read("a.csv", "who,kind,story\nAnn,text,late and torn\nBo,text,lost for good\n")
    assert result.each("text") == ["late and torn", "lost for good"]


def test_a_lone_unfamiliar_header_is_reported():
    assert "taken for the header" in read("a.csv", "late parcel\nlost card\n").warnings


def test_a_long_name_with_accents_is_a_header():
    assert len(read("a.csv", "Nr;Kundenäußerungen\n1;Das Paket kam spät\n").documents) == 1


def test_a_surveys_questions_are_a_header():
    question = "What did you like least about the delivery?"
    result = read("a.csv", f"Score,{question}\n4,It was late again\n2,The box was torn\n")
    assert result.read_as.text_columns == [question]


def test_the_caller_can_overrule_each_guess():
    data = "a:b\nx:y\n1:two\n"
    result = read("a.dat", data, delimiter=":", header_row=2, text_columns=["y"], id_column="x")
    assert rows_of(result) == [["1", "two"]]
    assert len(read("a.csv", "text\nlate\n", header_row=0).documents) == 2
    assert refusal("a.csv", data, header_row=9).field == "header_row"


def test_repeated_and_blank_headers_keep_every_cell():
    result = read("a.csv", "text,tag,tag,,tag (2)\nlate,a,b,c,d\n")
    assert result.each("metadata") == [
        {"tag": "a", "tag (3)": "b", "column 4": "c", "tag (2)": "d"}
    ]
    assert "blank or repeated name" in result.warnings


def test_a_short_row_is_filled_and_a_long_one_refused():
    result = read("a.csv", "id,text,tag\n1,late\n2,lost,a\n")
    assert rows_of(result) == [["1", "late", ""], ["2", "lost", "a"]]
    assert "Short rows were filled with blank cells: line 2" in result.warnings
    problem = refusal("a.csv", "id,text,tag\n1,lost,a\n2,late, again,b\n")
    assert "Line 3 of 'a.csv' has 4 cells" in problem.detail


@pytest.mark.parametrize("rest", ["3,fine\n", '3,"fine"\n'])
def test_an_unclosed_quote_is_refused_by_its_line(rest):
    problem = refusal("a.csv", 'id,text\n1,"two\nlines"\n2,"open\n' + rest)
    assert problem.status == 422
    assert "line 4" in problem.detail
    assert "unclosed quote" in problem.detail


def test_quotes_in_unquoted_tsv_do_not_merge_rows():
    texts = ['"Never again', "fine", 'a screen of 15"']
    result = read("a.tsv", "id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)))
    assert result.each("text") == texts
    assert "kept as text" in result.warnings


def test_a_cell_may_be_longer_than_the_csv_modules_default():
    text = "word " * 100_000
    assert read("a.csv", f"id,text\n1,{text}\n").each("text") == [text]


@given(
    st.lists(st.text('ab ,;|\t"\né\0', max_size=12), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_comes_back(texts, delimiter):
    rows = [[str(number), text] for number, text in enumerate(texts)]
    data = as_csv([["id", "text"], *rows], delimiter)
    # A few letters among NULs could be UTF-16.
    assert rows_of(read("a.csv", data, encoding="utf-8" if "\0" in data else None)) == rows


def test_the_headers_of_joined_files_are_no_documents():
    assert read("a.csv", "id,text\n1,late\nid,text\n2,lost\n").each("text") == ["late", "lost"]


def test_a_table_copied_from_markdown_loses_its_fence():
    assert read("a.csv", "```csv\nid,text\n1,late\n2,lost\n```\n").each("id") == ["1", "2"]
