from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ForeignKey, Select, Text, func, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship, selectinload

from app.codebook.tables import Lineage
from app.core.storage.columns import Base, DatabaseClock, JsonObject, now
from app.core.storage.workspaces import InWorkspace, stamp
from app.corpora.values.periods import Unit
from app.models.tables import Alias

Kind = Literal["rise", "negative", "new_subject"]
DeliveryStatus = Literal["pending", "delivered", "failed"]


class Watch(InWorkspace, Base):
    __tablename__ = "watches"

    id: Mapped[str] = mapped_column(primary_key=True)
    workspace: Mapped[str] = mapped_column(default=stamp)
    # It follows either an alias or a lineage's current version.
    alias: Mapped[str | None] = mapped_column()
    lineage_id: Mapped[str | None] = mapped_column(ForeignKey(Lineage.id, ondelete="CASCADE"))
    model_id: Mapped[str | None] = column_property(
        func.coalesce(
            select(Alias.model_id)
            .where(Alias.workspace == workspace, Alias.name == alias)
            .correlate_except(Alias)
            .scalar_subquery(),
            select(Lineage.current_model_id)
            .where(Lineage.id == lineage_id)
            .correlate_except(Lineage)
            .scalar_subquery(),
        )
    )
    period: Mapped[Unit] = mapped_column(Text)
    column: Mapped[str | None]
    time_zone: Mapped[str]
    webhook_url: Mapped[str | None]
    webhook_secret: Mapped[str | None]  # Signing needs the secret itself, so no hash would do.
    webhook_gone: Mapped[bool] = mapped_column(default=False)  # The receiver answered 410.

    # What the last check saw. Rows after `checked_serial` are the next one's.
    checked_model_id: Mapped[str]
    corpus_id: Mapped[str]
    corpus_version: Mapped[int]
    n_erased: Mapped[int]
    start_serial: Mapped[int]  # the last row from before the watch
    checked_serial: Mapped[int]
    searched_serial: Mapped[int]  # for new subjects
    # Each day on which a check saw new rows, with the last one's serial. They date undated rows.
    arrivals: Mapped[JsonObject] = mapped_column(default=dict)
    warnings: Mapped[list[JsonObject]] = mapped_column(default=list)
    checked_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class AlertPeriod(Base):
    __tablename__ = "alert_periods"

    alert_id: Mapped[str] = mapped_column(
        ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)  # of the period
    n_documents: Mapped[int]
    expected: Mapped[float]
    p_value: Mapped[float]
    packed_serials: Mapped[bytes] = mapped_column(deferred=True)

    @property
    def serials(self) -> NDArray[np.int32]:
        """The rows that were counted."""
        return np.frombuffer(self.packed_serials, "<i4")

    @serials.setter
    def serials(self, serials: NDArray[np.integer]) -> None:
        self.packed_serials, self.n_documents = serials.astype("<i4").tobytes(), len(serials)


class Delivery(Base):
    """An alert's webhook. Its body is written at each attempt, so it keeps no text."""

    __tablename__ = "deliveries"

    alert_id: Mapped[str] = mapped_column(
        ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True
    )
    status: Mapped[DeliveryStatus] = mapped_column(Text, index=True, default="pending")
    n_attempts: Mapped[int] = mapped_column(default=0)  # It fences each attempt's outcome.
    n_failures: Mapped[int] = mapped_column(default=0)  # since it was last asked for
    # By the database's clock. During an attempt, it is when that attempt counts as lost.
    due: Mapped[float] = mapped_column(default=DatabaseClock())
    last_attempt_at: Mapped[datetime | None]
    status_code: Mapped[int | None]
    error: Mapped[str | None]


class Alert(InWorkspace, Base):
    """One incident. Whatever text it holds comes from the rows that its periods list."""

    __tablename__ = "alerts"

    id: Mapped[str] = mapped_column(primary_key=True)
    watch_id: Mapped[str] = mapped_column(ForeignKey(Watch.id, ondelete="CASCADE"), index=True)
    corpus_id: Mapped[str] = mapped_column(ForeignKey("corpora.id", ondelete="CASCADE"), index=True)
    model_id: Mapped[str]  # No foreign key: it outlives the version whose tags it counts.
    kind: Mapped[Kind] = mapped_column(Text)
    topic: Mapped[int | None]
    group: Mapped[str | None]
    subject_name: Mapped[str | None]
    quotes: Mapped[list[str] | None]  # Null until a check has chosen them.
    ongoing: Mapped[bool] = mapped_column(default=True)
    # Another alert has told of its rows. It is kept so that it is not told when that one ends.
    is_quiet: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)

    periods: Mapped[list[AlertPeriod]] = relationship(
        cascade="all, delete-orphan", order_by=AlertPeriod.number, lazy="selectin"
    )
    delivery: Mapped[Delivery | None] = relationship(cascade="all, delete-orphan", lazy="selectin")

    @property
    def serials(self) -> NDArray[np.int32]:
        """The latest period's first."""
        return np.concatenate([period.serials for period in reversed(self.periods)])

    def period(self, number: int) -> AlertPeriod | None:
        return next((period for period in self.periods if period.number == number), None)


def alerts_with_rows() -> Select[Alert]:
    return select(Alert).options(selectinload(Alert.periods).undefer(AlertPeriod.packed_serials))
