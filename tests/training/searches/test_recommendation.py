import pytest

from app.training.searches.job import recommend
from app.training.searches.schemas import Point


def points(*rows):
    return [
        Point.model_construct(
            n_topics=n_topics, best_perplexity=perplexity, stability=stability, best_seed=0
        )
        for n_topics, perplexity, stability in rows
    ]


@pytest.mark.parametrize(
    ("rows", "n_topics", "words"),
    [
        ([(5, 120, 0.9), (10, 100, 0.9), (20, 110, 0.7)], 10, "predicts new text best"),
        ([(5, 120, 0.9), (10, 100, 0.9), (20, 99.5, 0.7)], 10, "1% of the best, which has 20"),
        ([(5, 120, 0.9), (10, 100, 0.8), (20, 90, 0.4)], 10, "One of 20 predicts it 10% better"),
        ([(5, 120, 0.9), (10, 100, 0.9)], 10, "a larger one may do better"),
        ([(5, 100, 0.9), (10, 120, 0.9)], 5, "a smaller one may do as well"),
        ([(1, 130, 1.0), (5, 120, 0.4), (10, 100, 0.3)], 5, "No number gives much the same topics"),
        ([(5, 120, None), (10, 100, None)], 10, "With one training"),
        ([(1, None, 1.0), (2, None, 0.9), (3, None, 0.89), (4, None, 0.7)], 3, "too small"),
        ([(2, None, None), (50, None, None)], 2, "more trainings"),
        ([(7, 100, 0.1)], 7, "Only 7 was tried"),
    ],
)
def test_the_choice_and_its_reason(rows, n_topics, words):
    choice = recommend(points(*rows), n_held_out_tokens=5000)
    assert choice.n_topics == n_topics
    assert words in choice.reason


def test_a_few_held_out_words_do_not_decide():
    tried = points((3, 50, 0.95), (6, 40, 0.7))
    assert [recommend(tried, n_tokens).n_topics for n_tokens in (40, 4000)] == [3, 6]
