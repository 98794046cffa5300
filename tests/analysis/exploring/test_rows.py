import pytest

from tests.support.api import ok, problem
from tests.support.exploring import append, csv_rows, download, tagged_rows, with_unsure_tags
from tests.support.tickets import TICKETS

TEXTS = {
    "fee": "I was charged a FEE at the café.",
    "fees": "Fees, and more charges!",
    "feel": "I feel that this policy is fine",
    "police": "The police took my e-mail AND (NOT) my card",
    "german": "Die Straße in Łódź",
    "chinese": "我的银行卡丢了，请帮忙",
    "thai": "บัตรของฉันหาย",
    "hindi": "मेरा कार्ड खो गया",
    "russian": "Ещё одна Карта 😡",
    "code": "Crash in C++ and \x00 nowhere else",
    "sharp": "Crash in C#",
    "huge": "alpha "
    + "ha " * 3_000
    + "omega "
    + "x" * 40_000
    + " "
    + " ".join(f"w{n}" for n in range(20_000)),
    "blank": "",
}
OWN = [
    {
        "id": name,
        "text": text,
        "date": f"2031-03-01T{23 - n:02}:00:00Z",
        "metadata": {"Time: zone": "a:b" if n < 2 else "", "Plan": ["Pro", " pro", "Free"][n % 3]},
    }
    for n, (name, text) in enumerate(TEXTS.items())
]


@pytest.fixture(scope="module")
def model(api):
    corpus = api.upload([*TICKETS, *OWN[::-1], {"id": "tokens", "tokens": ["zebra", "crossing"]}])
    api.upload([{"id": "other", "text": "fee"}])
    return f"/v1/models/{api.train(corpus, 3)}"


def rows(api, path, **query):
    return ok(api.get(f"{path}/documents", params={"limit": 1000, **query}))


def ids(api, path, **query):
    return [item["id"] for item in rows(api, path, **query)["items"]]


SEARCHES = {
    "fee": "fee fees",
    "CHARGING fees": "fee fees",
    '"fees"': "fees",
    "fee*": "fee fees feel",
    "policies": "feel",
    "cafe": "fee",
    "cafe\u0301": "fee",
    "STRASSE lodz": "german",
    '"a fee at"': "fee",
    "“fee a”": "",
    '"fee': "fee fees",
    "E-Mail": "police",
    "AND NOT ( police": "police",
    "police OR fee": "",
    "-police ^card: {my} \\ '&|!": "police",
    "银行卡": "chinese",
    "丢": "chinese",
    "行银": "",
    "หาย": "thai",
    "कार्ड": "hindi",
    "еще карта": "russian",
    "😡": "russian",
    "c++": "code",
    "c#": "sharp",
    "\x00nowhere": "code",
    "alpha w19999": "huge",
    '"ha omega"': "huge",
    '"w3998 w3999 w4000 w4001"': "huge",
    "xxxx*": "huge",
    "w19999 fee": "",
    "zebras": "tokens",
}


def test_words_are_found_alike_on_both_databases(api, model):
    found = {q: set(ids(api, model, q=q)) & {*TEXTS, "tokens", "other"} for q in SEARCHES}
    assert found == {q: set(names.split()) for q, names in SEARCHES.items()}


def test_a_search_without_words_says_so_and_a_blank_one_is_none(api, model):
    reply = rows(api, model, q="*?")
    assert (reply["n_matching"], reply["topic_counts"]) == (0, [])
    assert "no letter" in reply["warnings"][0]
    assert rows(api, model, q=" ")["n_matching"] == len(TICKETS) + len(OWN) + 1


def test_rows_and_counts_agree_with_the_export(api, model):
    exported = {row["slda_id"]: row for row in tagged_rows(api, model, with_id=True)}
    reply = rows(api, model)
    for item in reply["items"]:
        row = exported[item["id"]]
        assert [item[name] for name in ("top_topic", "evidence", "unsure", "status")] == [
            row[f"slda_{name}"] for name in ("topic", "evidence", "unsure", "status")
        ]
    tops = [row["slda_topic"] for row in exported.values()]
    assert {c["topic"]: c["count"] for c in reply["topic_counts"]} == {
        topic: tops.count(topic) for topic in range(3)
    }
    assert reply["n_without_topic"] == tops.count(None) > 0
    probabilities = [item["probability"] or 0 for item in reply["items"]]
    assert probabilities == sorted(probabilities, reverse=True)
    one = rows(api, model, topic=[0, 2])
    assert one["n_matching"] == tops.count(0) + tops.count(2) == len(one["items"])
    assert one["topic_counts"] == reply["topic_counts"]


def test_columns_and_dates_filter(api, model):
    names = list(TEXTS)
    assert set(ids(api, model, where="plan:PRO")) == set(names) - set(names[2::3])
    assert set(ids(api, model, where=["plan:pro", "Plan:free"])) == set(names)
    assert set(ids(api, model, where=["plan:pro", "Time: zone:a:b"])) == {"fee", "fees"}
    assert len(ids(api, model, where="plan:")) == len(TICKETS) + 1
    assert rows(api, model, where="plan:gold")["warnings"] == ["No row has 'gold' in 'Plan'."]
    assert ids(api, model, order="date", **{"from": "2031"}) == names
    tokyo = {"from": "2031-03-02", "time_zone": "Asia/Tokyo"}
    assert ids(api, model, order="date", **tokyo) == names[:9]


@pytest.mark.parametrize(
    ("field", "value"),
    [("where", "plan"), ("where", "size:3"), ("topic", 3), ("to", "May"), ("q", "x" * 201)],
)
def test_a_bad_filter_is_refused_by_name(api, model, field, value):
    for route in ("documents", "trends", "assignments", "doc-topics"):
        assert problem(api.get(f"{model}/{route}", params={field: value}), 422)["field"] == field


def test_trends_and_exports_take_the_same_filters(api, model):
    theme = TICKETS[0]["metadata"]["theme"]
    asked = {"q": "my", "where": f"theme:{theme}", "unsure": False}
    wanted = ids(api, model, **asked)
    assert 0 < len(wanted) < len(ids(api, model, q="my"))
    exported = [row["id"] for row in tagged_rows(api, model, **asked)]
    assert exported == [row["id"] for row in TICKETS if row["id"] in wanted]
    listed = csv_rows(download(api, f"{model}/doc-topics", **asked))
    assert {row["docname"] for row in listed} == set(wanted)
    (group,) = ok(api.get(f"{model}/trends", params={"by": "all", **asked}))["items"]
    assert group["n_documents"] == len(wanted)


def test_the_queue_has_each_text_once_and_the_closest_calls_first(sqlite_api):
    model, inferred = with_unsure_tags(sqlite_api)
    items = rows(sqlite_api, f"/v1/models/{model}", order="uncertain")["items"]
    assert len({item["text"] for item in items}) == len(items)
    assert sum(item["n_copies"] for item in items) == len(inferred)
    mixes = [[topic["probability"] for topic in item["topics"]] + [0] for item in items]
    leads = [round(mix[0] - mix[1], 5) for mix in mixes]
    assert leads == sorted(leads)
    assert items[0]["id"].startswith("mixed")


def test_a_batch_is_searched_and_a_refused_append_leaves_no_words(api, model):
    corpus = api.upload([{"id": "a", "text": "old parcel"}, {"id": "b", "text": "late parcel"}])
    refused = [{"id": f"n{n}", "text": "ghost"} for n in range(1_001)] + [{"id": "a", "text": ""}]
    problem(api.post(f"/v1/corpora/{corpus}/documents", json={"documents": refused}), 422)
    append(api, corpus, [{"id": "a", "text": "new parcel"}])
    batch = f"/v1/batches/{ok(api.post(f'{model}/batches', json={'corpus_id': corpus}))['id']}"
    api.run_jobs()
    found = [sorted(ids(api, batch, q=q)) for q in ("parcel", "new", "old", "ghost")]
    assert found == [["a", "b"], ["a"], [], []]


def test_pages_of_large_rows_are_small_and_miss_nothing(sqlite_api):
    large = [
        {"text": f"{row['text']} {n}", "metadata": {"log": "é" * 40_000}}
        for n, row in enumerate(TICKETS[:60])
    ]
    model = f"/v1/models/{sqlite_api.train(sqlite_api.upload(large), 1)}"
    for route in ("documents", "topics/0/documents"):
        seen, query = [], {}
        while query.get("cursor", "") is not None:
            response = sqlite_api.get(f"{model}/{route}", params=query)
            assert len(response.content) < 2_100_000
            seen += [item["id"] for item in response.json()["items"]]
            query = {"cursor": response.json()["next_cursor"]}
        assert len(seen) == len(set(seen)) == 60


def test_rows_that_a_person_has_settled_leave_the_queue(sqlite_api):
    model = f"/v1/models/{with_unsure_tags(sqlite_api)[0]}"
    first, *others = ids(sqlite_api, model, order="uncertain")
    edit = {"op": "assign", "topic": 0, "document_ids": [first]}
    edited = f"/v1/models/{ok(sqlite_api.post(f'{model}/edits', json={'edits': [edit]}))['id']}"
    assert sorted(ids(sqlite_api, edited, order="uncertain")) == sorted(others)
    assert [row["id"] for row in rows(sqlite_api, edited)["items"] if row["confirmed"]] == [first]
