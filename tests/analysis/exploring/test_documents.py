import pytest

from tests.support.api import ok, problem
from tests.support.exploring import append, imported_copy, mixes, tagged_rows
from tests.support.models import top_topic
from tests.support.tickets import THEMES, TICKETS

REPEATED = THEMES["login"][0]
LONG = "The courier lost my parcel. " + "\x00\x01 And so it is. " * 400
DOCUMENTS = [
    *TICKETS,
    *({"id": f"copy-{number}", "text": REPEATED} for number in range(29)),
    {"id": "long", "text": LONG, "date": "2024-03-31"},
    {"id": "tokens", "tokens": ["parcel", "courier"]},
    {"id": "blank", "text": ""},
]


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(DOCUMENTS), 3)


def ranked(api, model, topic, **query):
    return ok(api.get(f"/v1/models/{model}/topics/{topic}/documents", params=query))


def similar(api, model, **body):
    return ok(api.post(f"/v1/models/{model}/similar", json=body))


def ids(reply):
    return [item["id"] for item in reply["items"]]


def test_documents_are_ranked_by_the_probability_that_infer_gives(api, model):
    topic = top_topic(api, model, "refund invoice")
    reply = ranked(api, model, topic, limit=10)
    probabilities = [item["probability"] for item in reply["items"]]
    everyone = [mix[topic] for mix in mixes(api, model, [row["text"] for row in TICKETS])]
    assert probabilities == pytest.approx(sorted(everyone, reverse=True)[:10], abs=1e-6)
    assert {item["metadata"]["theme"] for item in reply["items"]} == {"billing"}
    assert {item["top_topic"] for item in reply["items"]} == {topic}
    assert reply["model_id"] == model


def test_pages_add_up_to_the_whole_list(api, model):
    whole, page = ranked(api, model, 0), ranked(api, model, 0, limit=7)
    seen = ids(page)
    while page["next_cursor"]:
        page = ranked(api, model, 0, limit=7, cursor=page["next_cursor"])
        seen += ids(page)
    assert seen == ids(whole)
    assert len(set(seen)) == whole["n_documents"] > 7
    assert ranked(api, model, 0, cursor="999")["items"] == []


def test_one_text_under_thirty_ids_is_shown_once(api, model):
    examples = ranked(api, model, top_topic(api, model, REPEATED))
    for reply in (examples, similar(api, model, text=REPEATED, top_n=100)):
        copies = [item for item in reply["items"] if item["text"] == REPEATED]
        assert [(item["id"], item["n_copies"]) for item in copies] == [("login-0", 30)]


@pytest.mark.parametrize("max_chars", [0, 1, 100, len(LONG) - 1, len(LONG)])
def test_a_long_text_comes_as_a_flagged_excerpt(api, model, max_chars):
    reply = ranked(api, model, top_topic(api, model, LONG), max_chars=max_chars)
    long = reply["items"][ids(reply).index("long")]
    assert LONG.startswith(long["text"])
    assert max_chars - 10 < len(long["text"]) <= max_chars
    assert long["truncated"] == (max_chars < len(LONG))
    assert long["date"] == "2024-03-31"


def test_ready_made_tokens_are_shown_and_searched_for(api, model):
    best = similar(api, model, tokens=["parcel", "courier"])["items"][0]
    assert (best["id"], best["text"]) == ("tokens", "parcel courier")


def test_a_text_is_nearest_to_itself_and_then_to_its_theme(api, model):
    items = similar(api, model, text=THEMES["billing"][3], top_n=8)["items"]
    scores = [item["similarity"] for item in items]
    assert scores == sorted(scores, reverse=True)
    assert next(i["similarity"] for i in items if i["id"] == "billing-3") == pytest.approx(1)
    assert [item["metadata"]["theme"] for item in items] == ["billing"] * 8


@pytest.mark.slow
def test_within_a_topic_shared_words_come_first(api, tickets_model):
    model = tickets_model
    evidence = {row["id"]: row["slda_evidence"] for row in tagged_rows(api, f"/v1/models/{model}")}
    for theme in THEMES:
        words = evidence[f"{theme}-5"]
        best, *others = similar(api, model, tokens=words)["items"]
        assert set(evidence[best["id"]]) == set(words)
        assert best["similarity"] > others[-1]["similarity"] + 0.1


def test_a_document_matches_neither_itself_nor_its_copies(api, model):
    reply = similar(api, model, document_id="copy-3", top_n=5)
    assert [item["metadata"]["theme"] for item in reply["items"]] == ["login"] * 5
    assert REPEATED not in [item["text"] for item in reply["items"]]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"text": ""}, "empty"),
        ({"document_id": "blank"}, "empty"),
        ({"text": "zorblax quux"}, "no_known_words"),
    ],
)
def test_a_query_without_topics_matches_nothing(api, model, query, status):
    reply = similar(api, model, **query)
    assert (reply["status"], reply["items"]) == (status, [])


def test_bad_requests_name_their_fault(api, model):
    path = f"/v1/models/{model}"
    for body in ({}, {"text": "a", "document_id": "b"}, {"text": "a", "top_n": 0}):
        problem(api.post(f"{path}/similar", json=body), 422)
    assert (
        "'\\x00'" in problem(api.post(f"{path}/similar", json={"document_id": "\0"}), 404)["detail"]
    )
    for topic in (3, -1, 10**30):
        assert "0 to 2" in problem(api.get(f"{path}/topics/{topic}/documents"), 404)["detail"]
    for query in ("cursor=x", "max_chars=-1", "max_chars=10001"):
        problem(api.get(f"{path}/topics/0/documents?{query}"), 422)


@pytest.mark.slow
def test_replaced_rows_leave_their_topic_and_appended_ones_join_theirs(api):
    corpus = api.upload([*TICKETS, {"id": "twin", "text": REPEATED}])
    model = api.train(corpus, 3)
    topic = top_topic(api, model, REPEATED)
    assert "login-0" in ids(ranked(api, model, topic))

    append(api, corpus, [{"id": "login-0", "text": "Redacted"}, {"id": 7, "text": "my password"}])
    reply = ranked(api, model, topic)
    assert {"login-0", "7"} & set(ids(reply)) == {"7"}
    assert reply["items"][ids(reply).index("twin")]["n_copies"] == 1
    assert {"login-0", "7"} & set(ids(ranked(api, model, topic, latest=False))) == {"login-0"}
    assert similar(api, model, document_id=7)["items"][0]["top_topic"] == topic


def test_without_its_corpus_a_model_infers_but_has_no_documents(api):
    corpus = api.upload(TICKETS)
    model = api.train(corpus, 3)
    ranked(api, model, 0)  # what this caches must not outlive the corpus
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    for model_id, cause in [(model, "deleted"), (imported_copy(api, model), "imported")]:
        path = f"/v1/models/{model_id}"
        routes = ("topics/0/documents", "trends", "assignments", "doc-topics")
        replies = [api.get(f"{path}/{route}") for route in routes]
        for reply in [*replies, api.post(f"{path}/similar", json={"text": "refund"})]:
            assert cause in problem(reply, 410, "corpus_deleted")["detail"]
        assert len(mixes(api, model_id, ["refund"])[0]) == 3
        assert api.get(f"{path}/topic-terms").status_code == 200
