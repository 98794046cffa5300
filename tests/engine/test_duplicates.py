import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from slda_engine.bags import Bags
from slda_engine.corpus import merge_equal_rows, training_documents


@given(st.lists(st.integers(0, 9), max_size=30))
def test_the_first_of_equal_rows_stands_for_all_through_any_selection(keys):
    array = np.array(keys, np.uint64)
    index, kept = merge_equal_rows(array), list(dict.fromkeys(keys))
    for divisor in (11, 2, 3):
        index = index.select((array[index.rows] + 1) % divisor > 0)
        kept = [key for key in kept if (key + 1) % divisor]
        assert index.rows.tolist() == [keys.index(key) for key in kept]
        assert index.documents.tolist() == [kept.index(key) if key in kept else -1 for key in keys]


def test_training_documents_know_their_rows():
    counts = np.array([[0, 0], [2, 1], [0, 3], [2, 1], [0, 0], [1, 0], [0, 3]])
    bags, index = training_documents(Bags.from_matrix(counts), 2)
    assert index.rows.tolist() == [1, 2, 5]
    assert index.documents.tolist() == [-1, 0, 1, 0, -1, 2, 1]
    assert np.array_equal(bags.to_matrix(2).toarray(), counts[index.rows])
