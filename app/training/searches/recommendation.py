"""Choosing K from a search's points, and saying why."""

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
        return Recommendation(only, f"K={only} was the only one tried. Give several to compare.")
    if n_held_out_tokens >= _MIN_HELD_OUT_TOKENS and all(point.best_perplexity for point in points):
        chosen, sentences = _by_perplexity(points)
    else:
        chosen, sentences = _without_perplexity(points)
    if chosen is points[-1]:
        sentences.append("It is the largest K tried, so a larger one may do better still.")
    elif chosen is points[0] and chosen.n_topics > 2:
        sentences.append("It is the smallest K tried, so a smaller one may do as well.")
    return Recommendation(chosen.n_topics, " ".join(sentences))


def _by_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    """On real text perplexity falls on and on with K, so only stable topics may compete."""
    stable = [point for point in points if point.stability is None or point.stability >= _STABLE]
    if all(point.n_topics == 1 for point in stable):
        chosen = _most_stable(points)
        return chosen, [
            f"No K gives much the same topics with another seed. K={chosen.n_topics} comes "
            f"nearest, with a stability of {chosen.stability:.2f}.",
            "More documents, fewer topics or seed words would make them firmer.",
        ]
    chosen, unrestricted = _smallest_of_best(stable), _smallest_of_best(points)
    best = min(stable, key=_perplexity)
    figure = f"perplexity {_perplexity(chosen):,.1f} with seed {chosen.best_seed}"
    if chosen is not unrestricted:
        return chosen, [
            f"Of the K whose topics come back with other seeds, K={chosen.n_topics} predicts "
            f"held-out text best ({figure}, stability {chosen.stability:.2f}).",
            f"K={unrestricted.n_topics} predicts it {_gain(chosen, unrestricted):.0%} better, but "
            f"its topics depend more on the seed (stability {unrestricted.stability:.2f}).",
        ]
    if chosen is best:
        verdict = f"K={chosen.n_topics} predicts held-out text best ({figure})."
    else:
        verdict = (
            f"K={chosen.n_topics} predicts held-out text within {_TIE:.0%} of the best, "
            f"K={best.n_topics}, with fewer topics ({figure})."
        )
    if chosen.stability is None:
        return chosen, [verdict, "With one seed, how far its topics are chance is not known."]
    firmness = f"Its topics come back with other seeds (stability {chosen.stability:.2f})."
    return chosen, [verdict, firmness]


def _without_perplexity(points: list[Point]) -> tuple[Point, list[str]]:
    cause = "The corpus is too small to judge by held-out text."
    if points[0].stability is None:
        chosen = next(point for point in points if point.n_topics > 1)
        return chosen, [
            cause,
            f"K={chosen.n_topics} is the cautious choice; more seeds would tell.",
        ]
    chosen = _most_stable(points)
    firmness = f"(stability {chosen.stability:.2f})"
    return chosen, [
        cause,
        f"At K={chosen.n_topics} the topics change least with the seed {firmness}.",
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
