from datetime import datetime
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from app.corpora.values.periods import Unit
from app.http.schemas import Reply, RequestBody, Warned
from app.tagging.columns import AS_WRITTEN, TimeZone
from app.watches.tables import DeliveryStatus, Kind


class WatchRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "demo"}]})

    model_id: str = Field(
        description="An alias is followed wherever it moves, and an id through its model's edits."
    )
    period: Unit | None = Field(
        None, description="`day` by default, unless the corpus's dates are further apart."
    )
    column: str | None = Field(None, description="Also watch each of its values on its own.")
    time_zone: TimeZone = AS_WRITTEN
    webhook_url: Annotated[str, StringConstraints(max_length=2_000)] | None = Field(
        None, description="Gets each alert. Its host must be in SLDA_WEBHOOK_HOSTS."
    )


class WatchReply(Warned):
    id: str
    alias: str | None = Field(description="The one that it follows.")
    model_id: str | None = Field(description="The version now. Null while its alias is gone.")
    corpus_id: str
    period: Unit
    column: str | None
    time_zone: str
    webhook_url: str | None = Field(description="A `read` key sees only its host.")
    webhook_secret: str | None = Field(
        description="Verifies the webhooks. Only the reply that makes the watch has it."
    )
    up_to_date: bool = Field(description="Whether every appended row has been checked.")
    checked_at: datetime | None
    created_at: datetime


class DeliveryReply(Reply):
    status: DeliveryStatus
    n_attempts: int
    last_attempt_at: datetime | None
    status_code: int | None = Field(description="The receiver's last answer.")
    error: str | None = Field(description="Why the last attempt failed.")
    next_attempt_at: datetime | None


class AlertPeriodReply(Reply):
    period: str = Field(description="As trends name it, such as `2024-03-31` or `2024-W13`.")
    n_documents: int = Field(description="As in trends. For `negative`, those of that tone.")
    expected: float = Field(
        description="In a whole period. For `negative`, among as many rows as the topic had."
    )
    p_value: float = Field(description="The chance of so many in this one series and period.")


class AlertReply(AlertPeriodReply):
    """Its figures are of its latest period that is beyond doubt. A new subject's are of all."""

    id: str
    watch_id: str
    model_id: str = Field(description="The version whose topic and tags it counts.")
    corpus_id: str
    kind: Kind
    topic: int | None = Field(description="Null for all rows, and for a new subject.")
    name: str
    column: str | None
    group: str | None = Field(description="Its value of `column`; null for all of them.")
    periods: list[AlertPeriodReply] = Field(description="Each that it has lasted, in order.")
    ongoing: bool = Field(description="Whether it reaches one of the two newest periods.")
    quotes: list[str]
    delivery: DeliveryReply | None = Field(description="Null if the watch has no webhook.")
    created_at: datetime
    updated_at: datetime
