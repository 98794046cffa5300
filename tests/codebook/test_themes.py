"""Themes are proposed where topics are many, and then stay as people leave them."""

import random

import pytest

from tests.support.api import ok, problem
from tests.support.edits import edit

FAMILIES = {
    "Food and drink": ("food meal menu", ["soup", "steak", "pasta", "salad"]),
    "Rooms": ("room bed bathroom", ["pillow", "towel", "curtain", "mirror"]),
    "Transport and parking": ("parking car taxi", ["garage", "shuttle", "tram", "bicycle"]),
}
SUBJECTS = [(theme, subject) for theme, (_, own) in FAMILIES.items() for subject in own]
TONES = "wonderful excellent amazing", "terrible awful horrible"


def texts(theme, subject, tone=""):
    """Its words of praise or blame outnumber those that it shares with its family."""
    chance, shared = random.Random(subject), FAMILIES[theme][0].split()
    places = (" and the ".join(chance.choices(shared, k=2)) for _ in range(12))
    return [f"The {subject} was {tone} for {n} at the {place}" for n, place in enumerate(places)]


@pytest.fixture(scope="module")
def corpus(sqlite_api):
    rows = [
        {"text": text, "metadata": {"code": subject}}
        for n, (theme, subject) in enumerate(SUBJECTS)
        for text in texts(theme, subject, TONES[n % 2])
    ]
    spare = [{"id": f"spare{n}", "text": t} for n, t in enumerate(texts("Rooms", "blanket"))]
    return sqlite_api.upload(rows + spare)


def train(api, corpus, **fields):
    return api.train(corpus, None, label_column="code", tags_per_row="one", effort=0.1, **fields)


def themes(api, model):
    return {t["name"]: t["theme"] for t in ok(api.get(f"/v1/models/{model}/topics"))["items"]}


def rename(api, model, theme, name):
    return api.patch(f"/v1/models/{model}/themes", json={"theme": theme, "name": name})


def test_topics_group_by_subject_and_peoples_changes_outlast_edits_and_retraining(
    sqlite_api, corpus
):
    api, model = sqlite_api, train(sqlite_api, corpus)
    expected = {subject: theme for theme, subject in SUBJECTS}
    assert themes(api, model) == expected

    assert "Rooms" in problem(rename(api, model, "Beds", "Sleep"), 422)["detail"]
    ok(rename(api, model, "rooms", "Sleep"))
    ok(rename(api, model, "Transport and parking", "FOOD AND DRINK"))
    soup = list(themes(api, model)).index("soup")
    ok(api.patch(f"/v1/models/{model}/topics/{soup}", json={"theme": None}))
    ids = [f"spare{n}" for n in range(12)]
    model = edit(api, model, {"op": "add_topic", "name": "blanket", "document_ids": ids})
    expected = {s: "Sleep" if t == "Rooms" else "Food and drink" for s, t in expected.items()}
    expected |= {"soup": None, "blanket": "Sleep"}
    assert themes(api, model) == expected
    assert themes(api, train(api, corpus, base_model_id=model)) == expected


@pytest.mark.parametrize("name", ["{theme}: {subject}", "{theme} {subject}"])
def test_codes_that_start_with_their_themes_keep_them(sqlite_api, corpus, name):
    wanted = {
        name.format(theme=f"Kind{'XY'[n % 2]}", subject=s): n for n, (_, s) in enumerate(SUBJECTS)
    }
    codebook = [{"name": each} for each in wanted]
    codebook[0]["theme"] = "Mine"
    model = sqlite_api.train(corpus, 12, codebook=codebook, tags_per_row="one", effort=0.05)
    assert list(themes(sqlite_api, model).values()) == ["Mine", *["KindY", "KindX"] * 6][:12]


def test_themes_that_lose_their_names_to_an_erasure_stay_apart(sqlite_api):
    rows = [{"text": text} for theme, subject in SUBJECTS[::4] for text in texts(theme, subject)]
    corpus = sqlite_api.upload([*rows, {"id": "gone", "text": "Quixby and Zebulon"}])
    model = sqlite_api.train(corpus, 3, effort=0.05)
    assert set(themes(sqlite_api, model).values()) == {None}
    for topic, theme in enumerate(["Quixby", "Zebulon", "Zebulon"]):
        ok(sqlite_api.patch(f"/v1/models/{model}/topics/{topic}", json={"theme": theme}))
    ok(sqlite_api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": ["gone"]}))
    sqlite_api.run_jobs()
    first, second, _ = found = themes(sqlite_api, model)
    assert list(found.values()) == [first, second, second]


def test_a_topic_is_not_put_under_its_neighbours_heading(sqlite_api):
    """The loans share a setting with the food, but not their subject."""
    rows = [
        {"text": text, "metadata": {"code": subject}}
        for theme, subject in SUBJECTS
        for text in texts(theme, subject)
    ]
    loans = [f"The mortgage loan and its interest, {n}, over a meal" for n in range(12)]
    rows += [{"text": text, "metadata": {"code": "loan"}} for text in loans]
    found = themes(sqlite_api, train(sqlite_api, sqlite_api.upload(rows)))
    assert found == {subject: theme for theme, subject in SUBJECTS} | {
        "loan": "Loans and insurance"
    }
