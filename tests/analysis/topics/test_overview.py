import zipfile
from collections import Counter
from io import BytesIO

import pytest

from app.text.split.clauses import clause_spans
from tests.support.api import LocalClient, ok
from tests.support.exploring import tagged_rows
from tests.support.models import infer, top_topic, topics
from tests.support.operating import key_header
from tests.support.tickets import THEMES, TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]


def quotes_of(client, model_id):
    return [topic["quotes"] for topic in topics(client, model_id)]


def sizes_of(client, model_id):
    return [topic["n_documents"] for topic in topics(client, model_id)]


def test_a_topic_has_its_count_and_three_of_its_own_texts(api, tickets_model):
    tops = [result["topics"][0]["topic"] for result in infer(api, tickets_model, *TEXTS)]
    for topic in topics(api, tickets_model):
        assert topic["n_documents"] == Counter(tops)[topic["topic"]]
        assert len(set(topic["quotes"])) == 3
        assert {tops[TEXTS.index(quote)] for quote in topic["quotes"]} == {topic["topic"]}
        alone = ok(api.get(f"/v1/models/{tickets_model}/topics/{topic['topic']}"))
        assert alone["quotes"] == topic["quotes"]


def test_copies_are_counted_but_quoted_once(api):
    copies = [{"text": f"Refund the charge on my card, invoice {number}."} for number in range(9)]
    model_id = api.train(api.upload([*TICKETS, *copies, *copies]), 3)
    assert sum(sizes_of(api, model_id)) == 78
    quotes = quotes_of(api, model_id)[top_topic(api, model_id, copies[0]["text"])]
    assert len(quotes) == 3
    assert sum(quote.startswith("Refund the charge") for quote in quotes) <= 1


@pytest.mark.parametrize("tags", ["one", "several"])
def test_a_long_document_gives_a_sentence_or_a_passage_on_its_topic(sqlite_api, tags):
    greeting = "Good morning to all of you over there, I hope that you are well.\n"
    letters = [greeting + " ".join(t[n : n + 5]) for t in THEMES.values() for n in range(15)]
    model_id = sqlite_api.train(sqlite_api.upload(letters), 3, tags_per_row=tags)
    clauses = {text[slice(*span)] for text in TEXTS for span in clause_spans(text, "en")}
    for quotes in quotes_of(sqlite_api, model_id):
        assert len(set(quotes)) == 3
        assert set(quotes) <= (set(TEXTS) if tags == "one" else clauses)


def test_tokens_are_quoted_without_their_repeats(api):
    documents = [{"tokens": sorted(text.lower().split() * 2)} for text in TEXTS]
    for quotes in quotes_of(api, api.train(api.upload(documents), 3)):
        assert [len(q.split()) - len(set(q.split())) for q in quotes] == [0, 0, 0]


def test_quotes_go_with_their_rows_and_counts_stay(api):
    corpus_id = api.upload(TICKETS)
    model_id = api.train(corpus_id, 3)
    before, sizes = quotes_of(api, model_id), sizes_of(api, model_id)
    replacement = {"id": TICKETS[TEXTS.index(before[0][0])]["id"], "text": "Withdrawn."}
    body = {"documents": [replacement], "on_duplicate_id": "replace"}
    ok(api.post(f"/v1/corpora/{corpus_id}/documents", json=body))
    assert quotes_of(api, model_id) == [before[0][1:], *before[1:]]
    assert api.delete(f"/v1/corpora/{corpus_id}").is_success
    assert (quotes_of(api, model_id), sizes_of(api, model_id)) == ([[], [], []], sizes)


def test_a_model_file_has_counts_and_no_quotes(api, tickets_model):
    file = api.get(f"/v1/models/{tickets_model}/export").content
    with zipfile.ZipFile(BytesIO(file)) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not [text for text in TEXTS if text.encode() in content]
    imported = ok(api.post("/v1/models/import", files={"file": file}))["id"]
    assert quotes_of(api, imported) == [[], [], []]
    assert sizes_of(api, imported) == sizes_of(api, tickets_model)


@pytest.mark.slow
def test_an_infer_key_gets_counts_and_no_quotes(start_api):
    api = start_api(auth="keys")
    api.headers.update(key_header(api.context.db))
    model_id = api.train(api.upload(TICKETS), 3)
    for scope, n_quotes in [("read", 3), ("infer", 0)]:
        with LocalClient(api.url, headers=key_header(api.context.db, scope)) as client:
            alone = ok(client.get(f"/v1/models/{model_id}/topics/0"))
            assert {len(t["quotes"]) for t in [alone, *topics(client, model_id)]} == {n_quotes}
            assert sum(sizes_of(client, model_id)) == 60


def test_a_share_is_of_the_rows_that_are_left(api):
    corpus_id = api.upload(TICKETS)
    model_id = api.train(corpus_id, 3)
    body = {"document_ids": [ticket["id"] for ticket in TICKETS[:12]]}
    ok(api.post(f"/v1/corpora/{corpus_id}/erasures", json=body))
    left = Counter(row["slda_topic"] for row in tagged_rows(api, f"/v1/models/{model_id}"))
    for topic in topics(api, model_id):
        count = left[topic["topic"]]
        assert (topic["n_documents"], topic["document_share"]) == (count, count / 48)
        assert len(set(topic["quotes"]).intersection(TEXTS[12:])) == 3
