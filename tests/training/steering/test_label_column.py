import numpy as np
import pytest

from tests.support.api import ok, problem
from tests.support.exploring import append, imported_copy, tagged_rows
from tests.support.models import infer, top_topic, topics
from tests.support.tickets import TICKETS, VOUCHER_TICKETS

NAMES = {"billing": "Billing", "delivery": "Late parcels", "login": "Sign-in", "voucher": "Gifts"}


def coded(rows=TICKETS, n=4, cells=(), names=NAMES):
    """The first `n` of each theme have its name as their label. `cells` overrides that by id."""

    def cell(row):
        theme, number = row["id"].split("-")
        return dict(cells).get(row["id"], names.get(theme) if int(number) < n else None)

    return [{**row, "metadata": {"Code": cell(row), "ticket": row["id"]}} for row in rows]


def train(api, rows, n_topics=None, **options):
    return api.train(api.upload(rows), n_topics, **{"label_column": "code"} | options)


def names_of(api, model):
    return [topic["name"] for topic in topics(api, model)]


def tags(api, model):
    return {row["id"]: row["slda_name"] for row in tagged_rows(api, f"/v1/models/{model}")}


def n_right(found, names=NAMES):
    return sum(name == names[row.split("-")[0]] for row, name in found.items())


def agreement(api, model):
    return ok(api.get(f"/v1/models/{model}/metrics"))["label_agreement"]


def warnings(api, model):
    return " ".join(ok(api.get(f"/v1/models/{model}"))["warnings"])


@pytest.fixture(scope="module")
def taught(sqlite_api):
    return train(sqlite_api, coded())


def test_labels_become_the_first_topics_and_the_rest_are_found(api):
    model = train(api, coded(names={"login": "Sign-in", "delivery": "Late parcels"}), 3)
    *labelled, free = names_of(api, model)
    assert labelled == ["Late parcels", "Sign-in"]
    assert n_right(tags(api, model), NAMES | {"billing": free}) >= 57
    reply = ok(api.get(f"/v1/models/{model}"))
    assert (reply["label_column"], reply["n_labelled_documents"]) == ("Code", 8)
    assert agreement(api, model)["agreement"] >= 7 / 8


def test_labels_as_people_type_them_give_the_clean_model(sqlite_api, taught):
    typed = {
        "billing-0": " billing ",
        "billing-1": "Billing; Sign-in",
        "delivery-0": "LATE_PARCELS",
        "delivery-1": ["Late\xa0 parcels"],
        "login-0": "sign in\u200b",
        **{f"login-{10 + n}": c for n, c in enumerate(["N/A", "", "  ", "-", "#N/A", "None", []])},
    }
    model = train(sqlite_api, coded(cells=typed), tags_per_row="one")
    assert topics(sqlite_api, model) == topics(sqlite_api, taught)
    assert n_right(tags(sqlite_api, model)) >= 57
    said = warnings(sqlite_api, model)
    assert all(f"'{cell}'" in said for cell in ("LATE_PARCELS", "N/A"))
    assert "several labels (1) keep the first" in said
    assert "label" not in warnings(sqlite_api, taught)


def test_numbers_are_labels_in_their_own_order(sqlite_api):
    typed = {"billing-0": "10.0", "billing-1": "010", "delivery-0": 2.0, "login-9": -1}
    rows = coded(cells=typed, names={"billing": 10, "delivery": 2, "login": 0})
    assert names_of(sqlite_api, train(sqlite_api, rows)) == ["0", "2", "10"]


def test_a_labelled_text_keeps_its_label_whatever_its_words_say(sqlite_api):
    api, text = sqlite_api, TICKETS[10]["text"]
    more = [
        {"id": "copy", "text": text},
        {"id": "wordless", "text": "Qwxz?", "metadata": {"Code": "Late parcels"}},
        *(
            {"id": f"n{n}", "text": TICKETS[11]["text"], "metadata": {"Code": "Sign-in"}}
            for n in "12"
        ),
    ]
    rows = coded(cells={"billing-10": "Sign-in", "billing-11": "Billing"})
    model = train(api, [*rows, *more])
    found = tags(api, model)
    assert [found[row] for row in ("billing-10", "copy", "billing-11")] == ["Sign-in"] * 3
    assert found["wordless"] == "Late parcels"
    assert "more than one label (1)" in warnings(api, model)
    assert infer(api, imported_copy(api, model), text)[0]["topics"][0]["name"] == "Sign-in"


def test_rows_are_held_out_but_never_a_labels_few_examples(sqlite_api):
    rows = [
        {"id": f"{row['id']}{n}", "text": f"{row['text']} {n}", "metadata": {"code": code}}
        for n in range(4)
        for place, row in enumerate(TICKETS)
        for code in [f"rare {place}" if place < 30 and not n else row["metadata"]["theme"]]
    ]
    model = train(sqlite_api, rows, effort=0.1)
    assert ok(sqlite_api.get(f"/v1/models/{model}"))["n_held_out_documents"] == 24
    assert list(tags(sqlite_api, model).values()) == [row["metadata"]["code"] for row in rows]
    assert "no text of their own" not in warnings(sqlite_api, model)


@pytest.mark.parametrize(
    ("rows", "asked", "field", "said"),
    [
        (coded(), {"label_column": "topic"}, "label_column", "no column 'topic'"),
        (coded(), {"label_column": "ticket"}, "label_column", "ids"),
        (coded(), {"label_column": "text"}, "label_column", "read as the rows' text"),
        (coded(n=0, cells={"login-0": "n/a"}), {}, "label_column", "only 'n/a'"),
        (coded(cells={"login-0": "why " * 60}), {}, "label_column", "free text"),
        (coded(), {"n_topics": 2}, "n_topics", "3 labels"),
    ],
)
def test_an_unusable_column_is_refused_with_the_cause(sqlite_api, rows, asked, field, said):
    body = {"corpus_id": sqlite_api.upload(rows), "label_column": "code"} | asked
    refusal = problem(sqlite_api.post("/v1/models", json=body), 422)
    assert refusal["field"] == field and said in refusal["detail"]


def test_agreement_names_the_label_that_is_confused_and_the_one_too_small(sqlite_api):
    cells = {"billing-18": "Odd", "billing-19": "Tiny", "login-19": "Odd", "delivery-19": "Odd"}
    checked = agreement(sqlite_api, train(sqlite_api, coded(n=10, cells=cells)))
    billing, _, odd, _, tiny = checked["topics"]
    assert billing["agreement"] >= 0.8 and billing["note"] is None
    assert (odd["n_checked"], odd["agreement"]) == (3, 0) and odd["confused_with"] in (0, 1, 3)
    assert (tiny["n_labelled"], tiny["agreement"]) == (1, None) and "Too few" in tiny["note"]
    assert (checked["n_labelled"], checked["n_checked"]) == (34, 33)


@pytest.mark.slow
@pytest.mark.parametrize("n_topics", [3, 5])
def test_random_labels_agree_by_chance_even_if_repeated_or_known_to_a_base(sqlite_api, n_topics):
    codes = np.random.default_rng(0).choice(list("xyz"), 60).tolist()
    rows = [
        {"text": spell(row["text"]), "metadata": {"code": code}}
        for spell in (str, str, str.upper)
        for row, code in zip(TICKETS, codes, strict=True)
    ]
    again = train(sqlite_api, rows, base_model_id=train(sqlite_api, rows, n_topics))
    assert agreement(sqlite_api, again)["agreement"] < 0.5


@pytest.mark.slow
def test_on_a_retraining_labels_join_topics_by_name(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(coded())
    base = api.train(corpus, None, label_column="Code")
    ok(api.patch(f"/v1/models/{base}/topics/0", json={"name": "Money"}))
    append(api, corpus, coded(VOUCHER_TICKETS, cells={"voucher-19": "SIGN-IN"}))
    model = api.train(corpus, None, base_model_id=base)
    assert names_of(api, model) == ["Money", "Late parcels", "Sign-in", "Gifts"]
    found = tags(api, model)
    assert found["voucher-19"] == "Sign-in" and n_right(found, NAMES | {"billing": "Money"}) >= 75

    dropped = api.train(corpus, None, base_model_id=model, label_column=None)
    assert agreement(api, dropped) is None and names_of(api, dropped) == names_of(api, model)


def test_a_taught_model_retrains_on_rows_without_labels(sqlite_api, taught):
    model = sqlite_api.train(sqlite_api.upload(TICKETS[::2]), None, base_model_id=taught)
    assert ok(sqlite_api.get(f"/v1/models/{model}"))["label_column"] is None
    assert [top_topic(sqlite_api, model, w) for w in ("refund", "parcel", "password")] == [0, 1, 2]


def test_labels_that_the_words_cannot_tell_apart_give_no_sure_tag(sqlite_api):
    def cell(row):
        theme, number = row["id"].split("-")
        return f"{theme} {'AB'[int(number) % 2]}" if int(number) < 12 else None

    model = train(sqlite_api, [{**row, "metadata": {"Code": cell(row)}} for row in TICKETS])
    rows = ok(sqlite_api.get(f"/v1/models/{model}/documents", params={"limit": 1000}))["items"]
    chances = [row["probability"] for row in rows if row["tags"] and not row["confirmed"]]
    assert np.mean(chances) < agreement(sqlite_api, model)["agreement"] and max(chances) < 0.9
    guessed = next(row for row in rows if not row["confirmed"])
    (result,) = infer(sqlite_api, imported_copy(sqlite_api, model), guessed["text"])
    assert result["tags"][0]["probability"] == pytest.approx(guessed["probability"], abs=1e-3)
