"""The job that checks a watch's new rows."""

from datetime import UTC

import numpy as np
from sqlalchemy import select, update

from app.analysis.quotes_in_tone import quotes_in_tone
from app.analysis.subjects.describing import describe
from app.analysis.subjects.service import subject_quotes
from app.analysis.subjects.sides import Side
from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.core.storage.columns import now
from app.core.storage.database import find
from app.corpora.rows import find_corpus
from app.corpora.tables import Corpus
from app.jobs.queue import Attempt
from app.models.store import find_model
from app.models.tags import Sentiment
from app.tagging.columns import find_zone
from app.tagging.parts import tag_next_rows
from app.tagging.tagging import Tagging, load_tagging
from app.text.contacts import masked
from app.watches.counting import Counts
from app.watches.incidents import Incidents
from app.watches.schedule import last_serial, tagged_version
from app.watches.subjects import find_subjects, rows_of
from app.watches.tables import Alert, Delivery, Watch, alerts_with_rows

# The columns of a watch that a check sets.
_PROGRESS = (
    *("checked_model_id", "corpus_id", "corpus_version", "n_erased", "arrivals", "warnings"),
    *("start_serial", "checked_serial", "searched_serial", "checked_at"),
)


class _Overtaken(Exception):
    """Rows were erased meanwhile, so what the check read may not be stored."""


def run(attempt: Attempt) -> None:
    try:
        _check(attempt)
        return
    except (MissingBlob, _Overtaken):
        pass  # The watch is still behind, so another check follows if there is anything to check.
    except Problem as problem:
        if problem.code not in ("not_found", "corpus_deleted"):
            raise
    with attempt.succeed():
        pass


def _check(attempt: Attempt) -> None:
    context = attempt.context
    with context.db.read() as session:
        watch = find(session, Watch, attempt.job.resource_id)
        model = find_model(session, watch.model_id or "")
        corpus = find_corpus(session, model.corpus_id or "")
    while attempt.job.payload.get("lacks_tags") and tag_next_rows(context, model, corpus):
        pass
    with context.db.read() as session:
        version = tagged_version(session, model, corpus)
        if corpus.id != watch.corpus_id:  # An alias has moved, and the stream with it.
            start = last_serial(session, corpus.id, model.corpus_version or 0)
            watch.start_serial = watch.checked_serial = watch.searched_serial = start
            watch.arrivals = {}
        elif version < watch.corpus_version:  # Another version has yet to tag as far.
            raise _Overtaken
        query = alerts_with_rows().filter_by(watch_id=watch.id, corpus_id=corpus.id)
        alerts = list(session.scalars(query.order_by(Alert.id)))
    corpus.version, n_known = version, len(alerts)  # This copy of the corpus is never saved.
    attempt.stage("counting", 0.0, 0.1)
    tagging = load_tagging(context, model.id, model, corpus, latest=True, may_wait=False)
    last = max(tagging.assignments.last_serial, watch.checked_serial)
    if last > watch.checked_serial:
        today = now().astimezone(find_zone(watch.time_zone) or UTC).date()
        watch.arrivals = watch.arrivals | {today.isoformat(): last}

    counts = Counts(tagging, watch)
    incidents = Incidents(watch.id, counts, alerts)
    incidents.catch_up()
    if (subjects := find_subjects(counts, watch, attempt.stage)) is not None:
        watch.searched_serial = last
        for subject in subjects:
            incidents.add_subject(subject)
    first_news = counts.first_news(watch.checked_serial)
    for at in counts.places_after(watch.checked_serial):
        incidents.check(at, may_begin=at >= first_news)
    incidents.close()
    for alert in alerts:
        if alert.quotes is None and alert.periods:
            _describe(alert, tagging)

    watch.checked_model_id, watch.checked_serial, watch.checked_at = model.id, last, now()
    watch.corpus_id, watch.corpus_version, watch.n_erased = corpus.id, version, corpus.n_erased
    watch.warnings = [each.details for each in counts.warnings]
    _store(attempt, watch, alerts, n_known)


def _describe(alert: Alert, tagging: Tagging) -> None:
    rows, alert.quotes = rows_of(tagging, alert.serials), []
    if alert.is_quiet or alert.model_id != tagging.model.id or not len(rows):
        return
    is_own = np.isin(np.arange(len(tagging.current)), rows)
    if alert.kind == "new_subject":
        others = Side(tagging, np.flatnonzero(tagging.current & ~is_own))
        [described] = describe([Side(tagging, rows)], others).subjects
        alert.subject_name = alert.subject_name or masked(described.name)
        alert.quotes = subject_quotes(tagging, described)
        return
    tone: Sentiment | None = "negative" if alert.kind == "negative" else None
    tags, topic = tagging.of_tone(tone), alert.topic
    if topic is None:  # The topic that grew most says best what the rows are about.
        here = tagging.membership(rows=is_own, tags=tags)
        topic = here.series.keys[(here.shares - tagging.membership(tags=tags).shares).argmax()][0]
    series = tagging.series("topic", [topic or 0])
    own, no_scores = tags.only(is_own[tags.rows]), np.zeros(len(is_own))
    [said] = quotes_in_tone(tagging, own, series, np.ones(1, np.bool_), tone, no_scores)
    alert.quotes = said.quotes


def _store(attempt: Attempt, checked: Watch, alerts: list[Alert], n_known: int) -> None:
    """An alert and its delivery are stored together, so no crash leaves one untold."""
    with attempt.succeed() as session:
        n_erased = select(Corpus.n_erased).filter_by(id=checked.corpus_id, hidden=False)
        if session.scalar(n_erased.with_for_update(read=True)) != checked.n_erased:
            raise _Overtaken
        watch = find(session, Watch, checked.id, lock=True)
        for name in _PROGRESS:
            setattr(watch, name, getattr(checked, name))
        left_behind = Alert.watch_id == watch.id, Alert.corpus_id != watch.corpus_id
        session.execute(update(Alert).where(*left_behind).values(ongoing=False))
        for alert in alerts[n_known:]:
            if watch.webhook_url and not alert.is_quiet:
                alert.delivery = Delivery()
        session.add_all(alerts)
        for alert in alerts:
            if not alert.periods:
                session.delete(alert)
