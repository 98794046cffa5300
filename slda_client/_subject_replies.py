"""New subjects, and topics that rose or fell. `slda_client.replies` exports them."""

import datetime

from slda_client._reply import _FromCorpus, _Reply


class NewSubject(_Reply):
    name: str
    words: list[str]
    quotes: list[str]
    n_documents: int
    document_share: float
    document_ids: list[str]
    p_value: float
    nearest_topic: int | None
    nearest_topic_name: str | None
    is_a_topic: bool


class TopicChange(_Reply):
    topic: int
    name: str
    n_old: int
    n_new: int
    old_share: float
    new_share: float
    difference: float
    difference_interval: list[float]
    p_value: float
    q_value: float


class NewSubjects(_FromCorpus):
    compared: bool
    start: datetime.date | None
    n_old: int
    n_new: int
    items: list[NewSubject]
    rising: list[TopicChange]
    falling: list[TopicChange]
