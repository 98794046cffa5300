import numpy as np
import pytest

from app.jobs import queue
from app.jobs.queue import Attempt, LeaseLost
from app.training.searches.job import run
from tests.support.api import ok, problem
from tests.support.models import topics, words_of
from tests.support.planted import plant
from tests.support.tickets import TICKETS


def start(api, corpus, n_topics, headers=None, **fields):
    body = {"corpus_id": corpus, "n_topics": n_topics, **fields}
    return api.post("/v1/searches", json=body, headers=headers)


def search(api, corpus, n_topics, **fields):
    path = start(api, corpus, n_topics, **fields).headers["location"]
    api.run_jobs()
    result = ok(api.get(path))
    assert result["status"] == "succeeded", result["error"]
    return result


def planted_documents(*sizes, seed=0):
    counts = plant(*sizes, seed=seed).counts.toarray()
    words = np.array([f"w{word}" for word in range(counts.shape[1])])
    return [{"tokens": np.repeat(words, row).tolist()} for row in counts]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_documents", "planted", "n_words", "length"),
    [(100, 3, 200, 40), (300, 5, 500, 60), (800, 8, 800, 15)],
)
def test_the_planted_k_is_found(sqlite_api, n_documents, planted, n_words, length):
    corpus = sqlite_api.upload(planted_documents(n_documents, planted, n_words, length))
    result = search(sqlite_api, corpus, [planted - 1, planted, planted + 1, 2 * planted])
    assert result["recommended_n_topics"] == planted
    assert result["reason"].startswith(f"A model of {planted} topics predicts new text")
    too_few, right, _, too_many = result["points"]
    assert too_few["perplexity"] > right["perplexity"]
    weakest = [min(topic["stability"] for topic in p["topics"]) for p in (right, too_many)]
    assert weakest[0] > weakest[1]


def test_a_training_with_the_best_seed_gives_the_topics_that_were_shown(sqlite_api):
    api, corpus = sqlite_api, sqlite_api.upload(planted_documents(200, 4, 200, 30))
    [point] = search(api, corpus, [4], seed=7)["points"]
    assert point["best_seed"] in (7, 8, 9)
    model = api.train(corpus, 4, seed=point["best_seed"])
    trained = topics(api, model, top_n=10)
    assert [(t["name"], words_of(t)) for t in trained] == [
        (topic["name"], topic["words"]) for topic in point["topics"]
    ]
    assert ok(api.get(f"/v1/models/{model}/metrics"))["perplexity"] == point["best_perplexity"]


def test_the_tickets_have_three_topics(api, tickets_corpus):
    result = search(api, tickets_corpus, [8, 1, 3, 2, 3], compare_lda=True)
    assert [point["n_topics"] for point in result["points"]] == result["n_topics"] == [1, 2, 3, 8]
    assert result["recommended_n_topics"] == 3
    assert "too small to judge" in result["reason"]
    three = result["points"][2]
    assert three["stability"] > 0.8
    assert 0 < three["memory_cost_reduction"] < 2 and 0.5 < three["sparsity"] < 1
    assert three["lda"]["perplexity"] != three["perplexity"]
    assert result["n_training_documents"] + result["n_held_out_documents"] == 60


def test_what_cannot_be_measured_is_null_with_a_reason(sqlite_api):
    corpus = sqlite_api.upload(TICKETS[::5])
    result = search(sqlite_api, corpus, [2, 50], n_seeds=1, seed=2**32 - 1)
    for point in result["points"]:
        assert point["perplexity"] is point["stability"] is point["lda"] is None
        assert {"no_perplexity", "no_stability"} <= {
            each["code"] for each in point["warning_details"]
        }
    assert result["recommended_n_topics"] == 2


@pytest.mark.slow
def test_a_retried_job_keeps_the_points_that_it_had_finished(api, tickets_corpus):
    class Recording(Attempt):
        stages, last = (), None

        def stage(self, name, start, end):
            if name == self.last:  # what a worker does when it is told to stop
                with self.context.db.write() as session:
                    self.lease.update(session, status="queued")
            self.stages += (name,)
            return super().stage(name, start, end)

    def next_attempt():
        return Recording(api.context, queue.claim(api.context.db, api.context.settings))

    undisturbed = search(api, tickets_corpus, [2, 3, 4], n_seeds=2)
    path = start(api, tickets_corpus, [2, 3, 4], n_seeds=2).headers["location"]
    first = next_attempt()
    first.last = "training with 4 topics"
    with pytest.raises(LeaseLost):
        run(first)
    partial = ok(api.get(path))
    assert (partial["points"], partial["reason"]) == (undisturbed["points"][:2], None)

    second = next_attempt()
    run(second)
    assert second.stages == ("reading", "fetching the encoder", "training with 4 topics")
    resumed = ok(api.get(path))
    assert (resumed["points"], resumed["reason"]) == (undisturbed["points"], undisturbed["reason"])


def test_a_search_is_made_once_listed_and_deleted(api):
    corpus, key = api.upload(TICKETS), {"Idempotency-Key": "k"}
    queued = ok(start(api, corpus, [2, 3], key), 202)
    assert ok(start(api, corpus, [2, 3], key)) == queued
    assert ok(api.get("/v1/searches", params={"corpus_id": corpus}))["items"] == [queued]
    problem(api.delete(f"/v1/corpora/{corpus}"), 409, "in_use")

    assert api.delete(f"/v1/searches/{queued['id']}").status_code == 204
    problem(api.get(f"/v1/searches/{queued['id']}"), 404)
    assert ok(api.get(f"/v1/jobs/{queued['job_id']}"))["status"] == "canceled"
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204


def test_a_corpus_without_words_fails_with_the_cause(sqlite_api):
    path = start(sqlite_api, sqlite_api.upload(["the", "?"]), [2, 3]).headers["location"]
    sqlite_api.run_jobs()
    assert ok(sqlite_api.get(path))["error"]["code"] == "unusable_corpus"


@pytest.mark.parametrize(
    ("n_topics", "status"), [([], 422), ([0], 422), (5, 422), ([1] * 31, 422), ([2, 10**9], 413)]
)
def test_bad_lists_are_refused(sqlite_api, n_topics, status):
    assert problem(start(sqlite_api, "any", n_topics), status)["field"].startswith("n_topics")


def test_a_search_names_its_topics_with_phrases(api):
    wishes = ["I was charged twice", "I lost my card"]
    places = ["today", "in Spain", "at lunch", "abroad", "at night", "in town", "on Monday"]
    corpus = api.upload([{"text": f"{wish}, {place}."} for wish in wishes for place in places])
    [point] = search(api, corpus, [2])["points"]
    assert {topic["name"] for topic in point["topics"]} == {"Charged twice", "Lost my card"}
