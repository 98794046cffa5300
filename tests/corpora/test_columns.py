import pytest

from app.corpora.rows import read_batches
from tests.corpora.support import append, documents_of, send
from tests.support.api import ok, problem


def test_headers_that_differ_in_case_or_spacing_are_one_column(api):
    corpus_id = ok(send(api, "ID,Body,Sales Team\n1,late,a\n"))["id"]
    reply = ok(send(api, "id,BODY,sales_team\n2,lost,b\n", corpus_id))
    ok(append(api, corpus_id, [{"text": "wet", "metadata": {"salesTeam": "c"}}]))
    assert reply["columns"] == reply["read_as"]["columns"] == ["ID", "Body", "Sales Team"]
    assert (reply["read_as"]["id_column"], reply["read_as"]["text_columns"]) == ("ID", ["Body"])
    assert "The column 'sales_team' was joined to 'Sales Team'." in reply["warnings"]
    found = [each["metadata"] for each in documents_of(api, corpus_id)]
    assert found == [{"Sales Team": team} for team in "abc"]


def test_a_column_without_a_role_gets_none_under_another_spelling(api):
    corpus_id = ok(send(api, "ID,text\n1,late\n", id_column="none"))["id"]
    assert ok(send(api, "id,text\n1,lost\n", corpus_id))["read_as"]["id_column"] is None


def test_a_column_named_like_the_stored_kinds_is_kept(api):
    corpus_id = api.upload([{"text": "late", "metadata": {"\0": "tv"}}])
    [batch] = read_batches(api.context.db, corpus_id, 1)
    assert batch[0].cells == {"text": "late", "\0": "tv"}


def test_the_files_of_one_upload_share_their_columns_too(api):
    files = [("file", ("a.csv", "text,Team\nlate,a\n")), ("file", ("b.csv", "Text,team\nwet,b\n"))]
    assert ok(api.post("/v1/corpora", files=files))["columns"] == ["text", "Team"]


def test_columns_of_one_file_and_names_that_differ_otherwise_stay_apart(api):
    corpus_id = ok(send(api, "text,Tag,C++,key\nlate,a,b,c\n"))["id"]
    ok(send(api, "text,tag,TAG,C#,_key\nlost,d,e,f,g\n", corpus_id))
    expected = {"Tag": "d", "TAG": "e", "C#": "f", "_key": "g"}
    assert documents_of(api, corpus_id)[1]["metadata"] == expected


def test_a_corpus_tells_which_columns_can_group_a_trend(api):
    rows = "".join(f"{n},late,2024-01-01,{n % 2},{n}@example.com,x,\n" for n in range(4000))
    corpus_id = ok(send(api, "id,text,date,team,email,same,blank\n" + rows))["id"]
    reply = ok(api.get(f"/v1/corpora/{corpus_id}/columns"))
    assert reply["n_dated"] == 4000
    assert [tuple(column.values()) for column in reply["items"]] == [
        ("id", "id", None, False),
        ("text", "text", None, False),
        ("date", "date", None, False),
        ("team", "metadata", 2, True),
        ("email", "metadata", 2000, False),
        ("same", "metadata", 1, False),
        ("blank", "metadata", 0, False),
    ]


def test_the_fields_of_appended_json_have_their_roles(api):
    corpus_id = ok(send(api, "body,team\nlate,a\n"))["id"]
    ok(append(api, corpus_id, [{"id": "x", "text": "lost", "date": "2024-01-01"}]))
    roles = [each["role"] for each in ok(api.get(f"/v1/corpora/{corpus_id}/columns"))["items"]]
    assert roles == ["text", "metadata", "id", "text", "date"]


def test_a_new_corpus_can_be_read_like_another(api):
    first = ok(send(api, "text,b,date\nlate,lost,13/02/2024\n", text_columns="b"))["id"]
    second = "text,B,date\ntorn,wet,01/02/2024\n"
    [document] = documents_of(api, ok(send(api, second, read_like=first))["id"])
    assert (document["text"], document["date"]) == ("wet", "2024-02-01")
    problem(send(api, second, read_like="cor_none"), 404)


@pytest.mark.parametrize("document_id", [".", "..", "a/../b", "a&b #+"])
def test_a_document_of_any_id_can_be_opened(api, document_id):
    path = f"/v1/corpora/{api.upload([{'id': document_id, 'text': 'late'}])}/document"
    assert ok(api.get(path, params={"id": document_id}))["id"] == document_id
    problem(api.get(path, params={"id": "other"}), 404)
