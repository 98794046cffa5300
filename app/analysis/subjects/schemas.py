from datetime import date

from pydantic import Field

from app.analysis.exploring.schemas import FromCorpus
from app.http.schemas import Reply
from app.tagging.days import AS_WRITTEN, TimeZone
from app.tagging.filters import TaggingQuery


class NewSubjectsQuery(TaggingQuery):
    first: str | None = Field(
        None,
        alias="from",
        description="The first new day, or a period such as `2024-03` or `2024-Q1`. By default, "
        "a batch is held against the model's corpus. Of the model's own rows, those appended "
        "since the training are new, or else about the latest quarter.",
    )
    time_zone: TimeZone = AS_WRITTEN


class NewSubject(Reply):
    """If it `is_a_topic`, its name, rows and share are that topic's, among the new rows."""

    name: str
    words: list[str] = Field(description="Those that set it apart, the most telling first.")
    quotes: list[str]
    n_documents: int
    document_share: float = Field(description="`n_documents` over `n_new`.")
    document_ids: list[str] = Field(description="In `corpus_id`, the most typical first.")
    p_value: float = Field(
        description="The chance that a search of all the new rows finds so new a group anywhere, "
        "if they are drawn like the old ones."
    )
    nearest_topic: int | None = Field(description="The topic that has most of its documents now.")
    nearest_topic_name: str | None
    is_a_topic: bool = Field(description="Whether `nearest_topic` is this subject already.")


class TopicChange(Reply):
    topic: int
    name: str
    n_old: int = Field(description="Old rows that have its tag.")
    n_new: int
    n_in_new_subjects: int = Field(description="Those of `n_new` in a subject that is no topic.")
    old_share: float = Field(description="Of the old rows with the status `ok`, as in trends.")
    new_share: float
    difference: float = Field(description="`new_share` less `old_share`.")
    difference_interval: tuple[float, float] = Field(description="At 95%.")
    p_value: float
    q_value: float = Field(description="The false discovery rate, over all topics.")


class NewSubjectsReply(FromCorpus):
    compared: bool = Field(description="If false, the lists are empty and `warnings` says why.")
    start: date | None = Field(description="The first new day, if a day parts old from new.")
    n_old: int
    n_new: int
    items: list[NewSubject] = Field(description="Those with a `p_value` up to 0.05, largest first.")
    rising: list[TopicChange] = Field(description="Those that are clear, most risen first.")
    falling: list[TopicChange]
