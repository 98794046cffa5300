import pytest
from statsmodels.formula.api import wls
from statsmodels.stats.proportion import proportion_confint

from app.analysis.compare import CompareReply
from tests.analysis.support import survey
from tests.support.api import ok, problem
from tests.support.edits import edit, merge
from tests.support.exploring import csv_rows, download
from tests.support.models import top_topic
from tests.support.tickets import THEMES


def compare(api, model, path="models", **query):
    reply = ok(api.get(f"/v1/{path}/{model}/compare", params=query))
    assert CompareReply.model_validate(reply).model_dump(mode="json") == reply
    return reply


def of_topic(reply, topic):
    return {item["group"]: item for item in reply["items"] if item["topic"] == topic}


@pytest.mark.parametrize(
    ("measure", "field", "outcome"),
    [({}, "share", "has"), ({"measure": "probability"}, "mean_probability", "t")],
)
def test_weights_and_controls_give_the_figures_of_statsmodels(
    sqlite_api, model, table, measure, field, outcome
):
    query = {"reference": " west", "weight_column": "Weight", "control": ["plan", "age"]}
    reply = compare(sqlite_api, model, column="region", **query, **measure)
    assert (reply["reference"], reply["weight_column"]) == ("West", "weight")
    assert [control["kind"] for control in reply["controls"]] == ["categories", "quantity"]
    for topic in range(3):
        formula = f"{outcome}{topic} ~ C(region, Treatment('West')) + plan + age"
        fit = wls(formula, table, weights=table.weight).fit(cov_type="HC3")
        items = of_topic(reply, topic)
        assert items["West"]["difference"] is items["West"]["p_value"] is None
        for region in ("North", "South"):
            term, item = f"C(region, Treatment('West'))[T.{region}]", items[region]
            assert item["difference"] == pytest.approx(fit.params[term], abs=1e-3)
            assert item["standard_error"] == pytest.approx(fit.bse[term], rel=0.01)
            assert item["difference_interval"] == pytest.approx(fit.conf_int().loc[term], abs=0.01)
            rows = table[table.region == region]
            mean = (rows[f"{outcome}{topic}"] * rows.weight).sum() / rows.weight.sum()
            assert item[field] == pytest.approx(mean, abs=1e-3)
            assert item["interval"][0] < mean < item["interval"][1]


@pytest.mark.parametrize("query", [{"column": "region"}, {"by": "quarter"}, {"from": "2024-05"}])
def test_groups_counts_and_means_are_those_of_trends(sqlite_api, model, query):
    trends = ok(sqlite_api.get(f"/v1/models/{model}/trends", params=query))["items"]
    expected = [
        (group["group"], group["n_documents"], s["count"], *map(pytest.approx, shares))
        for group in trends
        for s in group["topics"]
        for shares in [(s["document_share"], s["mean_probability"])]
    ]
    fields = ("group", "n_documents", "count", "share", "mean_probability")
    items = compare(sqlite_api, model, **query)["items"]
    assert [tuple(map(item.get, fields)) for item in items] == expected


def test_only_planted_differences_are_discoveries(sqlite_api, model):
    def found(topic, **query):
        items = of_topic(compare(sqlite_api, model, **query), topic).values()
        return [item["group"] for item in items if item["clear"]]

    billing, login = (top_topic(sqlite_api, model, THEMES[t][0]) for t in ("billing", "login"))
    assert found(billing, column="region") == ["North"]
    assert found(billing, column="plan") == []
    assert found(login, column="Date", by="quarter", control="region") == ["2024-Q2"]
    assert found(login, against="previous") == ["2024-04"]


def test_the_rest_is_all_other_rows_and_a_topic_keeps_its_q_value(sqlite_api, model, table):
    reply = compare(sqlite_api, model, column="region", against="rest")
    is_west = table.region == "West"
    expected = table.has1[is_west].mean() - table.has1[~is_west].mean()
    assert of_topic(reply, 1)["West"]["difference"] == pytest.approx(expected, abs=1e-3)
    one = compare(sqlite_api, model, column="region", against="rest", topic=1)
    assert one["items"] == list(of_topic(reply, 1).values())


def test_case_and_spaces_do_not_make_groups(sqlite_api, model):
    typed, clean = (compare(sqlite_api, model, column=name) for name in ("typed", "region"))
    assert typed["items"] == clean["items"]
    assert "Spellings of one value" in typed["warnings"][0]


def test_tiny_groups_are_listed_without_tests_and_blanks_are_a_group(sqlite_api, model):
    reply = compare(sqlite_api, model, column="office")
    items = of_topic(reply, 0)
    assert list(items) == ["free", "paid", "solo", "tiny", None]
    assert [group["too_small"] for group in reply["groups"]] == [False, False, True, True, False]
    assert items["tiny"]["interval"] is items["solo"]["p_value"] is None
    assert items["solo"]["share"] in (0, 1) and items[None]["p_value"]
    assert "blank are a group" in reply["warnings"][0] and "'tiny', 'solo'" in reply["warnings"][1]
    alone = compare(sqlite_api, model, column="office", reference="tiny")
    assert "Nothing is compared" in alone["warnings"][-1]


def test_rows_without_a_usable_weight_are_counted_and_named(sqlite_api, model):
    reply = compare(sqlite_api, model, column="plan", weight_column="typed_weight")
    assert sum(group["n_documents"] for group in reply["groups"]) == 597
    assert [warning.partition(" are left out")[::2] for warning in reply["warnings"]] == [
        ("Rows whose 'typed_weight' is blank", ": 1."),
        ("Rows whose 'typed_weight' is not a number", ": 1 ('x')."),
        ("Rows with a weight of zero", ": 1."),
    ]


@pytest.mark.parametrize(
    ("query", "field", "cause"),
    [
        ({"column": "ticket"}, "column", "as ids"),
        ({"column": "id"}, "column", "holds the rows' ids"),
        ({"reference": "East"}, "reference", "'North', 'South', 'West'"),
        ({"weight_column": "plan"}, "weight_column", "does not hold numbers"),
        ({"weight_column": "signed"}, "weight_column", "such as -1"),
        ({"weight_column": "zero"}, "weight_column", "is zero"),
        ({"weight_column": "nope"}, "weight_column", "no metadata column 'nope'"),
        ({"control": ["plan", "typed"]}, "control", "repeats the groups"),
        ({"control": "region"}, "control", "repeats the groups"),
        ({"control": "ticket"}, "control", "as ids"),
        ({"against": "previous"}, "against", "only periods"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(sqlite_api, model, query, field, cause):
    response = sqlite_api.get(f"/v1/models/{model}/compare", params={"column": "region", **query})
    refusal = problem(response, 422, "invalid_request")
    assert refusal["field"] == field and cause in refusal["detail"]


def test_no_rows_and_empty_periods_are_no_error(sqlite_api, model):
    assert compare(sqlite_api, model, column="region", to="2020")["items"] == []
    reply = compare(sqlite_api, model, control="date", column="plan", to="2024-08")
    assert reply["controls"] == [{"column": "date", "kind": "periods"}]
    july = of_topic(compare(sqlite_api, model, to="2024-07"), 0)["2024-07"]
    assert (july["n_documents"], july["share"], july["p_value"]) == (0, None, None)


def test_a_csv_has_each_end_of_an_interval_in_a_column(sqlite_api, model):
    [first, *_] = compare(sqlite_api, model, column="region")["items"]
    rows = csv_rows(
        download(sqlite_api, f"/v1/models/{model}/compare", column="region", format="csv")
    )
    assert float(rows[0]["interval_high"]) == pytest.approx(first["interval"][1])
    assert rows[3]["group"] == "South" and rows[3]["difference_interval_low"] == ""


@pytest.mark.slow
def test_a_batch_of_passages_counts_each_uploaded_row_once(api):
    model = api.train(api.upload(survey(60)), 3)
    rows = [row | {"text": f"{row['text']} " * 6} for row in survey(100)]
    replies = []
    for corpus in (api.upload(rows), api.upload(rows, split_words=20)):
        batch = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": corpus}))["id"]
        api.run_jobs()
        replies.append(compare(api, batch, "batches", column="plan", reference="paid"))
    whole, cut = (reply["items"][0] for reply in replies)
    assert cut["n_documents"] > 3 * whole["n_documents"]
    assert cut["standard_error"] == pytest.approx(whole["standard_error"], rel=0.15)


def test_merged_topics_are_omitted_and_hidden_ones_listed_as_in_trends(sqlite_api, model):
    edited = edit(sqlite_api, model, merge(2, 0))
    ok(sqlite_api.patch(f"/v1/models/{edited}/topics/1", json={"hidden": True}))
    [group] = ok(sqlite_api.get(f"/v1/models/{edited}/trends?by=all"))["items"]
    expected = [(share["topic"], share["count"]) for share in group["topics"]]
    assert [topic for topic, _ in expected] == [1, 2]
    compared = compare(sqlite_api, edited, by="all")["items"]
    assert [(item["topic"], item["count"]) for item in compared] == expected
    scored = ok(sqlite_api.get(f"/v1/models/{edited}/impact?column=rating"))["items"]
    assert [(item["topic"], item["n_documents"]) for item in scored] == expected


def test_filters_choose_the_rows_and_themes_add_up(sqlite_api, model, table):
    reply = compare(sqlite_api, model, column="plan", where="region:north", level="theme")
    sizes = table[table.region == "North"].plan.value_counts().to_dict()
    assert {item["group"]: item["count"] for item in reply["items"]} == sizes
    assert [item["mean_probability"] for item in reply["items"]] == pytest.approx([1, 1])
    assert [item["share"] for item in reply["items"]] == [1, 1]
    assert {item["p_value"] for item in reply["items"]} == {None}


@pytest.mark.parametrize("where", [[], ["side:a", "side:b"]], ids=["some have it", "none has it"])
def test_small_groups_without_a_tag_are_not_certain_to_lack_it(sqlite_api, where):
    sides = {"a": THEMES["login"][:10], "b": THEMES["login"][10:], "c": THEMES["billing"]}
    rows = [{"text": t, "metadata": {"side": side}} for side, texts in sides.items() for t in texts]
    model = sqlite_api.train(sqlite_api.upload(rows), 2)
    reply = compare(sqlite_api, model, column="side", reference="a", where=where)
    item = of_topic(reply, top_topic(sqlite_api, model, THEMES["billing"][0]))["b"]
    assert (item["count"], item["share"], item["clear"]) == (0, 0, False)
    assert item["interval"] == pytest.approx(proportion_confint(0, 10, method="wilson"), abs=1e-6)
    low, high = item["difference_interval"]
    assert -0.5 < low < -0.25 and 0.25 < high < 0.5  # Newcombe's is -0.28 to 0.28.
