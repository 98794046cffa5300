"""Trends, filters, comparisons, impact and the report read a column's cells alike."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import wls

from app.analysis.sample import origins
from app.tagging.tagging import model_tagging
from tests.analysis.support import survey
from tests.corpora.support import send
from tests.exports.test_report import Page, report
from tests.support.api import ok, problem
from tests.support.exploring import has_tag, mixes, tagged_rows
from tests.support.tickets import TICKETS

OPTIONS = ["Website", "Shipping, handling and returns", "Store"]
ASKED = "How satisfied were you this month?"
SPELLINGS = {
    "4": ["4", "4", "4.0", "4,00"],
    "4,000": ["4,000"],
    "Email": ["Email", "Email", "email", "EMAIL."],
    None: ["", "-", "N/A"],
}


def ticked(n, row):
    chances = (0.8 if row["region"] == "North" else 0.3, 0.5, 0.4)
    random = Random(n)
    return ", ".join(each for each, p in zip(OPTIONS, chances, strict=True) if random.random() < p)


ROWS = survey(
    360,
    used=ticked,
    x=lambda n, row: [cell for cells in SPELLINGS.values() for cell in cells][n % 12],
    coded=lambda n, row: row["rating"] if n % 6 else [9, -1, "9 - Don't know"][n // 6 % 3],
    years=lambda n, row: row["age"] if n % 10 else -99,
    wt=lambda n, row: row["weight"] if n % 9 else 999,
    nps=lambda n, row: ["{}", "{}/10", "{} very likely"][n % 3].format(row["rating"] + 5),
    **{ASKED: lambda n, row: row["rating"] if n % 4 else "Don't know"},
)


@pytest.fixture(scope="module")
def model(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(ROWS), 3)


@pytest.fixture(scope="module")
def get(sqlite_api, model):
    return lambda part, **query: ok(sqlite_api.get(f"/v1/models/{model}/{part}", params=query))


@pytest.fixture(scope="module")
def table(sqlite_api, model):
    table = pd.DataFrame([row["metadata"] for row in ROWS])
    table["y"] = has_tag(tagged_rows(sqlite_api, f"/v1/models/{model}"), 0) * 1
    table["mix"] = [mix[0] for mix in mixes(sqlite_api, model, [row["text"] for row in ROWS])]
    for name, option in zip(("web", "ship", "store"), OPTIONS, strict=True):
        table[name] = table.used.str.contains(option) * 1
    return table


def sizes_everywhere(get, column):
    sizes = {item["group"]: item["n_documents"] for item in get("trends", column=column)["items"]}
    assert {g["group"]: g["n_documents"] for g in get("compare", column=column)["groups"]} == sizes
    for group, size in sizes.items():
        assert get("documents", where=f"{column}:{group or ''}", limit=1)["n_matching"] == size
    return sizes


def of_first_topic(reply):
    return {item["group"]: item for item in reply["items"] if item["topic"] == 0}


def test_spellings_are_one_group_everywhere(get, table):
    assert sizes_everywhere(get, "x") == {group: 30 * len(its) for group, its in SPELLINGS.items()}
    for its in SPELLINGS.values():
        assert get("documents", where=f"x:{its[-1]}", limit=1)["n_matching"] == 30 * len(its)
    scores = (table.rating + 5).value_counts().sort_index()
    assert list(sizes_everywhere(get, "nps").items()) == [(str(k), n) for k, n in scores.items()]
    assert get("compare", column="nps", reference="9/10")["reference"] == "9"


def test_a_list_counts_for_each_of_its_options_everywhere(get, table):
    expected = dict(zip(OPTIONS, table[["web", "ship", "store"]].sum(), strict=True))
    assert sizes_everywhere(get, "used") == expected | {None: (table.used == "").sum()}
    either = get("documents", where=["used:store", "used:website"], limit=1)
    assert either["n_matching"] == (table.web | table.store).sum()
    whole = get("documents", where="used:website, store", limit=1)
    assert whole["n_matching"] == (table.used == "Website, Store").sum()
    columns = get("columns")
    assert "used" in columns["compare"]
    trends = {g["group"]: g["topics"][0] for g in get("trends", column="used")["items"]}
    for group, item in of_first_topic(get("compare", column="used")).items():
        assert item["count"] == trends[group]["count"]
        assert item["mean_probability"] == pytest.approx(trends[group]["mean_probability"])


def test_an_option_is_held_against_the_rows_without_it_or_another_option(get, table):
    asked = {"column": "used", "weight_column": "weight"}
    item = of_first_topic(get("compare", **asked, against="rest", control="plan"))["Website"]
    fit = wls("y ~ web + plan", table, weights=table.weight).fit(cov_type="HC3")
    assert item["difference"] == pytest.approx(fit.params["web"], abs=1e-3)
    assert item["standard_error"] == pytest.approx(fit.bse["web"], rel=0.01)
    items = of_first_topic(get("compare", **asked, reference="store"))
    web, store = (np.average(table.y, weights=table.weight * table[n]) for n in ("web", "store"))
    mix = np.average(table.mix, weights=table.weight * table.web)
    assert items["Website"]["mean_probability"] == pytest.approx(mix, abs=1e-3)
    assert items["Website"]["difference"] == pytest.approx(web - store, abs=1e-3)


def test_a_control_that_lists_options_holds_each_constant(get, table):
    item = of_first_topic(get("compare", column="plan", reference="free", control="used"))["paid"]
    fit = wls("y ~ plan + web + ship + store + (used == '')", table).fit(cov_type="HC3")
    assert item["difference"] == pytest.approx(fit.params["plan[T.paid]"], abs=1e-3)


def test_codes_for_no_answer_are_in_no_score_weight_or_control(get, table):
    reply = get("impact", column="coded", weight_column="wt")
    used = table[(table.index % 6 > 0) & (table.index % 9 > 0)]
    assert reply["mean"] == pytest.approx(np.average(used.rating, weights=used.weight))
    assert (reply["n_documents"], reply["n_blank"]) == (len(used), 60)
    assert reply["warnings"] == [
        "Rows whose 'coded' stands for no answer are left out: 60 ('9', '-1', \"9 - Don't know\").",
        "Rows whose 'wt' stands for no answer are left out: 20 ('999').",
    ]
    item = of_first_topic(get("compare", column="plan", reference="free", control="years"))["paid"]
    fit = wls("y ~ plan + I(years * (years > 0)) + (years < 0)", table).fit(cov_type="HC3")
    assert item["difference"] == pytest.approx(fit.params["plan[T.paid]"], abs=1e-4)


def test_a_code_is_a_group_that_is_named_as_such_and_makes_no_headline(sqlite_api):
    rows = survey(200, ease=lambda n, row: -99 if row["rating"] < 3 else 1 + n % 5)
    model = sqlite_api.train(sqlite_api.upload(rows), 3, effort=0.1)
    sections = Page(
        report(sqlite_api, f"models/{model}", compare="ease", score="none").text
    ).sections
    assert "-99" in sections["differences"] and "-99" not in sections["findings"]
    assert "Groups of 'ease' that stand for no answer: '-99'." in sections["method"]


def test_a_question_is_offered_as_a_score_and_so_is_any_other_column(get):
    columns = get("columns")
    assert {ASKED, "coded", "nps"} <= set(columns["scores"])
    assert columns["others"][:3] == ["region", "plan", "used"]
    assert {*columns["scores"], *columns["others"]} == set(ROWS[0]["metadata"])
    assert get("impact", column=ASKED)["n_documents"] == 270


def test_a_scale_is_not_averaged_without_its_ends(sqlite_api):
    rows = survey(
        100,
        score=lambda n, row: {1: "Poor", 5: "Excellent"}.get(row["rating"], row["rating"]),
        remarked=lambda n, row: row["rating"] if n % 10 else "see my comment",
    )
    path = f"models/{sqlite_api.train(sqlite_api.upload(rows), 3, effort=0.05)}"
    refusal = sqlite_api.get(f"/v1/{path}/impact", params={"column": "score"})
    assert "Excellent" in problem(refusal, 422, "invalid_request")["detail"]
    reply = ok(sqlite_api.get(f"/v1/{path}/impact", params={"column": "remarked"}))
    assert reply["n_documents"] == 90
    assert "'score' is left out" in Page(report(sqlite_api, path).text).sections["method"]


def n_origins(api, corpus):
    return len(set(origins(model_tagging(api.context, api.train(corpus, 2, effort=0.05)))))


def test_rows_are_parts_of_one_only_if_the_upload_cut_them(sqlite_api):
    rows = [{"id": f"repo#{n}", "text": row["text"]} for n, row in enumerate(TICKETS)]
    rows += [{"id": f"chat:{n}", "text": f"{TICKETS[n]['text']} " * 30} for n in range(5)]
    assert n_origins(sqlite_api, sqlite_api.upload(rows, split_words=100)) == len(rows)


@pytest.mark.parametrize("id_column", ["n", "none"])
def test_a_rows_answers_are_one_observation_with_or_without_ids(sqlite_api, id_column):
    rows = "".join(f'a:{n},"{TICKETS[n]["text"]}","{TICKETS[-n]["text"]}"\n' for n in range(40))
    fields = {"text_columns": ["good", "bad"], "split_answers": "true", "id_column": id_column}
    corpus = ok(send(sqlite_api, "n,good,bad\n" + rows, **fields))
    assert (corpus["n_documents"], n_origins(sqlite_api, corpus["id"])) == (80, 40)
