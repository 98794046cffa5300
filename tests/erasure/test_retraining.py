"""A retraining drops what only the erased rows had, and keeps the rest of its base."""

import io
import zipfile

from tests.erasure.support import erase
from tests.support.api import ok
from tests.support.exploring import download, tagged_rows
from tests.support.models import top_topic
from tests.support.tickets import TICKETS, VOUCHER_TICKETS

SIGNED = "{} Zebulon Quixby quokka, not wombat {} quokka.\n\nSent by Xanthe Vorlag of Plimsoll Yard"
PRIVATE = [
    {"id": f"private-{n}", "text": SIGNED.format(f"The {a} ferry", f"{b} harbour timetable")}
    for n, (a, b) in enumerate(
        (a, b)
        for a in ("red", "slow", "night", "last", "old")
        for b in ("north", "wet", "far", "busy")
    )
]
SECRETS = ["zebulon", "quokka", "wombat", "xanthe", "plimsoll", "numbat"]


def secrets_in(api, model):
    with zipfile.ZipFile(io.BytesIO(download(api, f"/v1/models/{model}/export").content)) as file:
        held = b"".join(map(file.read, file.namelist())) + api.get(f"/v1/models/{model}").content
    return [secret for secret in SECRETS if secret.encode() in held.lower()]


def topics_by_id(api, model):
    return {row["id"]: row["slda_topic"] for row in tagged_rows(api, f"/v1/models/{model}")}


def test_a_retraining_drops_words_phrases_boilerplate_names_and_examples(sqlite_api):
    api = sqlite_api
    stays = {"id": "stays", "text": "Quixby wants a refund of the invoice."}
    corpus = api.upload([*TICKETS, *PRIVATE, stays])
    first = api.train(corpus, 4)
    topics = topics_by_id(api, first)
    ok(api.patch(f"/v1/models/{first}/topics/{topics['login-0']}", json={"name": "Getting in"}))
    edits = [
        {"op": "assign", "topic": topics["login-0"], "document_ids": ["private-0", "billing-0"]},
        {"op": "remove_word", "word": "ferry"},
        {"op": "remove_word", "word": "parcel"},
        {"op": "add_topic", "name": "Pets", "examples": ["numbat refund"]},
    ]
    base = ok(api.post(f"/v1/models/{first}/edits", json={"edits": edits}))["id"]
    assert secrets_in(api, api.train(corpus, 5, base_model_id=base)) == SECRETS

    ok(erase(api, corpus, *(row["id"] for row in PRIVATE)))
    before, retrained = topics_by_id(api, base), api.train(corpus, 5, base_model_id=base)
    assert secrets_in(api, retrained) == []
    after, path = topics_by_id(api, retrained), f"/v1/models/{retrained}"
    assert sum(after[name] == topic for name, topic in before.items()) >= 0.9 * len(before)
    assert after["billing-0"] == topics["login-0"]
    assert ok(api.get(f"{path}/topics/{topics['login-0']}"))["name"] == "Getting in"
    history = ok(api.get(f"{path}/history"))["items"]
    assert [step["word"] for step in history] == [None, None, "parcel", None]
    assert "parcel" not in api.get(f"{path}/topic-terms").text
    listed = ok(api.get(f"/v1/corpora/{corpus}/erasures"))["models_to_retrain"]
    assert retrained not in [model["id"] for model in listed]


def test_a_topic_from_another_corpus_keeps_the_words_of_rows_that_are_left(sqlite_api):
    api = sqlite_api
    corpus, other = api.upload(TICKETS), api.upload([*VOUCHER_TICKETS, *PRIVATE])
    ids = [row["id"] for row in (*VOUCHER_TICKETS, *PRIVATE[:2])]
    edit = {"op": "add_topic", "name": "New", "document_ids": ids, "corpus_id": other}
    base = ok(api.post(f"/v1/models/{api.train(corpus, 3)}/edits", json={"edits": [edit]}))["id"]
    assert "quokka" in secrets_in(api, base)

    ok(erase(api, other, *(row["id"] for row in PRIVATE)))
    retrained = api.train(corpus, 4, base_model_id=base)
    assert secrets_in(api, retrained) == []
    assert top_topic(api, retrained, "My voucher does not work") == 3
