from dataclasses import dataclass

import numpy as np

from app.core.context import Context
from app.models.map.layout import nearest, place
from app.models.map.schemas import MapPoint, MapReply, Neighbor
from app.models.store import ServedModel, serve
from slda_engine.service import metrics

_NEIGHBORS = 5


@dataclass(frozen=True)
class _Map:
    points: list[MapPoint]

    @property
    def nbytes(self) -> int:
        return 3000 * len(self.points)


def get_map(context: Context, reference: str) -> MapReply:
    model = serve(context, reference)
    drawn = context.cache.get(("map", model.id, model.file_revision), lambda: _draw(model))
    return MapReply(model_id=model.id, topics=drawn.points)


def _draw(model: ServedModel) -> _Map:
    topics = np.flatnonzero(~model.trained.parameters.emptied).tolist()
    beta = model.trained.parameters.beta[topics]
    similarity = metrics.topic_similarity(beta, beta)
    neighbors = [
        [
            Neighbor(topic=topics[other], similarity=row[other])
            for other in closest
            if row[other] > 0
        ]
        for row, closest in zip(similarity, nearest(similarity, _NEIGHBORS).tolist(), strict=True)
    ]
    return _Map(
        [
            MapPoint(topic=topic, x=x, y=y, neighbors=near)
            for topic, (x, y), near in zip(
                topics, place(similarity).tolist(), neighbors, strict=True
            )
        ]
    )
