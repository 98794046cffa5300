import numpy as np
import pytest
from scipy.spatial.distance import cdist

from app.models.map import place
from tests.support.api import ok, problem
from tests.support.tickets import TICKETS


def test_families_of_topics_lie_together():
    rng = np.random.default_rng(0)
    family = rng.permutation(np.repeat(np.arange(6), 8))
    noise = rng.uniform(0, 0.04, (48, 48))
    similarity = np.where(family[:, None] == family, 0.35, 0.08) + noise + noise.T
    np.fill_diagonal(similarity, 1)
    points = place(similarity)
    closest = np.argsort(cdist(points, points), axis=1)[:, 1]
    assert (family[closest] == family).all()
    assert np.array_equal(points, place(similarity))


@pytest.mark.parametrize("n_topics", [1, 2, 3, 30])
@pytest.mark.parametrize("make", [np.eye, lambda n: np.ones((n, n)), lambda n: np.zeros((n, n))])
def test_unrelated_equal_and_empty_topics_each_get_a_place(make, n_topics):
    points = place(make(n_topics))
    assert ((points >= 0) & (points <= 1)).all()
    assert len(np.unique(points, axis=0)) == n_topics


@pytest.mark.slow
def test_neighbors_follow_from_the_topics_whole_word_lists(sqlite_api):
    model = sqlite_api.train(sqlite_api.upload(TICKETS), 8)
    reply = ok(sqlite_api.get(f"/v1/models/{model}/map"))
    topics = ok(sqlite_api.get(f"/v1/models/{model}/topics?top_n=0"))["items"]
    words = [{word["word"]: word["probability"] for word in topic["words"]} for topic in topics]
    assert reply["model_id"] == model
    assert [point["topic"] for point in reply["topics"]] == list(range(8))
    assert any(point["neighbors"] for point in reply["topics"])
    for point, own in zip(reply["topics"], words, strict=True):
        overlaps = [
            sum((p * other.get(word, 0)) ** 0.5 for word, p in own.items())
            for other in words
            if other is not own
        ]
        expected = sorted(filter(None, overlaps), reverse=True)[:5]
        assert [near["similarity"] for near in point["neighbors"]] == pytest.approx(expected)


def test_an_unknown_model_has_no_map(sqlite_api):
    problem(sqlite_api.get("/v1/models/missing/map"), 404, "not_found")
