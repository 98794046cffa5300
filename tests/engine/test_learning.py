"""The tagger for several tags, on passages with planted subjects."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Parameters
from slda_engine.tagger.keywords import keywords, stems_of
from slda_engine.tagger.learning import AS_IT_IS, learn
from slda_engine.tagger.mentions import ReadPassages, find_mentions
from slda_engine.tagger.teaching import Lesson, teach, with_codes

N_ROWS, N_CODED, N_CODES, N_SUBJECTS = 500, 150, 3, 12
ROWS = np.repeat(np.arange(N_ROWS), 3)
RANDOM = np.random.default_rng(0)
SUBJECTS = RANDOM.integers(N_SUBJECTS, size=len(ROWS))
HAS = np.eye(N_SUBJECTS, dtype=bool)[SUBJECTS].reshape(N_ROWS, 3, -1).any(axis=1)
VECTORS = (np.eye(N_SUBJECTS, 16)[SUBJECTS] + RANDOM.normal(0, 0.2, (len(ROWS), 16))).astype("f")
COUNTS = csr_array(RANDOM.poisson(0.1 + np.eye(N_SUBJECTS)[SUBJECTS]).astype("f"))
STEMS = stems_of([f"w{n}" for n in range(N_SUBJECTS)])


def lesson_of(is_coded):
    verdicts = (np.where(HAS[:, :N_CODES], 1, -1) * is_coded[:, None]).astype(np.int8)
    no_names = csr_array((N_CODES, N_SUBJECTS)), np.zeros((N_CODES, 16), "f")
    return Lesson(ROWS, COUNTS, VECTORS, COUNTS[:, :0], verdicts, *no_names, STEMS)


def taught_model(is_coded):
    lesson, even = lesson_of(is_coded), np.full(N_SUBJECTS, 1 / N_SUBJECTS)
    beta = csr_array(np.eye(N_CODES, N_SUBJECTS, dtype="f"))
    weights = teach(lesson, 0, 1, lambda: None).weights
    parameters = Parameters(beta, even, np.ones(N_CODES), np.ones(2))
    return Predictor(with_codes(parameters, lesson, weights, np.arange(N_CODES), "numba"))


def read(kept=slice(None)):
    rows, bags = ROWS[kept] - ROWS[kept][0], Bags.from_matrix(COUNTS[kept])
    theta = np.full((len(rows), N_CODES), 1 / N_CODES)
    return ReadPassages(rows, bags, VECTORS[kept], theta, np.ones(len(rows), bool))


@pytest.fixture(scope="module")
def model():
    return taught_model(np.arange(N_ROWS) < N_CODED)


def test_codes_on_rows_teach_which_passages_earn_them(model):
    found = find_mentions(model, read())
    assert (found.is_tag == HAS[:, :N_CODES]).mean() > 0.95
    passages, codes = np.nonzero(found.earns)
    assert (SUBJECTS[passages] == codes).mean() > 0.9
    assert HAS[:, :N_CODES][found.probabilities >= 0.9].mean() > 0.9


def test_shares_hold_when_the_coded_rows_were_picked_for_a_code():
    is_picked = (np.arange(N_ROWS) < 60) | HAS[:, 0] & (np.arange(N_ROWS) < 300)
    assert HAS[is_picked, 0].mean() > 2 * HAS[:, 0].mean()
    found = find_mentions(taught_model(is_picked), read())
    assert found.is_tag[:, 0].mean() == pytest.approx(HAS[:, 0].mean(), abs=0.05)


def test_a_row_is_scored_alike_alone_and_in_a_batch(model):
    alone = [find_mentions(model, read(slice(3 * n, 3 * n + 3))).probabilities for n in range(20)]
    assert np.array_equal(np.vstack(alone), find_mentions(model, read()).probabilities[:20])


def test_threads_do_not_change_what_is_learned():
    lesson = lesson_of(np.arange(N_ROWS) < 40)
    one, two = (teach(lesson, 0, n_threads, lambda: None) for n_threads in (1, 2))
    assert np.array_equal(one.weights.directions, two.weights.directions)


def test_further_decisions_widen_their_topic_and_leave_the_others(model):
    wanted, is_new = np.full((N_ROWS, N_CODES), AS_IT_IS), HAS[:, 7] & ~HAS[:, 0]
    shown, others = np.split(np.flatnonzero(is_new), [30])
    wanted[shown, 0] = 1
    weights = np.where(wanted == 1, 4, 0.1)
    before = find_mentions(model, read())
    taught = learn(model, read(), np.array([0]), wanted, weights, lambda _: [])
    after = find_mentions(Predictor(taught), read())
    assert before.is_tag[others, 0].mean() < 0.1 and after.is_tag[others, 0].mean() > 0.8
    assert after.is_tag[~HAS[:, 7] & ~HAS[:, 0], 0].mean() < 0.15
    assert np.array_equal(before.probabilities[:, 1:], after.probabilities[:, 1:])


@pytest.mark.parametrize("n_coded", [1, 2, N_ROWS])
def test_any_number_of_coded_rows_will_do(n_coded):
    taught_model(np.arange(N_ROWS) < n_coded).parameters.validate()


def test_a_keyword_is_one_whose_rows_have_the_code_in_any_of_its_forms():
    words, n = ["religion", "religious right", "party", "once"], np.arange(100)
    counts = csr_array(np.array([n < 3, (n >= 3) & (n < 6), n % 2 == 0, n == 6], "f").T)
    verdicts, stems = np.where(n < 8, 1, -1).astype(np.int8)[:, None], stems_of(words)
    religion, _, party, once = keywords(n, counts @ stems, verdicts)[:, 0]
    assert religion > 4 and party < 0.01 and once < 0.3
