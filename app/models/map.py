"""Places topics on a plane so that those which share words lie together.

Most pairs of sparse topics share next to nothing, so scaling their distances directly draws a
shapeless ring. Distances along a graph of nearest neighbours keep the families of topics apart.
"""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from app.http.routing import Ctx, api_router
from app.http.schemas import Reply
from app.models.routes import ModelReference
from app.models.store import ServedModel, serve
from slda_engine.service import metrics

router = api_router("Topics")

Floats = NDArray[np.float64]

_LINKS = 3
_ROUNDS = 200
_MAX_PAIR_UPDATES = 40_000_000
_NEIGHBORS = 5


class Neighbor(Reply):
    topic: int
    similarity: float = Field(description="From 0 (no word in common) to 1 (the same topic).")


class MapPoint(Reply):
    topic: int
    x: float = Field(description="From 0 to 1. Only nearness means anything, not the axes.")
    y: float
    neighbors: list[Neighbor] = Field(description="Up to 5 that share words, the closest first.")


class MapReply(Reply):
    model_id: str
    topics: list[MapPoint] = Field(
        description="In the order of their numbers, without those merged away or dissolved."
    )

    @property
    def nbytes(self) -> int:
        return 3000 * len(self.topics)


@router.get("/models/{model_id}/map")
def get_topic_map(context: Ctx, model_id: ModelReference) -> MapReply:
    """A place for each topic on a plane, near those that share its words, and its neighbours.

    Similarity is the Bhattacharyya coefficient of two topics' whole word distributions. The
    places are for drawing, and may change from one release to the next.
    """
    model = serve(context, model_id)
    return context.cache.get(("map", model.id, model.file_revision), lambda: _draw(model))


def _draw(model: ServedModel) -> MapReply:
    topics = np.flatnonzero(~model.trained.parameters.emptied).tolist()
    beta = model.trained.parameters.beta[topics]
    similarity = metrics.topic_similarity(beta, beta)
    places, closest = place(similarity).tolist(), nearest(similarity, _NEIGHBORS).tolist()
    points = []
    for topic, (x, y), row, others in zip(topics, places, similarity, closest, strict=True):
        near = [Neighbor(topic=topics[n], similarity=row[n]) for n in others if row[n] > 0]
        points.append(MapPoint(topic=topic, x=x, y=y, neighbors=near))
    return MapReply(model_id=model.id, topics=points)


def nearest(similarity: Floats, n: int) -> NDArray[np.intp]:
    """K x min(n, K - 1): each topic's most similar others, the closest first."""
    others = similarity - 2 * np.eye(len(similarity))
    return np.argsort(-others, axis=1, kind="stable")[:, : min(n, len(similarity) - 1)]


def place(similarity: Floats) -> Floats:
    """K x 2 coordinates from 0 to 1, on one scale for both axes."""
    if len(similarity) == 1:
        return np.full((1, 2), 0.5)
    distances = _graph_distances(similarity)
    points = _relax(_classical_scaling(distances), distances)
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(np.clip(0.5 + (points - (low + high) / 2) / (high - low).max(), 0, 1))


def _graph_distances(similarity: Floats) -> Floats:
    lengths = 0.05 - np.log(np.maximum(similarity, 0.01))
    linked = minimum_spanning_tree(lengths).toarray() > 0  # so that no family floats free
    np.put_along_axis(linked, nearest(similarity, _LINKS), True, axis=1)
    return np.asarray(shortest_path(np.where(linked, lengths, 0), directed=False))


def _classical_scaling(distances: Floats) -> Floats:
    squares = distances**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points = (vectors * np.sqrt(np.maximum(values, 0)))[:, [-1, -2]]
    # Topics that start on one spot would never part.
    return np.asarray(points + np.random.default_rng(0).normal(0, 1e-3, points.shape))


def _relax(points: Floats, distances: Floats) -> Floats:
    """Stress majorization, weighted so that short distances matter most."""
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    totals, pulls = weights.sum(axis=1, keepdims=True), weights * distances
    for _ in range(min(_ROUNDS, _MAX_PAIR_UPDATES // distances.size)):
        push = pulls / np.maximum(cdist(points, points), 1e-9)
        moved = ((weights - push) @ points + push.sum(axis=1, keepdims=True) * points) / totals
        points = (points + moved) / 2  # all move at once, and whole steps would overshoot
    return points
