"""Making watches, and saying how they stand."""

from collections.abc import Iterator

import httpx
import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.core.storage.columns import new_id
from app.core.storage.database import find
from app.corpora.rows import find_corpus
from app.corpora.tables import Corpus
from app.corpora.values.periods import Unit, fitting_unit
from app.http.idempotency import IdempotencyKey
from app.http.schemas import invalid
from app.models.store import find_ready_model
from app.models.tables import Model
from app.tagging.columns import find_zone, load_column, local_days
from app.tagging.tagging import Tagging, model_tagging
from app.watches import webhooks
from app.watches.counting import Counts
from app.watches.schedule import last_check, last_serial
from app.watches.schemas import WatchReply, WatchRequest
from app.watches.tables import Watch

MOST_WATCHES = 100  # in a workspace; each takes a job whenever its corpus grows


def create_watch(context: Context, request: WatchRequest, key: IdempotencyKey) -> WatchReply:
    """A repeat with the same key gets the secret again: the first reply may have been lost."""
    url, content = request.webhook_url, request.model_dump_json()
    if url is not None and (reason := webhooks.refusal(url, context.settings.webhook_hosts)):
        raise invalid("webhook_url", reason)
    tagging = model_tagging(context, request.model_id, latest=True, may_wait=False)
    watch = Watch(
        id=new_id("wat"),
        period=request.period or _usual_period(tagging, request.time_zone),
        column=None if request.column is None else load_column(tagging, request.column).name,
        time_zone=request.time_zone,
        webhook_url=url,
        webhook_secret=url and webhooks.new_secret(),
        start_serial=tagging.assignments.last_serial,
    )
    watch.warnings = [each.details for each in Counts(tagging, watch).warnings]
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            watch = find(session, Watch, earlier)
        else:
            _add(session, watch, request.model_id, tagging.corpus.id)
            key.record(session, content, watch.id)
        reply = watch_reply(session, watch, may_write=True)
    return reply.model_copy(update={"webhook_secret": watch.webhook_secret})


def watch_reply(session: Session, watch: Watch, *, may_write: bool) -> WatchReply:
    its_corpus = select(Corpus).join(Model, Model.corpus_id == Corpus.id)
    corpus = session.scalar(its_corpus.where(Model.id == watch.model_id, ~Corpus.hidden))
    url = watch.webhook_url
    if url and not may_write:  # Its path may be all that a chat's webhook asks for.
        url = str(httpx.URL(url).copy_with(raw_path=b"/", fragment=None))
    checked = watch.checked_model_id, watch.corpus_version, watch.n_erased
    own = {name: getattr(watch, name, None) for name in WatchReply.model_fields}
    return WatchReply.model_validate(
        own
        | {
            "webhook_url": url,
            "webhook_secret": None,
            "up_to_date": not corpus
            or checked == (watch.model_id, corpus.version, corpus.n_erased),
            "warnings": [*_troubles(session, watch, corpus), *watch.warnings],
        }
    )


def _add(session: Session, watch: Watch, reference: str, corpus_id: str) -> None:
    if (session.scalar(select(func.count(Watch.id))) or 0) >= MOST_WATCHES:
        raise Problem("limit_exceeded", f"A workspace may have {MOST_WATCHES} watches. Delete one.")
    corpus = find_corpus(session, corpus_id)
    model = find_ready_model(session, reference, lock=True)
    if reference == model.id:
        watch.lineage_id, watch.checked_model_id = model.lineage_id, model.current_model_id
    else:
        watch.alias, watch.checked_model_id = reference, model.id
    watch.corpus_id, watch.corpus_version = corpus.id, corpus.version
    watch.n_erased, start = corpus.n_erased, last_serial(session, corpus.id, corpus.version)
    watch.start_serial = watch.checked_serial = watch.searched_serial = start
    session.add(watch)
    session.flush()


def _usual_period(tagging: Tagging, time_zone: str) -> Unit:
    days = local_days(tagging, find_zone(time_zone))
    days = np.unique(days[tagging.current & ~np.isnat(days)])
    return fitting_unit(days[:1], days) if len(days) > 2 else "day"


def _troubles(session: Session, watch: Watch, corpus: Corpus | None) -> Iterator[Notice]:
    if watch.model_id is None:
        yield notice(
            "watched_alias_gone",
            "The alias {alias!r} has been deleted, so nothing is checked until it is back.",
            alias=watch.alias,
        )
    elif corpus is None:
        yield notice("watched_corpus_gone", "The model has no corpus here, so nothing is checked.")
    elif (job := last_check(session, watch.id)) and job.error:
        yield notice(
            "check_failed",
            "The last check failed, and will be tried again. See {job_id}.",
            job_id=job.id,
        )
    if watch.webhook_gone:
        yield notice(
            "webhook_gone",
            "The receiver answered 410 Gone, so no webhook is sent until an alert is sent again.",
        )
