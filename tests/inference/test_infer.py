import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.models.analyzer import Analyzer
from tests.support.api import ok, problem
from tests.support.models import infer, labels, top_topic, topics, words_of
from tests.support.processes import wait_until
from tests.support.tickets import THEMES, TICKETS

TEXT = "I was charged twice and my parcel never arrived."
INVENTED = [f"zq{a}{b}x" for a in "bcdfghjklm" for b in "aeiou"]


def test_one_word_finds_its_topic(api, tickets_model):
    topic = topics(api, tickets_model)[top_topic(api, tickets_model, "password")]
    assert {"password", "login", "account"} <= set(words_of(topic))


def test_every_input_gets_a_result_with_its_id_and_status(api, tickets_model):
    results = infer(
        api,
        tickets_model,
        {"id": "007", "text": ""},
        {"id": 7, "text": "the and of"},
        "?!",
        " ".join(INVENTED),
        " ".join([*INVENTED, "refund"]),
    )
    assert [(r["id"], r["status"], r["n_tokens"], r["n_known"]) for r in results] == [
        ("007", "empty", 0, 0),
        ("7", "empty", 0, 0),
        (None, "empty", 0, 0),
        (None, "no_known_words", 50, 0),
        (None, "ok", 51, 1),
    ]
    for result in results[:4]:
        assert (result["topics"], result["slab_share"], result["fit"]) == ([], None, None)


@pytest.mark.parametrize(("top_n", "listed"), [(0, 200), (3, 3), (500, 200)])
def test_topics_fall_and_sum_to_one_with_the_rest(api, wide_model, top_n, listed):
    [result] = infer(api, wide_model, TEXT, top_n=top_n)
    probabilities = [topic["probability"] for topic in result["topics"]]
    assert len(probabilities) == listed
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) + result["remaining_probability"] == pytest.approx(1, abs=1e-9)
    assert (result["remaining_probability"] > 0) == (listed < 200)


@pytest.fixture(scope="module")
def wide_model(api, tickets_corpus):
    return api.train(tickets_corpus, 200, effort=0.2)


@pytest.mark.parametrize("ask", [infer, labels])
def test_an_answer_does_not_depend_on_the_batch_or_on_other_callers(api, tickets_model, ask):
    [alone] = ask(api, tickets_model, TEXT)
    batch = ask(api, tickets_model, TEXT, *THEMES["login"], TEXT)
    with ThreadPoolExecutor(8) as pool:
        at_once = list(pool.map(lambda _: ask(api, tickets_model, TEXT)[0], range(32)))
    assert all(result == alone for result in [batch[0], batch[-1], *at_once])


def test_only_small_requests_run_on_the_event_loop(api, tickets_model, monkeypatch):
    wait_until(lambda: api.get("/readyz").is_success)
    on_loop, analyze = [], Analyzer.analyze

    def note_thread(*given):
        on_loop.append(not threading.current_thread().name.startswith("AnyIO"))
        return analyze(*given)

    monkeypatch.setattr(Analyzer, "analyze", note_thread)
    small = infer(api, tickets_model, TEXT, "")
    assert infer(api, tickets_model, TEXT, " " * 20_000) == small
    assert infer(api, tickets_model, TEXT, *[""] * 999)[:2] == small
    assert infer(api, tickets_model, TEXT, {"tokens": [""] * 20_000})[0] == small[0]
    assert on_loop == [True, False, False, False]


def test_requests_share_a_look_up_but_not_a_refusal(start_api, monkeypatch):
    monkeypatch.setattr("app.core.context.TRUST_SECONDS", 600)
    api = start_api()
    model_id = api.train(api.upload(TICKETS), 3)
    first, lookups = infer(api, model_id, TEXT), api.context.cache.usage().hits
    assert infer(api, model_id, TEXT) == first
    assert api.context.cache.usage().hits == lookups
    queued = ok(api.post("/v1/models", json={"corpus_id": api.upload(TICKETS), "n_topics": 2}), 202)
    problem(api.post(f"/v1/models/{queued['id']}/infer", json={"documents": [TEXT]}), 409)
    api.run_jobs()
    assert infer(api, queued["id"], TEXT)[0]["status"] == "ok"


@pytest.mark.parametrize("body", ["", "null", "[]", "{", "{}", '{"documents": [1]}', '"text"'])
def test_a_bad_body_is_refused_in_the_words_of_any_other_route(api, tickets_model, body):
    headers = {"Content-Type": "application/json"}
    direct, routed = (
        problem(api.post(f"/v1/models/{tickets_model}/{name}", content=body, headers=headers), 422)
        for name in ("infer", "evaluate")
    )
    assert direct == routed


def test_ready_made_tokens_skip_text_processing(api):
    documents = [{"tokens": ["the", "X-1", "X-1"]}, {"tokens": ["of", "Y 2", "Y 2"]}] * 3
    documents = [{"tokens": d["tokens"] * (n + 1)} for n, d in enumerate(documents)]
    model_id = api.train(api.upload(documents), 2)
    first, second = infer(api, model_id, {"tokens": ["the", "X-1"]}, {"tokens": ["Y 2"]})
    assert (first["n_known"], second["n_known"]) == (2, 1)
    assert first["topics"][0]["topic"] != second["topics"][0]["topic"]


def test_no_documents_give_no_results(api, tickets_model):
    assert infer(api, tickets_model) == labels(api, tickets_model) == []


@pytest.mark.slow
def test_batch_size_and_document_length_are_limited(start_api):
    api = start_api(max_batch_documents=3, max_batch_probabilities=8, max_document_chars=100)
    path = f"/v1/models/{api.train(api.upload(TICKETS), 3)}/infer"
    too_many = problem(api.post(path, json={"documents": ["a"] * 4}), 413, "limit_exceeded")
    assert "SLDA_MAX_BATCH_DOCUMENTS" in too_many["detail"]
    too_wide = problem(api.post(path, json={"documents": ["a"] * 3}), 413)
    assert "SLDA_MAX_BATCH_PROBABILITIES" in too_wide["detail"]
    to_label = api.post(path.replace("infer", "labels"), json={"documents": ["b" * 60] * 2})
    assert "together" in problem(to_label, 413)["detail"]
    too_long = problem(api.post(path, json={"documents": ["a", "b" * 101]}), 413)
    assert too_long["field"] == "documents[1]"
    assert "SLDA_MAX_DOCUMENT_CHARS" in too_long["detail"]


def evaluate(api, model_id, *documents):
    return ok(api.post(f"/v1/models/{model_id}/evaluate", json={"documents": documents}))


def test_text_in_another_language_gets_a_warning(api, tickets_model):
    warnings = evaluate(api, tickets_model, "Die Rechnung für das Paket ist nicht da")["warnings"]
    assert "in German, but the model's language is English" in warnings[0]


def test_mixed_up_text_has_a_higher_perplexity(api, tickets_model):
    mixed = [" ".join(texts) for texts in zip(*THEMES.values(), strict=True)]
    pure = [" ".join(texts[i : i + 3]) for texts in THEMES.values() for i in range(0, 18, 3)]
    mixed_reply, pure_reply = (
        evaluate(api, tickets_model, *mixed),
        evaluate(api, tickets_model, *pure),
    )
    assert 1 < pure_reply["perplexity"] < mixed_reply["perplexity"]
    assert 0.5 < pure_reply["coverage"] <= 1


@pytest.mark.parametrize(("text", "coverage"), [("", None), ("zqbax zqbex", 0)])
def test_an_undefined_perplexity_is_null_with_a_reason(api, tickets_model, text, coverage):
    reply = evaluate(api, tickets_model, text)
    assert (reply["perplexity"], reply["coverage"]) == (None, coverage)
    assert reply["warning_details"][0]["code"] == "no_perplexity"
