import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import wls

from app.analysis.impact import ImpactReply
from tests.analysis.support import survey
from tests.support.api import ok, problem
from tests.support.exploring import has_tag, tagged_rows
from tests.support.models import top_topic
from tests.support.tickets import THEMES


def impact(api, model, column, **query):
    reply = ok(api.get(f"/v1/models/{model}/impact", params={"column": column, **query}))
    assert ImpactReply.model_validate(reply).model_dump(mode="json") == reply
    return reply


def test_effects_are_those_of_statsmodels_and_changes_are_plain_means(sqlite_api, model, table):
    reply = impact(sqlite_api, model, "rating", weight_column="weight")
    tops = table[["has0", "has1", "has2"]].to_numpy().argmax(axis=1)

    def mean(rows):
        return np.average(table.rating[rows], weights=table.weight[rows])

    assert reply["n_documents"] == 600 and reply["mean"] == pytest.approx(mean(tops >= 0))
    for topic, item in enumerate(reply["items"]):
        fit = wls(f"rating ~ has{topic}", table, weights=table.weight).fit(cov_type="HC3")
        assert item["effect"] == pytest.approx(fit.params.iloc[1])
        assert item["standard_error"] == pytest.approx(fit.bse.iloc[1])
        assert item["interval"] == pytest.approx(fit.conf_int().iloc[1], abs=0.06)
        assert item["mean_score"] == pytest.approx(mean(tops == topic))
        assert item["change_without"] == pytest.approx(mean(tops != topic) - reply["mean"])
        low, high = item["change_without_interval"]
        assert low < item["change_without"] < high
    billing = reply["items"][top_topic(sqlite_api, model, THEMES["billing"][0])]
    assert billing["effect"] == pytest.approx(-2, abs=0.3) and billing["q_value"] < 1e-9


def test_a_score_that_topics_do_not_move_has_no_discovery(sqlite_api, model):
    assert min(item["q_value"] for item in impact(sqlite_api, model, "age")["items"]) > 0.05


def test_typed_scores_are_read_and_the_rest_counted_and_named(sqlite_api, model, table):
    reply = impact(sqlite_api, model, "typed_rating")
    assert reply["mean"] == pytest.approx(table.rating[4:].mean())
    assert [reply[name] for name in ("n_blank", "n_unreadable", "n_ambiguous")] == [2, 1, 1]
    named = [warning.partition("left out: ")[2] for warning in reply["warnings"]]
    assert named == ["2 ('N/A').", "1 ('ask Bob').", "1 ('8/10')."]


def test_an_unclear_decimal_mark_is_asked_for(sqlite_api, model, table):
    path = f"/v1/models/{model}/impact"
    assert problem(sqlite_api.get(path, params={"column": "thousands"}), 422)["field"] == "decimal"
    means = [impact(sqlite_api, model, "thousands", decimal=m)["mean"] for m in ("comma", "point")]
    assert means == pytest.approx([table.rating.mean(), 1000 * table.rating.mean()])


def test_words_a_constant_and_no_rows_get_plain_answers(sqlite_api, model):
    refusal = problem(sqlite_api.get(f"/v1/models/{model}/impact?column=region"), 422)
    assert "does not hold numbers" in refusal["detail"] and "'South'" in refusal["detail"]
    assert "put its number before each, as in '5 - Very satisfied'" in refusal["detail"]
    constant = impact(sqlite_api, model, "zero")
    assert "same in every row" in constant["warnings"][0]
    assert {item["p_value"] for item in constant["items"]} == {None}
    assert impact(sqlite_api, model, "rating", to="2020")["mean"] is None


def test_columns_are_offered_for_what_they_hold(sqlite_api, model):
    columns = ok(sqlite_api.get(f"/v1/models/{model}/columns"))
    assert columns["compare"] == ["region", "plan", "typed"] and "ticket" not in columns["groups"]
    assert columns["score"] == ["rating", "typed_rating"] and "age" in columns["scores"]
    assert columns["weights"][0] == "weight" and "signed" not in columns["weights"]


def test_a_mostly_blank_column_is_offered_but_not_chosen(sqlite_api):
    rows = [
        {"text": row["text"], "metadata": {"flag": "ab"[n % 2] * (n < 10), "side": "ab"[n % 2]}}
        for n, row in enumerate(survey()[:80])
    ]
    model = sqlite_api.train(sqlite_api.upload(rows), 2, effort=0.05)
    columns = ok(sqlite_api.get(f"/v1/models/{model}/columns"))
    assert (columns["compare"], columns["groups"]) == (["side"], ["side", "flag"])


def test_passages_give_the_effect_of_the_downloaded_rows_and_count_as_one_answer(sqlite_api, model):
    rows = survey(100, left=lambda n, row: int(row["rating"] < 2))
    others = rows[1:] + rows[:1]
    rows = [
        a | {"text": f"{a['text']} " * 5 + b["text"]} for a, b in zip(rows, others, strict=True)
    ]
    replies = []
    for corpus in (sqlite_api.upload(rows), sqlite_api.upload(rows, split_words=20)):
        batch = ok(sqlite_api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}))
        sqlite_api.run_jobs()
        path = f"/v1/batches/{batch['id']}"
        replies.append(ok(sqlite_api.get(f"{path}/impact?column=left"))["items"])
    passages = tagged_rows(sqlite_api, path)
    assert len(passages) > 400
    table = pd.DataFrame(passages)
    clusters = {"groups": table.source_id.factorize()[0]}
    for whole, cut in zip(*replies, strict=True):
        regression = wls("left ~ has", table.assign(has=has_tag(passages, cut["topic"]) * 1))
        fit = regression.fit(cov_type="cluster", cov_kwds=clusters)
        assert cut["effect"] == pytest.approx(fit.params["has"])
        assert cut["standard_error"] == pytest.approx(fit.bse["has"], rel=0.05)
        assert cut["standard_error"] > 1.2 * regression.fit(cov_type="HC3").bse["has"]
        for low, high in (whole["mean_score_interval"], cut["mean_score_interval"]):
            assert 0 <= low < high - 0.05 < high <= 1
