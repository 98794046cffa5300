"""Choosing K from a search's points, and saying why. The points have the figures."""

from typing import NamedTuple

from app.training.searches.schemas import Point

# Perplexities this close are a tie, which the smaller K wins.
_TIE = 0.01
# Below this, a topic has less in common with its counterpart from another seed than not.
_STABLE = 0.5
_STABILITY_TIE = 0.02
# With fewer held-out tokens, perplexity says more about which documents were held out than about K.
_MIN_HELD_OUT_TOKENS = 300


class Recommendation(NamedTuple):
    n_topics: int
    reason: str


def recommend(points: list[Point], n_held_out_tokens: int) -> Recommendation:
    """`points` are in ascending order of K."""
    if len(points) == 1:
        only = points[0].n_topics
        return Recommendation(only, f"Only {only} was tried. Give several numbers to compare.")
    if n_held_out_tokens >= _MIN_HELD_OUT_TOKENS and all(point.best_perplexity for point in points):
        chosen, sentences = _by_perplexity(points)
    else:
        chosen, sentences = _without_perplexity(points)
    if chosen is points[-1]:
        sentences.append("It is the largest number tried, so a larger one may do better still.")
    elif chosen is points[0] and chosen.n_topics > 2:
        sentences.append("It is the smallest number tried, so a smaller one may do as well.")
    return Recommendation(chosen.n_topics, " ".join(sentences))


def _by_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    """On real text perplexity falls on and on with K, so only stable topics may compete."""
    stable = [point for point in points if point.stability is None or point.stability >= _STABLE]
    if all(point.n_topics == 1 for point in stable):
        chosen = _most_stable(points)
        return chosen, [
            "No number gives much the same topics when it is trained again.",
            f"A model of {chosen.n_topics} topics comes nearest.",
            "More documents, fewer topics or seed words would make them firmer.",
        ]
    chosen, unrestricted = _smallest_of_best(stable), _smallest_of_best(points)
    best = min(stable, key=_perplexity)
    model = f"A model of {chosen.n_topics} topic{'s' * (chosen.n_topics > 1)}"
    if chosen is not unrestricted:
        return chosen, [
            f"{model} predicts new text best of those whose topics come back when trained again.",
            f"One of {unrestricted.n_topics} predicts it {_gain(chosen, unrestricted):.0%} better, "
            "but its topics change more from one training to the next.",
        ]
    if chosen is best:
        verdict = f"{model} predicts new text best."
    else:
        verdict = (
            f"{model} predicts new text within {_TIE:.0%} of the best, which has {best.n_topics}."
        )
    if chosen.stability is None:
        return chosen, [verdict, "With one training, how far its topics are chance is not known."]
    return chosen, [verdict, "Its topics come back when it is trained again."]


def _without_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    cause = "The corpus is too small to judge by how well new text is predicted."
    if points[0].stability is None:
        chosen = next(point for point in points if point.n_topics > 1)
        return chosen, [
            cause,
            f"{chosen.n_topics} topics are the cautious choice; more trainings would tell.",
        ]
    chosen = _most_stable(points)
    return chosen, [
        cause,
        f"A model of {chosen.n_topics} topics changes least from one training to the next.",
    ]


def _smallest_of_best(points: list[Point]) -> Point:
    lowest = min(map(_perplexity, points))
    return next(point for point in points if _perplexity(point) <= lowest * (1 + _TIE))


def _most_stable(points: list[Point]) -> Point:
    """The largest of those that tie. One topic is the same with every seed, which says nothing."""
    several = [point for point in points if point.n_topics > 1]
    enough = max(point.stability or 0 for point in several) - _STABILITY_TIE
    return [point for point in several if (point.stability or 0) >= enough][-1]


def _perplexity(point: Point) -> float:
    """The best seed's: one training that got stuck should not count against its K."""
    assert point.best_perplexity is not None
    return point.best_perplexity


def _gain(point: Point, better: Point) -> float:
    return 1 - _perplexity(better) / _perplexity(point)
