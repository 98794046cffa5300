import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest

from app.core.errors import Problem
from app.exports.layouts import AddedColumns
from app.exports.rows import TaggedRows
from app.tagging.filters import RowFilter, matching
from app.tagging.tagging import model_tagging
from tests.support.api import ok, problem
from tests.support.exploring import append, csv_rows, download, mixes, tagged_rows
from tests.support.tickets import TICKETS

ADDED = [
    f"slda_{n}"
    for n in ("topic", "name", "theme", "probability", "evidence", "fit", "status", "unsure")
] + ["slda_sentiment", "slda_tags"]
HEADER = ["id", "=amount", "text", "date"]
ODD_ROWS = [
    ["blank", "", "", ""],
    ["stop", "-12.50", "the and of", "1850-06-01"],
    ["marks", "+1", "?!", "2024-03-31"],
    ["007", "-1+2", "NA", ""],
    ["7", "@me", "404", ""],
    ["accents", "1", 'Un "résumé";\nrefund déjà', ""],
    ["formula", "2", "=1+1 refund <script>", ""],
    ["long", "3", "parcel courier" + " and so it is" * 3000, ""],
]
TICKET_ROWS = [[ticket["id"], "5", ticket["text"], "2024-01-02"] for ticket in TICKETS]
COPIES = [[f"copy-{n}", "5", TICKETS[0]["text"], "2024-01-02"] for n in range(29)]
ROWS = [*TICKET_ROWS[:30], *ODD_ROWS, *TICKET_ROWS[30:], *COPIES]


def upload_file(api, name, content):
    return ok(api.post("/v1/corpora", files={"file": (name, content)}), 201)["id"]


def as_csv(rows, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    return text.getvalue().encode(encoding)


def workbook_of(response):
    return openpyxl.load_workbook(io.BytesIO(response.content))


@pytest.fixture(scope="module")
def model(api):
    return api.train(upload_file(api, "tickets.csv", as_csv([HEADER, *ROWS], "cp1252")), 3)


@pytest.fixture(scope="module")
def path(api, model):
    for topic in range(3):
        label = {"name": f"=name {topic}", "theme": "-theme"}
        ok(api.patch(f"/v1/models/{model}/topics/{topic}", json=label))
    return f"/v1/models/{model}"


def test_every_row_and_column_comes_back_as_it_was_and_in_order(api, path):
    rows = tagged_rows(api, path)
    assert {tuple(row) for row in rows} == {(*HEADER, *ADDED)}
    assert [[row[name] for name in HEADER] for row in rows] == ROWS


def test_each_row_has_what_infer_says_of_it(api, model, path):
    rows = tagged_rows(api, path)
    inferred = ok(api.post(f"{path}/infer", json={"documents": [row[2] for row in ROWS]}))
    for row, result in zip(rows, inferred["results"], strict=True):
        [top] = result["topics"][:1] or [dict.fromkeys(["topic", "name", "probability"])]
        assert (row["slda_status"], row["slda_topic"]) == (result["status"], top["topic"])
        assert (row["slda_name"], row["slda_unsure"]) == (top["name"], result["unsure"])
        assert row["slda_probability"] == pytest.approx(top["probability"], abs=1e-6)
    by_id = {row["id"]: row for row in rows}
    assert {by_id[name]["slda_status"] for name in ("blank", "stop", "marks")} == {"empty"}
    assert {"parcel", "courier"} & set(by_id["long"]["slda_evidence"])
    assert len({str([row[name] for name in ADDED]) for row in [rows[0], *rows[-29:]]}) == 1


@pytest.mark.parametrize(("name", "delimiter"), [("comma", ","), ("semicolon", ";"), ("tab", "\t")])
def test_csv_opens_in_excel_with_its_accents_and_without_formulas(
    api, model, path, name, delimiter
):
    response = download(api, f"{path}/assignments", delimiter=name)
    assert response.content.startswith(b"\xef\xbb\xbf")
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert f'filename="{model}-assignments.csv"' in response.headers["content-disposition"]
    assert response.headers["slda-model-id"] == model
    rows = csv_rows(response, delimiter)
    assert list(rows[0]) == ["id", "'=amount", "text", "date", *ADDED]
    assert [row["id"] for row in rows] == [row[0] for row in ROWS]
    odd = rows[30:38]
    assert [row["'=amount"] for row in odd[1:5]] == ["-12.50", "+1", "'-1+2", "'@me"]
    assert [row["text"] for row in odd[5:]] == [
        ODD_ROWS[5][2],
        f"'{ODD_ROWS[6][2]}",
        ODD_ROWS[7][2],
    ]
    assert (rows[0]["slda_name"][:6], rows[0]["slda_theme"]) == ("'=name", "'-theme")


def test_xlsx_keeps_text_as_text_and_marks_and_reports_a_cut(api, path):
    response = download(api, f"{path}/assignments", format="xlsx")
    book = workbook_of(response)
    assert "f" not in {cell.data_type for row in book["Rows"] for cell in row}
    header, *rows = book["Rows"].values
    assert list(header) == [*HEADER, *ADDED]
    assert [row[0] for row in rows] == [row[0] for row in ROWS]
    odd = rows[30:38]
    assert [row[2] for row in odd[3:7]] == [row[2] for row in ODD_ROWS[3:7]]
    assert [row[3] for row in odd[1:3]] == ["1850-06-01", datetime(2024, 3, 31)]
    assert rows[0][5] == f"=name {rows[0][4]}"

    assert len(odd[7][2]) == 32_767
    assert odd[7][2].endswith("[…cut]")
    [note] = json.loads(response.headers["slda-warnings"])
    assert "1 (Rows!C39)" in note
    assert list(book["Notes"].values) == [(note,)]


def test_a_workbook_gets_its_numbers_and_dates_back(api):
    rows = [
        (str(n), ticket["text"], n - 0.5, datetime(2024, 3, 1, 8, n), "0042")
        for n, ticket in enumerate(TICKETS)
    ]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "text", "amount", "closed", "zip"), *rows]:
        book.active.append(row)
    book.save(file)
    model = api.train(upload_file(api, "tickets.xlsx", file.getvalue()), 3)
    exported = workbook_of(download(api, f"/v1/models/{model}/assignments", format="xlsx"))
    assert [row[:5] for row in exported["Rows"].values][1:] == rows
    assert exported.sheetnames == ["Rows"]


def test_later_rows_are_tagged_and_a_replacement_keeps_its_place(api):
    corpus = api.upload(TICKETS)
    path = f"/v1/models/{api.train(corpus, 3)}"
    before = tagged_rows(api, path)
    extra = {"big": 2**60, "nested": {"a": ["é"]}, "flag": True}
    later = [{"id": "billing-1", "text": "new\u2028text"}, {"text": "parcel", "metadata": extra}]
    append(api, corpus, later)

    rows = tagged_rows(api, path, with_id=True)
    documents = ok(api.get(f"/v1/corpora/{corpus}/documents"))["items"]
    assert [row.pop("slda_id") for row in rows] == [document["id"] for document in documents]
    assert [rows[0], *rows[2:60]] == [before[0], *before[2:]]
    assert rows[1].items() >= later[0].items()
    assert rows[60].items() >= {"text": "parcel", **extra, "slda_evidence": ["parcel"]}.items()
    assert tagged_rows(api, path, latest=False) == before

    response = download(api, f"{path}/assignments")
    assert "slda-warnings" not in response.headers
    assert [csv_rows(response)[60][name] for name in extra] == [str(2**60), '{"a": ["é"]}', "true"]
    assert csv_rows(download(api, f"{path}/doc-topics"))[-1]["docname"] == documents[-1]["id"]


def test_an_export_that_is_uploaded_again_loses_no_column(api):
    old = {"slda_topic": "a", "uploaded_slda_topic": "b", "SLDA_Status": "c"}
    model = api.train(api.upload([{**ticket, "metadata": old} for ticket in TICKETS]), 3)
    response = download(api, f"/v1/models/{model}/assignments")
    row = csv_rows(response)[0]
    kept = ["uploaded_uploaded_slda_topic", "uploaded_slda_topic", "uploaded_SLDA_Status"]
    assert list(row) == ["id", "text", *kept, *ADDED]
    assert [row[name] for name in [*kept, "slda_status"]] == ["a", "b", "c", "ok"]
    assert "uploaded_" in response.headers["slda-warnings"]


def test_a_corpus_deleted_during_an_export_does_not_pass_for_a_short_one(api):
    corpus = api.upload(TICKETS)
    tagging = model_tagging(api.context, api.train(corpus, 3))
    records = TaggedRows(
        tagging, matching(tagging, RowFilter()), AddedColumns(tagging), with_id=False
    ).records()
    next(records)
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    with pytest.raises(Problem, match="has been deleted"):
        list(records)


def test_comprehend_topic_terms(api, path):
    response = download(api, f"{path}/topic-terms")
    assert response.content.startswith(b"topic,term,weight\r\n")
    topics = ok(api.get(f"{path}/topics?top_n=10"))["items"]
    assert [(int(r["topic"]), r["term"], float(r["weight"])) for r in csv_rows(response)] == [
        (topic["topic"], word["word"], pytest.approx(word["probability"], rel=1e-5))
        for topic in topics
        for word in topic["words"]
    ]


def test_comprehend_doc_topics(api, model, path):
    response = download(api, f"{path}/doc-topics")
    assert response.content.startswith(b"docname,topic,proportion\r\n")
    found = {(r["docname"], int(r["topic"])): float(r["proportion"]) for r in csv_rows(response)}
    wanted = {
        (row[0], topic): share
        for row, mix in zip(ROWS, mixes(api, model, [row[2] for row in ROWS]), strict=True)
        for topic, share in enumerate(mix)
        if share >= 0.01
    }
    assert found == pytest.approx(wanted, abs=1e-6)


def test_an_unknown_format_is_answered_with_the_known_ones(api, path):
    assert "'xlsx'" in problem(api.get(f"{path}/assignments?format=xls"), 422)["detail"]
