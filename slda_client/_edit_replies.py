"""A model's history."""

import datetime

from slda_client._reply import _Reply


class HistoryStep(_Reply):
    op: str
    description: str
    model_id: str
    parent_model_id: str
    available: bool
    created_at: datetime.datetime
    topic: int | None
    topics: list[int] | None
    n_parts: int | None
    word: str | None
    words: list[str] | None
    name: str | None
    n_documents: int | None
    n_examples: int | None


class History(_Reply):
    model_id: str
    items: list[HistoryStep]
