"""An erasure takes what only its rows held out of every model that learned from them."""

import pytest

from app.core.documents import digest
from app.editing import routes as edit_routes
from app.models.store import serve
from tests.erasure.support import (
    NAMES,
    PRIVATE,
    PRIVATE_IDS,
    ROWS,
    among,
    erase,
    erase_private,
    served,
    stored,
    unpacked,
)
from tests.support.api import ok
from tests.support.edits import assign, edit, imported, merge, rows, tags
from tests.support.models import infer, top_topic, topics, words_of
from tests.support.tickets import TICKETS, VOUCHER_TICKETS
from tests.text.support import SIGNATURES, TEXTS, signed
from tests.text.test_stock_text import MIXED, chat


def export(api, model):
    return api.get(f"/v1/models/{model}/export").content


def in_file(api, model, names=NAMES):
    return among(unpacked(export(api, model)), names)


def import_file(api, data):
    return ok(api.post("/v1/models/import", files={"file": data}), 201)["id"]


def rename(api, model, topic, **change):
    ok(api.patch(f"/v1/models/{model}/topics/{topic}", json=change))


def test_no_version_or_replica_has_the_name_and_other_rows_keep_their_tags(start_api, tmp_path):
    api, replica = start_api(), start_api()
    corpus = api.upload(ROWS, name="Zebulon and others")
    lists = {"keep_phrases": ["Zebulon Quixby"], "synonyms": {"parcel": ["wombat", "box"]}}
    seeds = [{"name": "Quixby case", "words": ["Quixby", "ferry"]}]
    first = api.train(corpus, 4, name="Quixby model", seed_words=seeds, preprocessing=lists)
    login = tags(api, first)["login-0"]
    rename(api, first, 0, name="Zebulon's refund", theme="Mr Quixby")
    rename(api, first, login, name="Getting in")
    last = edit(
        api,
        first,
        assign(login, "private-0", "billing-0"),
        {"op": "remove_word", "word": "ferry"},
        {"op": "remove_word", "word": "invoice"},
        {"op": "add_topic", "name": "Coins", "examples": ["buy bitcoin", "bitcoin wallet"]},
    )
    assert served(replica, last) == stored(api, tmp_path) == NAMES
    before = {model: rows(api, model) for model in (first, last)}

    erase_private(api, corpus)
    assert served(replica, first) == served(replica, last) == stored(api, tmp_path) == []
    for model, tagged in before.items():
        for document_id, row in rows(replica, model).items():
            assert row == tagged.pop(document_id)
        assert list(tagged) == PRIVATE_IDS
    named = topics(replica, last, top_n=0)
    assert (named[0]["name"], named[0]["theme"]) == ("[erased] refund", "Mr [erased]")
    assert named[login]["name"] == "Getting in"
    assert top_topic(replica, last, "my bitcoin") == 4
    assert not any("invoice" in words_of(topic) for topic in named)
    history = ok(api.get(f"/v1/models/{last}/history"))["items"]
    assert [step["word"] for step in history] == [None, "[erased]", "invoice", None]
    assert history[1]["description"] == "Removed the word “[erased]” from every topic."
    trained = serve(api.context, last).trained
    assert digest(PRIVATE[0]["text"]) not in trained.edits.digests.tolist()
    assert top_topic(replica, last, TICKETS[0]["text"]) == login
    assert trained.pipeline.settings.synonyms == {"parcel": ["box"]}

    retrained = api.train(corpus, None, base_model_id=edit(api, last, merge(1, 2)))
    assert in_file(api, retrained) == []


@pytest.mark.slow
def test_rows_that_are_tagged_after_an_erasure_have_their_own_words_as_evidence(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(ROWS)
    model, copies = api.train(corpus, 4), api.upload(TICKETS)
    erase_private(api, corpus)
    batch = ok(api.post(f"/v1/models/{model}/batches", json={"corpus_id": copies}))["id"]
    edited = edit(api, model, merge(0, 1))
    for path in f"batches/{batch}", f"models/{model}", f"models/{edited}":
        listed = ok(api.get(f"/v1/{path}/documents?q=invoice"))["items"]
        assert listed and all("invoice" in row["evidence"] for row in listed)


@pytest.mark.slow
def test_an_heir_loses_the_name_though_its_ancestors_are_gone(sqlite_api):
    api, corpus, other = sqlite_api, sqlite_api.upload(ROWS), sqlite_api.upload(VOUCHER_TICKETS)
    base = api.train(corpus, 4)
    between = api.train(other, 5, base_model_id=base)
    heir = api.train(other, None, base_model_id=between)
    stranger = api.train(api.upload(ROWS), 4)
    for model in base, between:
        assert api.delete(f"/v1/models/{model}").is_success
    assert "zebulon" in served(api, heir)
    untouched = export(api, stranger)

    erase_private(api, corpus)
    assert served(api, heir) == []
    assert in_file(api, heir, ["invoice", "voucher"]) == ["invoice", "voucher"]
    assert export(api, stranger) == untouched


def test_a_topic_made_of_another_corpus_loses_its_words_and_keeps_a_deleted_ones(sqlite_api):
    api, own = sqlite_api, sqlite_api.upload(TICKETS)
    other = api.upload([*VOUCHER_TICKETS, *PRIVATE])
    ids = [row["id"] for row in (*VOUCHER_TICKETS, *PRIVATE[:2])]
    added = {"op": "add_topic", "document_ids": ids, "corpus_id": other}
    model = edit(api, api.train(own, 3), added)
    assert api.delete(f"/v1/corpora/{own}").is_success
    assert "quixby" in in_file(api, model)

    erase_private(api, other)
    assert served(api, model) == []
    assert top_topic(api, model, "My voucher does not work") == 3
    assert top_topic(api, model, "I forgot my password") != 3


def test_boilerplate_goes_with_the_last_rows_that_have_it(sqlite_api):
    texts = signed(TEXTS)
    api, corpus = sqlite_api, sqlite_api.upload(texts)
    model, (gone, *others) = api.train(corpus, 3), SIGNATURES
    ok(erase(api, corpus, *(f"doc-{n}" for n, text in enumerate(texts, 1) if gone in text)))
    pipeline = serve(api.context, model).trained.pipeline
    assert pipeline.boilerplate_in([gone]) <= pipeline.boilerplate_in(others)
    assert infer(api, model, others[1])[0]["status"] == "empty"
    listed = ok(api.get(f"/v1/models/{model}"))["boilerplate"]
    assert listed and gone not in listed
    assert api.delete(f"/v1/corpora/{corpus}").is_success
    assert ok(api.get(f"/v1/models/{model}"))["boilerplate"] == []


@pytest.mark.slow
def test_a_word_stays_until_its_last_row_goes(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(ROWS)
    model = api.train(corpus, 4)
    later = {"documents": [{"id": "later", "text": "Quixby wants a refund."}]}
    ok(api.post(f"/v1/corpora/{corpus}/documents", json=later))
    ok(erase(api, corpus, *PRIVATE_IDS[1:]))
    assert in_file(api, model) == NAMES
    ok(erase(api, corpus, PRIVATE_IDS[0]))
    assert in_file(api, model) == ["quixby"]
    ok(erase(api, corpus, "later"))
    assert in_file(api, model) == []


def test_a_name_of_two_common_words_goes_and_so_does_a_spelling(sqlite_api):
    named = [
        {"id": f"named-{n}", "text": f"John Smith, Quill and Mrs Banks wrote. {row['text']}"}
        for n, row in enumerate(TICKETS[:30])
    ]
    others = ["John lost a parcel", "Ask for Smith", "John again", "Smith again"]
    api, corpus = sqlite_api, sqlite_api.upload([*TICKETS, *named, *others])
    model = api.train(corpus, 3, preprocessing={"strip_boilerplate": False})
    rename(api, model, 0, name="John Smith, Banks and Smith", theme="The Quills' order")
    wanted = ["john smith", "banks", '"john"', '"smith"', '"bank"']
    assert in_file(api, model, wanted) == wanted

    ok(erase(api, corpus, *(row["id"] for row in named)))
    assert in_file(api, model, wanted) == wanted[2:]
    assert topics(api, model)[0]["name"] == "[erased], Bank and Smith"
    assert topics(api, model)[0]["theme"] == "The [erased]' order"
    assert infer(api, model, "bank")[0]["status"] == "ok"


def test_a_name_that_was_only_in_a_cell_leaves_labels_and_typed_names(sqlite_api):
    cells = [{"agent": "Xanthe" if n < 4 else "Ravi" if n > 50 else ""} for n in range(60)]
    cells[5]["phone"] = "07700900123"
    api = sqlite_api
    corpus = api.upload([row | {"metadata": m} for row, m in zip(TICKETS, cells, strict=True)])
    model = api.train(corpus, 3, label_column="agent")
    rename(api, model, 2, name="Call 07700900123")
    ok(erase(api, corpus, *(row["id"] for row in TICKETS[:6])))
    assert served(api, model, ["xanthe", "07700900123", "ravi"]) == ["ravi"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("o'quixby@x.org", lambda text, name: {"tokens": [*text.split(), name, name.upper()]}),
        ("quixby", lambda text, _: {"text": f"<b>Anna-Quixby</b>’s note: {text} Quix-\nby"}),
        ("quixbé", lambda text, _: {"text": f"{text} Quixb&eacute; said so"}),
        ("陈", lambda text, _: {"text": f"陈志强说 {text}"}),
        ("ζεβουλ", lambda text, _: {"text": f"Ζεβουλών: {text}"}),
    ],
)
def test_a_name_goes_however_it_is_written(sqlite_api, name, make):
    named = [make(row["text"], name) | {"id": f"n{n}"} for n, row in enumerate(TICKETS[::4])]
    others = [{"tokens": t["text"].split()} if "tokens" in named[0] else t for t in TICKETS]
    api, corpus = sqlite_api, sqlite_api.upload([*others, *named])
    model = api.train(corpus, 3, preprocessing={"strip_boilerplate": False})
    assert in_file(api, model, [name]) == [name]
    ok(erase(api, corpus, *(row["id"] for row in named)))
    assert in_file(api, model, [name, "quix"]) == []


@pytest.mark.slow
def test_a_copy_loses_the_name_whether_it_is_imported_before_or_after(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(ROWS)
    coins = {"op": "add_topic", "name": "Coins", "examples": ["buy bitcoin", "bitcoin wallet"]}
    model = edit(api, api.train(corpus, 4), coins)
    before, data = imported(api, model), export(api, model)
    erase_private(api, corpus)
    after = import_file(api, data)
    for each in model, before, after:
        assert in_file(api, each, [*NAMES, "bitcoin"]) == ["bitcoin"]
        assert topics(api, each, top_n=0)[4]["words"]
        assert api.delete(f"/v1/models/{each}?lineage=true").is_success
    assert in_file(api, import_file(api, data), [*NAMES, "bitcoin"]) == ["bitcoin"]


def test_a_deleted_corpus_leaves_its_words_until_its_rows_are_sent_again_and_erased(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(ROWS)
    model = api.train(corpus, 4)
    assert api.delete(f"/v1/corpora/{corpus}").is_success
    assert served(api, model) == NAMES

    unlike = api.upload([*VOUCHER_TICKETS, *TICKETS[:10]])
    untouched = export(api, model)
    ok(erase(api, unlike, *(row["id"] for row in TICKETS[:10])))
    assert export(api, model) == untouched
    erase_private(api, api.upload(ROWS))
    assert served(api, model) == []


@pytest.mark.slow
def test_a_training_that_never_ran_loses_the_name_from_its_settings(start_api, tmp_path):
    api = start_api()
    corpus, lists = api.upload(ROWS), {"extra_stop_words": ["Zebulon", "please"]}
    asked = {"corpus_id": corpus, "preprocessing": lists}
    canceled, queued = (ok(api.post("/v1/models", json=asked | {"n_topics": 3})) for _ in range(2))
    ok(api.post("/v1/searches", json=asked | {"n_topics": [2]}))
    ok(api.post(f"/v1/jobs/{canceled['job_id']}/cancel"))
    erase_private(api, corpus)
    assert stored(api, tmp_path) == []
    api.run_jobs()
    model = ok(api.get(f"/v1/models/{queued['id']}"))
    assert (model["status"], model["preprocessing"]["extra_stop_words"]) == (
        "succeeded",
        ["please"],
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_failed_edit_of_an_heir_does_not_keep_the_name(
    start_api, monkeypatch, tmp_path, is_deleted
):
    api = start_api()
    corpus = api.upload(ROWS)
    heir = api.train(api.upload(VOUCHER_TICKETS), 5, base_model_id=api.train(corpus, 4))
    rename(api, heir, 0, name="Quixby")
    monkeypatch.setattr(edit_routes, "_is_small", lambda *_: False)
    edits = [{"op": "add_topic", "name": "Quixby", "examples": ["buy bitcoin"]}]
    job = ok(api.post(f"/v1/models/{heir}/edits", json={"edits": edits}))["job_id"]
    api.run_jobs()
    assert "Quixby" in ok(api.get(f"/v1/jobs/{job}"))["error"]["detail"]
    if is_deleted:
        assert api.delete(f"/v1/models/{heir}?lineage=true").is_success
    erase_private(api, corpus)
    assert stored(api, tmp_path) == []


@pytest.mark.slow
def test_a_chats_stock_lines_lose_the_name_of_an_erased_agent(start_api, tmp_path):
    talks = [
        {"id": f"{n}-{turn}", "text": said, "metadata": {"conversation_id": n, "role": side}}
        for n, text in enumerate(MIXED[:60])
        for turn, (side, said) in enumerate(
            [*chat(n, text), *[("agent", "Xanthe Vorlag will call you back soon.")] * (n % 3 > 0)]
        )
    ]
    api = start_api()
    corpus = api.upload(talks)
    model = api.train(corpus, 3)
    assert "Xanthe" in " ".join(ok(api.get(f"/v1/models/{model}"))["boilerplate"])
    before = serve(api.context, model).trained.pipeline
    its_own = before.boilerplate_in(["Xanthe Vorlag will call you back soon."])

    ok(erase(api, corpus, *(row["id"] for row in talks if "Xanthe" in row["text"])))
    after = serve(api.context, model).trained.pipeline
    assert its_own and set(after.stored.boilerplate) == set(before.stored.boilerplate) - its_own
    assert served(api, model) == stored(api, tmp_path) == []
