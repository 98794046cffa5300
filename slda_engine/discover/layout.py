"""A graph as points: neighbours attract and all others repel, which parts touching topics."""

import numpy as np

from slda_engine.geometry import Points, principal_components
from slda_engine.jit import kernel
from slda_engine.lanes import LANES, filled, load, padded, store, total
from slda_engine.products import Rows

_DIMENSIONS = LANES  # in two or three, unrelated topics are pressed together
_STEPS = 40  # more make the cuts no better, and tear large topics apart
_SPREAD = 3.0  # at the start, in units of the distance at which forces fade
_REPELLERS = 8  # random documents that stand for all the others, for each point in each step
_REPULSION = 8.0  # less leaves near topics joined, and much more tears a topic apart
_MOMENTUM = 0.7  # averages out the noise of the random repellers


def layout(links: Rows, start: Points, random: np.random.Generator) -> Points:
    """The forces are nearly those of t-SNE."""
    points = padded(principal_components(start, _DIMENSIONS))
    points *= _SPREAD / max(points[:, 0].std(), 1e-9)
    velocities = np.zeros_like(points)
    for step in range(_STEPS):
        others = points.take(random.integers(len(points), size=len(points) + _REPELLERS), axis=0)
        _move(links, points, velocities, others, 1 - step / _STEPS)
    return points


@kernel
def _move(links: Rows, points: Points, velocities: Points, others: Points, pace: float) -> None:
    """One step for each point in turn. Its repellers start at its own row of `others`."""
    starts, neighbours, weights, _ = links
    for point in range(len(points)):
        own, pull, push = load(points, point, 0), filled(0), filled(0)
        for link in range(starts[point], starts[point + 1]):
            gap = load(points, neighbours[link], 0) - own
            pull += gap * (weights[link] / (1 + total(gap * gap)))
        for other in range(point, point + _REPELLERS):
            gap = own - load(others, other, 0)
            square = total(gap * gap)
            push += gap / ((0.1 + square) * (1 + square))
        force = pull + push * (_REPULSION / _REPELLERS)
        velocity = _MOMENTUM * load(velocities, point, 0) + pace * force
        store(velocities, point, 0, velocity)
        store(points, point, 0, own + velocity)
