import numpy as np
import pytest
from scipy.sparse import csr_array

from slda_engine.discover.topic_count import suggest_n_topics


@pytest.mark.parametrize("n_topics", [3, 7, 16])
def test_the_number_of_planted_topics_is_suggested(n_topics):
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(500, 0.03), n_topics)
    counts = random.multinomial(12, topics[np.arange(600) % n_topics])
    assert suggest_n_topics(csr_array(counts.astype(np.float32)), None, None) == n_topics


def test_a_handful_of_documents_get_no_more_topics_than_they_are():
    counts = csr_array(np.eye(5, dtype=np.float32))
    assert [suggest_n_topics(counts[:n], None, None) for n in (1, 5)] == [1, 2]


@pytest.mark.slow
def test_more_subjects_than_an_overview_has_are_counted_if_they_stand_apart():
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(1000, 0.01), 50)
    counts = random.multinomial(12, topics[np.arange(2100) % 50])
    assert suggest_n_topics(csr_array(counts.astype(np.float32)), None, None) == 50
