from pydantic import Field

from app.http.schemas import Reply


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
