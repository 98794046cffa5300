"""The routes of watches and alerts."""

from functools import partial
from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response
from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from app.core.errors import Problem, quoted
from app.core.storage.columns import DatabaseClock
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.corpora.listing import DocumentsPage, list_serials
from app.http.access import KeyScope, key_scope_of
from app.http.idempotency import Idempotent
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router, json_reply, set_location
from app.http.schemas import invalid
from app.jobs import queue
from app.jobs.tables import Job
from app.models.store import find_model
from app.models.tables import Model
from app.watches import service
from app.watches.alerts import AlertReplies, period_label
from app.watches.schemas import AlertReply, WatchReply, WatchRequest
from app.watches.tables import Alert, Delivery, Kind, Watch

router = api_router("Watches")

OfModel = Annotated[str | None, Query(description="Those that follow any version of this model.")]


@router.post("/watches", status_code=201)
def create_watch(
    context: Ctx, body: WatchRequest, key: Idempotent, request: Request, response: Response
) -> WatchReply:
    """Checks the rows that are appended to the model's corpus from now on, and raises alerts."""
    watch = service.create_watch(context, body, key)
    set_location(request, response, f"/v1/watches/{watch.id}")
    return watch


@router.get("/watches")
def list_watches(
    context: Ctx, request: Request, paging: Paging, model_id: OfModel = None
) -> Page[WatchReply]:
    """Newest first."""
    with context.db.read() as session:
        reply = partial(service.watch_reply, session, may_write=_may_write(request))
        return paginate(session, _watches_of(session, model_id), Watch.id, paging, reply)


@router.get("/watches/{watch_id}")
def get_watch(context: Ctx, request: Request, watch_id: str) -> WatchReply:
    with context.db.read() as session:
        watch = find(session, Watch, watch_id)
        return service.watch_reply(session, watch, may_write=_may_write(request))


@router.delete("/watches/{watch_id}", status_code=204)
def delete_watch(context: Ctx, watch_id: str) -> None:
    """Its alerts go too, and so do webhooks that have yet to be sent."""
    with room_to_delete(context.db), context.db.write() as session:
        queue.cancel(session, Job.resource_id == find(session, Watch, watch_id).id)
        session.execute(delete(Watch).filter_by(id=watch_id))


@router.get("/alerts")
def list_alerts(
    context: Ctx,
    paging: Paging,
    watch_id: str | None = None,
    model_id: OfModel = None,
    kind: Kind | None = None,
    ongoing: bool | None = None,
) -> Page[AlertReply]:
    """Newest first. One incident is one alert, which is updated while it lasts."""
    asked = {"watch_id": watch_id, "kind": kind, "ongoing": ongoing, "is_quiet": False}
    query = select(Alert).filter_by(**{k: v for k, v in asked.items() if v is not None})
    with context.db.read() as session:
        if watch_id is not None:
            find(session, Watch, watch_id)
        if model_id is not None:
            watches = _watches_of(session, model_id).with_only_columns(Watch.id)
            query = query.where(Alert.watch_id.in_(watches))
        return paginate(session, query, Alert.id, paging, AlertReplies(session))


@router.get("/alerts/{alert_id}")
def get_alert(context: Ctx, alert_id: str) -> AlertReply:
    with context.db.read() as session:
        return AlertReplies(session)(find(session, Alert, alert_id))


@router.get("/alerts/{alert_id}/documents", response_model=DocumentsPage)
def list_alert_documents(
    context: Ctx,
    alert_id: str,
    paging: Paging,
    period: Annotated[str | None, Query(description="One of its `periods`.")] = None,
) -> Response:
    """The rows that it counted. To make a new subject a topic, send their ids as `add_topic`."""
    with context.db.read() as session:
        alert = find(session, Alert, alert_id)
        unit = find(session, Watch, alert.watch_id).period
        rows = {period_label(each.number, unit): each.serials for each in alert.periods}
    if period is not None and period not in rows:
        raise invalid("period", f"the alert has no period {quoted(period)}.", choices=list(rows))
    serials = np.concatenate(list(rows.values())) if period is None else rows[period]
    return json_reply(list_serials(context, alert.corpus_id, paging, serials.tolist()))


@router.post("/alerts/{alert_id}/resend", status_code=202)
def resend_alert(context: Ctx, alert_id: str) -> AlertReply:
    """Sends its webhook now, under the same `webhook-id`, and with all its retries."""
    with context.db.write() as session:
        alert = find(session, Alert, alert_id)
        if alert.delivery is None:
            raise Problem("conflict", "This alert's watch has no webhook.")
        session.execute(update(Watch).filter_by(id=alert.watch_id).values(webhook_gone=False))
        afresh = update(Delivery).values(status="pending", n_failures=0, due=DatabaseClock())
        session.execute(afresh.filter_by(alert_id=alert.id))
        return AlertReplies(session)(alert)


def _watches_of(session: Session, reference: str | None) -> Select[Watch]:
    if reference is None:
        return select(Watch)
    versions = select(Model.id).filter_by(lineage_id=find_model(session, reference).lineage_id)
    return select(Watch).where(Watch.model_id.in_(versions))


def _may_write(request: Request) -> bool:
    return key_scope_of(request.scope) == KeyScope.WRITE
