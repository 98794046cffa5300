import json
import random

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import mannwhitneyu

from app.models.fit import LOW_FIT, MIN_DOCUMENTS, FitCalibration
from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from app.text.pipeline import Counted
from slda_engine import SparseLDA
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from tests.support.api import ok
from tests.support.planted import plant
from tests.support.tickets import TICKETS

PLANTED = plant(2000, length=60)
PREDICTOR = Predictor(PLANTED.parameters)


def counted(counts, n_unknown=0):
    bags = Bags.from_matrix(counts)
    n_known = bags.lengths().astype(np.int64)
    return Counted(bags, n_known + n_unknown, n_known)


def score(calibration, texts, predictor=PREDICTOR):
    return calibration.scores(predictor, texts, predictor.infer(texts.bags))


def auc(higher, lower):
    return mannwhitneyu(higher, lower).statistic / len(higher) / len(lower)


def share_low(predictor, pipeline, texts):
    """Each third calibrates for the others in turn, since one small sample is off by 2 points."""
    thirds = [texts[start::3] for start in range(3)]
    lows = []
    for turn, third in enumerate(thirds):
        calibration = FitCalibration.learn(predictor, pipeline.count(third))
        others = pipeline.count(thirds[turn - 1] + thirds[turn - 2])
        lows.append((score(calibration, others, predictor) < LOW_FIT).mean())
    return np.mean(lows)


@pytest.fixture(scope="module")
def calibration():
    return FitCalibration.learn(PREDICTOR, counted(PLANTED.counts[:500]))


@pytest.mark.parametrize("length", [3, 12, 60])
def test_scores_of_like_text_are_even_at_any_length(calibration, length):
    scores = score(calibration, counted(plant(1500, length=length).counts[500:]))
    assert 0.025 < (scores < LOW_FIT).mean() < 0.08
    assert scores.mean() == pytest.approx(0.5, abs=0.06)


def test_text_on_other_topics_is_low(calibration):
    scores = score(calibration, counted(plant(200, length=60, seed=1).counts))
    assert (scores < LOW_FIT).all()


def test_unknown_words_lower_the_score(calibration):
    means = [score(calibration, counted(PLANTED.counts[500:700], n)).mean() for n in (0, 5, 60)]
    assert means[0] > means[1] > LOW_FIT > means[2]


def test_a_score_is_a_share_and_ignores_the_batch(calibration):
    counts = PLANTED.counts[:4].toarray() * np.array([[1], [0], [10_000], [1]])
    together = score(calibration, counted(counts))
    assert ((together >= 0) & (together <= 1)).all()
    assert together.tolist() == [score(calibration, counted([row]))[0] for row in counts]
    assert score(calibration, counted(counts[:0])).size == 0


def test_documents_without_known_words_do_not_count_towards_the_minimum():
    counts = PLANTED.counts[:MIN_DOCUMENTS].toarray()
    assert FitCalibration.learn(PREDICTOR, counted(counts)) is not None
    counts[0] = 0
    assert FitCalibration.learn(PREDICTOR, counted(counts, n_unknown=3)) is None


def test_a_copy_of_identical_held_out_texts_is_typical():
    texts = counted(np.tile(np.arange(1000) == 500, (30, 1)))
    assert score(FitCalibration.learn(PREDICTOR, texts), texts) == pytest.approx(0.5, abs=0.03)


def test_json_keeps_the_scores(calibration):
    texts = counted(PLANTED.counts[500:520])
    before = score(calibration, texts)
    restored = FitCalibration.model_validate_json(calibration.model_dump_json())
    np.testing.assert_array_equal(score(restored, texts), before)
    assert restored == calibration


@pytest.mark.parametrize(
    "samples", [[], [[]], [[np.nan]], [[1e300]], [["a"]], [[0.0]] * 100, [[0.0] * 20_000], None]
)
def test_a_damaged_calibration_is_refused(samples):
    with pytest.raises(ValidationError):
        FitCalibration.model_validate_json(json.dumps({"samples": samples}))


@pytest.mark.parametrize(
    ("corpus", "left_out", "floor"),
    [("agnews", "Sports", 0.89), ("bbc", "tech", 0.9), ("20ng", "sci.med", 0.85)],
)
def test_a_category_left_out_of_training_does_not_fit(corpus_rows, corpus, left_out, floor):
    labels = {row["text"]: row["label"] for row in corpus_rows(corpus)}
    texts = random.Random(0).sample(list(labels), min(len(labels), 7600))
    foreign = [text for text in texts if labels[text] == left_out]
    native = [text for text in texts if labels[text] != left_out]
    n = len(native) // 10
    held_out, unseen, training = native[:n], native[n : 3 * n], native[3 * n :]
    pipeline, counts, _ = learn_pipeline(lambda: training, Preprocessing())
    predictor = Predictor(SparseLDA(20, n_threads=1, effort=0.5).fit(counts).parameters_)
    calibration = FitCalibration.learn(predictor, pipeline.count(held_out))

    def scores(contents):
        return score(calibration, pipeline.count(contents), predictor)

    assert auc(scores(unseen), scores(foreign)) >= floor
    assert 0.03 < share_low(predictor, pipeline, held_out + unseen) < 0.08
    invented = [f"zq{first}{second}x" for first in "bcdfg" for second in "bcdfghjklm"]
    assert scores([" ".join([*invented, pipeline.words[0]])])[0] < LOW_FIT


def test_a_text_with_almost_no_known_word_fits_even_a_tiny_model_poorly(sqlite_api):
    model = sqlite_api.train(sqlite_api.upload(TICKETS), 3)
    recipe = "Whisk flour, sugar, butter, eggs, milk and vanilla, bake slowly, and wrap the parcel."
    body = {"documents": [recipe, TICKETS[0]["text"]]}
    strange, usual = ok(sqlite_api.post(f"/v1/models/{model}/infer", json=body))["results"]
    assert (strange["n_known"], strange["fit"]["low"], strange["unsure"]) == (1, True, True)
    assert (usual["fit"], usual["unsure"]) == (None, False)
