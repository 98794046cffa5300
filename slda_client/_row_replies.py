"""Rows that were found, and rows that were erased."""

from typing import Any

from slda_client._reply import _FromCorpus, _Reply


class DocumentTopic(_Reply):
    topic: int
    name: str
    probability: float


class TaggedDocument(_Reply):
    id: str
    text: str
    truncated: bool
    date: str | None
    metadata: dict[str, Any]
    status: str
    top_topic: int | None
    probability: float | None
    unsure: bool | None
    confirmed: bool
    topics: list[DocumentTopic]
    evidence: list[str]
    n_copies: int


class TopicCount(_Reply):
    topic: int
    count: int


class Rows(_FromCorpus):
    items: list[TaggedDocument]
    next_cursor: str | None
    n_matching: int
    topic_counts: list[TopicCount]
    n_without_topic: int


class RowToErase(_Reply):
    id: str
    text: str


class Erasures(_Reply):
    corpus_id: str
    n_documents: int
    is_finished: bool
    job_id: str | None
    models_to_retrain: list[str]  # always empty, as is `warnings`
    warnings: list[str]


class Erasure(Erasures):
    n_erased: int
    unknown_ids: list[str]
    documents: list[RowToErase]
