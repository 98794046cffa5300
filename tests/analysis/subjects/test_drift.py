from tests.support.api import ok
from tests.support.exploring import imported_copy
from tests.support.months import CRASHES, about, tickets


def retrained(api, base, documents):
    model = api.train(api.upload(documents), None, base_model_id=base)
    return model, ok(api.get(f"/v1/models/{model}/topics"))["items"]


def test_a_topic_that_takes_in_a_new_subject_has_drifted_and_no_other(sqlite_api):
    api, summer, autumn = sqlite_api, tickets(8, 9), tickets(10, 11)
    base = api.train(api.upload(summer), 8, effort=0.1)
    _, same = retrained(api, base, tickets(10, without=[CRASHES]))
    assert not any(topic["drifted"] for topic in same)

    crashes, true_shares = about(CRASHES, autumn), []
    added = [d for d in autumn if d["id"] in crashes or d["date"] < "2025-10-15"]
    model, topics = retrained(api, base, summer + added)
    rows = ok(api.get(f"/v1/models/{model}/documents?limit=1000"))["items"]
    for topic in topics:
        own = [row["id"] in crashes for row in rows if row["top_topic"] == topic["topic"]]
        true_shares.append(share := sum(own) / len(own))
        assert abs(topic["new_share"] - share) < 0.15
        assert topic["drifted"] == (topic["new_share"] >= 0.2)
    assert max(true_shares) > 0.35

    _, by_words = retrained(api, imported_copy(api, base), autumn[::3])
    assert {topic["new_share"] for topic in by_words} == {None}
    assert [t["drifted"] for t in by_words] == [t["similarity_to_base"] < 0.9 for t in by_words]
