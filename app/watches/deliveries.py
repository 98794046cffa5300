"""Sends each alert to its watch's webhook, at least once.

A worker's threads do so, outside the queue of jobs. Taking a delivery only puts it off for a
while, so one whose sender dies comes due again.
"""

import random
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import orjson
import structlog
from sqlalchemy import select, update

from app.core.context import Context
from app.core.storage.columns import DatabaseClock, now
from app.core.storage.database import Database
from app.watches import webhooks
from app.watches.alerts import AlertReplies
from app.watches.tables import Alert, Delivery, Watch

_HOUR = 3600
# The seconds before each further attempt: three days in all.
RETRIES = (5, 30, 120, 600, 1800, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR, *(18 * _HOUR,) * 3)
_JITTER = 0.1
_LONGEST_WAIT = 24 * _HOUR
_SPARE_SECONDS = 5
_AT_ONCE = 4  # for each workspace, and one for each watch
_GONE = 410
_STOPPED = "It was not sent, since the receiver has answered 410 Gone."


class Claim(NamedTuple):
    workspace: str
    watch_id: str
    alert_id: str
    attempt: int


def claim(db: Database, busy: Collection[Claim] = ()) -> Claim | None:
    """The longest due, beside those that are `busy`. A slow receiver delays only its own."""
    db, n_busy = db.everywhere(), Counter(each.workspace for each in busy)
    is_due = (Delivery.status == "pending") & (Delivery.due <= DatabaseClock())
    waiting = (
        select(Alert.workspace, Alert.watch_id, Alert.id)
        .join(Delivery)
        .where(is_due, Alert.watch_id.not_in([each.watch_id for each in busy]))
        .where(Alert.workspace.not_in([name for name, n in n_busy.items() if n >= _AT_ONCE]))
    )
    with db.read() as session:
        found = session.execute(waiting.order_by(Delivery.due, Alert.id).limit(1)).first()
    if found is None:
        return None
    lost_at = DatabaseClock() + webhooks.TIMEOUT_SECONDS + _SPARE_SECONDS
    taken = update(Delivery).where(Delivery.alert_id == found.id, is_due)
    taken = taken.values(n_attempts=Delivery.n_attempts + 1, due=lost_at, last_attempt_at=now())
    with db.write() as session:
        attempt = session.scalar(taken.returning(Delivery.n_attempts))
    return None if attempt is None else Claim(found.workspace, found.watch_id, found.id, attempt)


def deliver(context: Context, claimed: Claim) -> None:
    db = context.within(claimed.workspace).db
    with db.read() as session:
        watch, alert = session.get(Watch, claimed.watch_id), session.get(Alert, claimed.alert_id)
        if not (alert and watch and watch.webhook_url and watch.webhook_secret):
            return  # It has just been deleted.
        data = AlertReplies(session)(alert).model_dump(mode="json", exclude={"delivery"})
    body = orjson.dumps({"type": "alert.created", "timestamp": data["created_at"], "data": data})
    if watch.webhook_gone:
        outcome = webhooks.Outcome(_STOPPED)
    else:
        hosts = context.settings.webhook_hosts
        outcome = webhooks.send(watch.webhook_url, watch.webhook_secret, alert.id, body, hosts)
    with db.write() as session:
        if outcome.status_code == _GONE:
            session.execute(update(Watch).filter_by(id=watch.id).values(webhook_gone=True))
        own = select(Delivery).filter_by(alert_id=alert.id, n_attempts=claimed.attempt)
        if delivery := session.scalar(own.with_for_update()):
            _record(delivery, outcome, may_retry=not watch.webhook_gone)
    fields = {"alert_id": alert.id, "workspace": claimed.workspace, "attempt": claimed.attempt}
    structlog.get_logger().info("webhook", **fields, error=outcome.error)


def _record(delivery: Delivery, outcome: webhooks.Outcome, *, may_retry: bool) -> None:
    delivery.status_code, delivery.error = outcome.status_code, outcome.error
    if outcome.error is None:
        delivery.status = "delivered"
    elif may_retry and outcome.status_code != _GONE and delivery.n_failures < len(RETRIES):
        wait = RETRIES[delivery.n_failures] * random.uniform(1, 1 + _JITTER)
        delivery.due = DatabaseClock() + max(wait, min(outcome.retry_after, _LONGEST_WAIT))
        delivery.n_failures += 1
    else:
        delivery.status = "failed"
