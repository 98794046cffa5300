"""What is new in a model's later rows or in a batch, and which topics rose or fell."""

import sys
from collections.abc import Iterator
from datetime import date

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import vstack
from sqlalchemy import select

from app.analysis.obvious import is_named_in
from app.analysis.quotes import READ_CHARS, quote
from app.analysis.sample import within
from app.analysis.schemas import CLEAR, FromCorpus
from app.analysis.subjects.describing import Description, describe
from app.analysis.subjects.search import MAX_TEXTS, StoredSubjects, distinct, found_in
from app.analysis.subjects.sides import Side, Sides, find_sides
from app.analysis.texts import Place, as_text, read_passages
from app.codebook.spelling import name_key
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.notices import Notice, notice
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.http.schemas import Reply
from app.tagging.columns import AS_WRITTEN, TimeZone
from app.tagging.filters import TaggingQuery
from app.tagging.tagging import Tagging
from app.text.contacts import masked
from slda_engine.service import Design, Rows, contrasts, q_values

_TOPIC_WORDS = 30
_NEARLY_ALL = 0.9
_KNOWN_SHARE = 0.2  # of its share of the new rows: a topic with so much of the old is not new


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
    old_share: float = Field(description="Of the old rows that were read, as in trends.")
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
    listed = list_subjects(sides, found_in(sides, compute_here=compute_here))
    reply.items = [subject for subject, _ in listed]
    novel_rows = [row for each, members in listed if not each.is_a_topic for row in members.rows]
    changes = _topic_changes(sides, np.array(novel_rows, np.intp))
    reply.rising = [change for change in changes if change.difference > 0]
    reply.falling = [change for change in changes if change.difference < 0]
    reply.warnings += _cautions(reply, len(_searched(sides).rows))
    tagging.check_still_there()
    return reply


def list_subjects(sides: Sides, found: StoredSubjects) -> list[tuple[NewSubject, Side]]:
    """Those of a search's that are news, each with its rows. The largest is first."""
    texts = [_rows_of(sides.new, serials) for serials in found.members()]
    described = sides.new.tagging.context.cache.get(
        ("subjects", sides.key), lambda: describe(texts, sides.old)
    )
    sample, listed = _searched(sides), list[tuple[NewSubject, Side]]()
    for some, about, p_value in zip(texts, described.subjects, found.p_values, strict=True):
        members = _with_copies(sides.new, some)
        subject = _subject(sides, sample, members, about, p_value)
        topics = {each.nearest_topic for each, _ in listed if each.is_a_topic}
        if subject and not (subject.is_a_topic and subject.nearest_topic in topics):
            listed.append((subject, members))
    return sorted(listed, key=lambda pair: -pair[0].n_documents)


def subject_quotes(tagging: Tagging, described: Description) -> list[str]:
    db, corpus_id = tagging.context.db, tagging.corpus.id
    spans = [(Place(serial, 0, sys.maxsize), span) for serial, span in described.quotes]
    texts = read_passages(db, corpus_id, dict(spans), READ_CHARS, to_quote=True)
    return [quote(as_text(texts[row]), span) for row, span in spans if row in texts]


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
    """None if it is a topic that the old rows have too, or that a person made from other rows."""
    tagging, counts = members.tagging, members.count_by_topic()
    excess = counts
    if tagging.model.trained.parameters.tags_several:  # Any rows have the commonest tags.
        excess = counts - sides.old.count_by_topic() * len(members.rows) / len(sides.old.rows)
    topic = int(excess.argmax()) if excess.max() > 0 else None
    name, n_rows, is_a_topic = described.name, len(sample.rows), False
    added = _added_topics(tagging)
    namesake = _namesake(tagging, name, counts / len(members.rows))
    if has_its_name := namesake is not None:
        topic = namesake
    n_compared = float(len(members.rows))
    if topic in added.values():  # A subject with stray rows may still hold most of an added topic.
        n_compared = min(n_compared, float(sample.count_by_topic()[topic]))
    if topic is not None and (has_its_name or 2 * counts[topic] > n_compared):
        given = tagging.tags.only(tagging.tags.by_person)
        is_given = tagging.membership(topics=[topic], tags=given).has_any
        is_its_source = is_given[members.rows].mean() >= _NEARLY_ALL
        if is_its_source or has_its_name or _has_its_word(tagging, topic, described):
            if topic in added.values() and not (is_its_source and topic in added):
                return None
            n_tagged = sides.old.count_by_topic()[topic] + sample.count_by_topic()[topic]
            is_a_topic = topic in added or has_its_name or 2 * counts[topic] > n_tagged
        if is_a_topic and not is_its_source and _is_known(sides, topic):
            return None
        if is_a_topic:  # It has one name and one share, which are the topic's.
            tagged = sides.new.membership(topic)
            name, n_rows = tagging.model.codebook[topic].name, tagged.n_covered
            typical = members.rows[tagged.has_any[members.rows]]
            others = np.setdiff1d(np.flatnonzero(tagged.has_any), typical)
            members = Side(tagging, np.r_[typical, others])
    db, corpus_id, serials = tagging.context.db, tagging.corpus.id, members.serials.tolist()
    query = select(DocumentRow.serial, DocumentRow.document_id).filter_by(corpus_id=corpus_id)
    ids = dict(map(tuple, read_in_steps(db, query, serials)))
    return NewSubject(
        name=masked(name),
        words=[word for word in described.words if masked(word) == word],
        quotes=subject_quotes(tagging, described),
        n_documents=len(serials),
        document_share=len(serials) / n_rows,
        document_ids=[ids[serial] for serial in serials if serial in ids],
        p_value=p_value,
        nearest_topic=topic,
        nearest_topic_name=None if topic is None else tagging.model.codebook[topic].name,
        is_a_topic=is_a_topic,
    )


def _namesake(tagging: Tagging, name: str, shares: NDArray[np.floating]) -> int | None:
    """One name must mean one thing. If it is only a part of a topic's, most rows must agree."""
    for topic in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist():
        own = tagging.model.codebook[topic].name
        if name_key(own) == name_key(name) or (shares[topic] > 0.5 and is_named_in(name, own)):
            return int(topic)
    return None


def _is_known(sides: Sides, topic: int) -> bool:
    old, new = (side.membership(topic).shares[0] for side in (sides.old, sides.new))
    return bool(old >= _KNOWN_SHARE * new)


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


def _topic_changes(sides: Sides, in_new_subjects: NDArray[np.intp]) -> list[TopicChange]:
    """Those beyond chance, the largest first. `in_new_subjects` are some of the new rows."""
    tagging, old, new = sides.new.tagging, sides.old.membership(), sides.new.membership()
    if min(old.n_covered, new.n_covered) < 2:
        return []
    both = vstack([old.matrix[old.covered], new.matrix[new.covered]], format="csr")
    tags = Rows(lambda rows: both[rows].toarray(), both.shape[1], np.ones(both.shape[0]), True)
    design = Design(np.repeat([0, 1], [old.n_covered, new.n_covered]))
    found = within(contrasts(tags, design, np.array([[-1.0, 1.0]])), -1, 1)
    rates, n_novel = q_values(found.p_value)[0], Side(tagging, in_new_subjects).membership().counts
    changes = [
        TopicChange(
            topic=topic,
            name=tagging.model.codebook[topic].name,
            n_old=old.counts[at],
            n_new=new.counts[at],
            n_in_new_subjects=n_novel[at],
            old_share=old.shares[at],
            new_share=new.shares[at],
            difference=found.value[0, at],
            difference_interval=(found.low[0, at], found.high[0, at]),
            p_value=found.p_value[0, at],
            q_value=rates[at],
        )
        for at, (topic, _) in enumerate(new.series.keys)
        if topic is not None and rates[at] <= CLEAR
    ]
    return sorted(changes, key=lambda change: -abs(change.difference))
