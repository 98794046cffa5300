"""Alerts as the API and webhooks show them."""

from datetime import UTC, datetime
from functools import cache

from sqlalchemy.orm import Session

from app.core.errors import Problem
from app.core.storage.database import find
from app.corpora.values.periods import Unit, first_day, label
from app.models.store import read_codebook
from app.text.contacts import masked
from app.watches.schemas import AlertPeriodReply, AlertReply, DeliveryReply
from app.watches.tables import Alert, Delivery, Watch

_BEYOND_DOUBT = 1e-3


class AlertReplies:
    """A topic's name is read each time, so that it follows renames and erasures."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._watch = cache(lambda watch_id: find(session, Watch, watch_id))
        self._names = cache(self._read_names)

    def __call__(self, alert: Alert) -> AlertReply:
        watch = self._watch(alert.watch_id)
        periods = [
            AlertPeriodReply(
                period=period_label(each.number, watch.period),
                n_documents=each.n_documents,
                expected=each.expected,
                p_value=each.p_value,
            )
            for each in alert.periods
        ]
        shown = min(reversed(periods), key=lambda each: max(each.p_value, _BEYOND_DOUBT))
        figures = shown.model_dump()
        if alert.kind == "new_subject":
            figures["n_documents"] = sum(each.n_documents for each in periods)
        own = {name: getattr(alert, name, None) for name in AlertReply.model_fields}
        return AlertReply.model_validate(
            own
            | figures
            | {
                "name": self._name(alert),
                "column": watch.column,
                "group": alert.group and masked(alert.group),
                "periods": periods,
                "quotes": alert.quotes or [],
                "delivery": alert.delivery and _delivery(alert.delivery),
            }
        )

    def _name(self, alert: Alert) -> str:
        if alert.kind == "new_subject":
            return alert.subject_name or "A new subject"
        if alert.topic is None:
            return "All rows"
        return self._names(alert.model_id).get(alert.topic, "A topic of a deleted version")

    def _read_names(self, model_id: str) -> dict[int, str]:
        try:
            return dict(enumerate(entry.name for entry in read_codebook(self._session, model_id)))
        except Problem:
            return {}


def period_label(number: int, unit: Unit) -> str:
    return label(first_day(number, unit), unit)


def _delivery(delivery: Delivery) -> DeliveryReply:
    due = datetime.fromtimestamp(delivery.due, UTC) if delivery.status == "pending" else None
    own = {name: getattr(delivery, name, None) for name in DeliveryReply.model_fields}
    return DeliveryReply.model_validate(own | {"next_attempt_at": due})
