"""What is new in a model's later rows or in a batch, and which topics rose or fell."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.analysis.subjects.changes import topic_changes
from app.analysis.subjects.describing import Description, describe
from app.analysis.subjects.job import found_in
from app.analysis.subjects.schemas import NewSubject, NewSubjectsReply
from app.analysis.subjects.search import MAX_TEXTS, distinct
from app.analysis.subjects.sides import Side, Sides, find_sides
from app.analysis.topics.passages import READ_CHARS, as_text, quote
from app.analysis.topics.sample import read_openings
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.days import AS_WRITTEN
from app.tagging.tagging import Tagging


def new_subjects(
    tagging: Tagging,
    first: str | None = None,
    time_zone: str = AS_WRITTEN,
    *,
    compute_here: bool = False,
) -> NewSubjectsReply:
    """Raises `Pending` until a job has searched the rows, unless it may `compute_here`."""
    sides = find_sides(tagging, first, time_zone)
    reply = NewSubjectsReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        warnings=[*filter(None, [sides.obstacle]), *sides.warnings],
        compared=not sides.obstacle,
        start=sides.start,
        n_old=len(sides.old.rows),
        n_new=len(sides.new.rows),
        items=[],
        rising=[],
        falling=[],
    )
    if sides.obstacle:
        return reply
    found = found_in(sides, compute_here=compute_here)
    texts = [_rows_of(sides.new, serials) for serials in found.members()]
    described = tagging.context.cache.get(
        ("subjects", sides.key), lambda: describe(texts, sides.old)
    )
    subjects = [_with_copies(sides.new, some) for some in texts]
    sample = _searched(sides)
    items = [
        _subject(sides, sample, *each)
        for each in zip(subjects, described.subjects, found.p_values.tolist(), strict=True)
    ]
    reply.items = sorted(items, key=lambda item: -item.n_documents)
    others = ~np.isin(sample.rows, [row for subject in subjects for row in subject.rows])
    if others.mean() >= 0.5:
        old, new = sides.old.top_topics, sample.top_topics[others]
        changes = topic_changes(old, new, tagging.model.codebook)
        reply.rising = [change for change in changes if change.difference > 0]
        reply.falling = [change for change in changes if change.difference < 0]
    else:  # what is left over is no sample of the period
        reply.warnings.append("Most new rows are in new subjects, so no rise or fall is listed.")
    reply.warnings += _cautions(reply, len(sample.rows))
    tagging.check_still_there()
    return reply


def _searched(sides: Sides) -> Side:
    """The new rows, or if their texts are too many, the fair sample that was searched."""
    new, old_digests = sides.new, sides.old.digests
    if len(new.rows) <= MAX_TEXTS or len(np.setdiff1d(new.digests, old_digests)) <= MAX_TEXTS:
        return new
    highest = distinct(new, without=old_digests).digests.max()
    return Side(new.tagging, new.rows[new.digests <= highest])


def _rows_of(new: Side, serials: NDArray[np.int64]) -> Side:
    order = new.serials.argsort()
    return Side(new.tagging, new.rows[order[new.serials.searchsorted(serials, sorter=order)]])


def _with_copies(new: Side, texts: Side) -> Side:
    is_copy = np.isin(new.digests, texts.digests) & ~np.isin(new.rows, texts.rows)
    return Side(new.tagging, np.r_[texts.rows, new.rows[is_copy]])


def _subject(
    sides: Sides, sample: Side, members: Side, described: Description, p_value: float
) -> NewSubject:
    tagging, serials = members.tagging, members.serials.tolist()
    db, corpus_id = tagging.context.db, tagging.corpus.id
    query = select(DocumentRow.serial, DocumentRow.document_id).filter_by(corpus_id=corpus_id)
    ids = dict(map(tuple, read_in_steps(db, query, serials)))
    texts = read_openings(db, corpus_id, (serial for serial, _ in described.quotes), READ_CHARS)
    counts = np.bincount(members.top_topics + 1, minlength=2)[1:]
    topic = int(counts.argmax()) if counts.any() else None
    n_on_topic = (sides.old.top_topics == topic).sum() + (sample.top_topics == topic).sum()
    return NewSubject(
        name=described.name,
        words=list(described.words),
        quotes=[quote(as_text(texts[row]), span) for row, span in described.quotes if row in texts],
        n_documents=len(serials),
        document_share=len(serials) / len(sample.rows),
        document_ids=[ids[serial] for serial in serials if serial in ids],
        p_value=p_value,
        nearest_topic=topic,
        nearest_topic_name=None if topic is None else tagging.model.codebook[topic].name,
        is_a_topic=2 * counts.max() > max(len(serials), n_on_topic),
    )


def _cautions(reply: NewSubjectsReply, n_searched: int) -> list[str]:
    cautions = {
        "One subject holds most of the new rows, and may be several. If they are another kind of "
        "text, train a model on them.": any(item.document_share > 0.5 for item in reply.items),
        "The new rows far outnumber the old, so only a large subject can be told to be new.": (
            reply.n_new > 2 * reply.n_old
        ),
        f"A sample of {n_searched:,} new rows was searched. Subjects list only those, and their "
        "shares are of those.": n_searched < reply.n_new,
    }
    return [caution for caution, applies in cautions.items() if applies]
