import numpy as np
import pytest

from slda_engine import SparseLDA


@pytest.mark.parametrize("length", [10, 60])
@pytest.mark.parametrize("seed", range(3))
def test_seeds_with_second_senses_give_the_subject_that_they_share(length, seed):
    random, subjects = np.random.default_rng(seed), np.arange(900) % 9
    counts = random.multinomial(length, random.dirichlet(np.full(600, 0.05), 9)[subjects])
    # Both seeds occur in subject 4, and each is commoner in a subject of its own.
    rates = np.zeros((9, 2))
    rates[4], rates[1, 0], rates[2, 1] = 0.3, 0.7, 0.5
    counts = np.hstack([counts, random.random((900, 2)) < rates[subjects]])

    model = SparseLDA(9, seed=seed, effort=0.3).fit(counts, seed_words=[[600, 601]])
    is_seeded, is_meant = model.transform(counts).argmax(axis=1) == 0, subjects == 4
    assert (is_seeded & is_meant).sum() >= 0.8 * (is_seeded | is_meant).sum()
