"""What is new in a model's later rows or in a batch, and which topics rose or fell."""

from collections.abc import Iterator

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
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.notices import Notice, notice
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.days import AS_WRITTEN
from app.tagging.tagging import Tagging

_TOPIC_WORDS = 30
_NEARLY_ALL = 0.9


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
    sample, novel_rows = _searched(sides), list[int]()
    for some, about, p_value in zip(texts, described.subjects, found.p_values, strict=True):
        members = _with_copies(sides.new, some)
        subject = _subject(sides, sample, members, about, p_value)
        listed = {item.nearest_topic for item in reply.items if item.is_a_topic}
        if subject and not (subject.is_a_topic and subject.nearest_topic in listed):
            reply.items.append(subject)
            novel_rows += [] if subject.is_a_topic else members.rows.tolist()
    reply.items.sort(key=lambda item: -item.n_documents)
    changes = topic_changes(sides, np.array(novel_rows, np.intp))
    reply.rising = [change for change in changes if change.difference > 0]
    reply.falling = [change for change in changes if change.difference < 0]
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
) -> NewSubject | None:
    """None if a person has already made it a topic from other rows, so that it is no news."""
    tagging, counts = members.tagging, members.count_by_topic()
    topic = int(counts.argmax()) if counts.any() else None
    name, n_rows, is_a_topic = described.name, len(sample.rows), False
    if topic is not None and 2 * counts[topic] > len(members.rows):
        is_given = tagging.membership(tags=tagging.tags.only(tagging.tags.by_person)).has_any
        is_its_source = is_given[members.rows].mean() >= _NEARLY_ALL
        if is_its_source or _has_its_word(tagging, topic, described):
            added = _added_topics(tagging)
            if topic in added.values() and not (is_its_source and topic in added):
                return None
            n_tagged = sides.old.count_by_topic()[topic] + sample.count_by_topic()[topic]
            is_a_topic = topic in added or 2 * counts[topic] > n_tagged
        if is_a_topic:  # It has one name and one share, which are the topic's.
            tagged = sides.new.membership(topic)
            name, n_rows = tagging.model.codebook[topic].name, tagged.n_covered
            typical = members.rows[tagged.has_any[members.rows]]
            others = np.setdiff1d(np.flatnonzero(tagged.has_any), typical)
            members = Side(tagging, np.r_[typical, others])
    db, corpus_id, serials = tagging.context.db, tagging.corpus.id, members.serials.tolist()
    query = select(DocumentRow.serial, DocumentRow.document_id).filter_by(corpus_id=corpus_id)
    ids = dict(map(tuple, read_in_steps(db, query, serials)))
    texts = read_openings(db, corpus_id, (serial for serial, _ in described.quotes), READ_CHARS)
    return NewSubject(
        name=name,
        words=list(described.words),
        quotes=[quote(as_text(texts[row]), span) for row, span in described.quotes if row in texts],
        n_documents=len(serials),
        document_share=len(serials) / n_rows,
        document_ids=[ids[serial] for serial in serials if serial in ids],
        p_value=p_value,
        nearest_topic=topic,
        nearest_topic_name=None if topic is None else tagging.model.codebook[topic].name,
        is_a_topic=is_a_topic,
    )


def _has_its_word(tagging: Tagging, topic: int, subject: Description) -> bool:
    """Whether the subject's most telling word is one of the topic's first.

    A model puts an unknown subject under some topic, so sharing rows alone proves nothing.
    """
    trained = tagging.model.trained
    ranker = WordRanker(trained.parameters.beta, trained.word_counts)
    known = ranker.rank(topic, _TOPIC_WORDS, RELEVANCE_WEIGHT).ids
    return bool(np.isin(trained.pipeline.count(list(subject.words[:1])).bags.words, known).any())


def _added_topics(tagging: Tagging) -> dict[int, int]:
    """Each topic that a person added, with itself or the topic that it was merged into."""
    trained = tagging.model.trained
    added = [step.topic for step in trained.edits.history if step.op == "add_topic"]
    edited = trained.parameters.corrections
    owners = dict(enumerate(edited.owners.tolist())) if edited else {}
    return {topic: owners.get(topic, topic) for topic in added if topic is not None}


def _cautions(reply: NewSubjectsReply, n_searched: int) -> Iterator[Notice]:
    if any(item.document_share > 0.5 for item in reply.items):
        yield notice(
            "one_large_subject",
            "One subject holds most of the new rows, and may be several. If they are another kind "
            "of text, train a model on them.",
        )
    if reply.n_new > 2 * reply.n_old:
        yield notice(
            "few_old_rows",
            "The new rows far outnumber the old, so only a large subject can be told to be new.",
        )
    if n_searched < reply.n_new:
        yield notice(
            "new_rows_sampled",
            "A sample of {n_rows:,} new rows was searched. Subjects list only those, and their "
            "shares are of those.",
            n_rows=n_searched,
        )
