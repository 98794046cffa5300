"""Lists of tagged rows: those that pass a filter, a topic's best, and those nearest to a text."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from fastapi import Query
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator
from sqlalchemy import select

from app.analysis.schemas import FromCorpus
from app.analysis.texts import as_text, first_places, read_passages, read_starts, text_start
from app.analysis.topics import TopicNumber
from app.core.documents import Content, digest
from app.core.errors import Problem, quoted
from app.core.notices import notice
from app.corpora.rows import in_version, read_in_steps, to_document
from app.corpora.tables import DocumentRow
from app.http.access import Access, KeyScope
from app.http.pagination import Page, PageRequest, Paging
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply, RequestBody, check_length
from app.inference.schemas import OffsetUnit, Tag, TopicProbability
from app.inference.tags import convert_offsets, of_first_tag, tags_by_row
from app.models.analyzer import READ, STATUSES, DocumentStatus
from app.models.routes import ModelReference
from app.models.tags import Tags
from app.tagging.assignments import MIN_PROBABILITY, Assignments
from app.tagging.columns import utc_moments
from app.tagging.filters import Matches, RowFilter, matching, tagging_route, undated_warning
from app.tagging.tagging import Latest, Tagging, model_tagging
from slda_engine.service import ranks_within

EXCERPT_CHARS = 1_000
ExcerptChars = Annotated[
    int, Field(ge=0, le=10_000, description="Longer texts are cut, and marked `truncated`.")
]

Order = Literal["probability", "uncertain", "date"]

router = api_router("Exploring")

_TOPICS_SHOWN = 5
_PAGE_BYTES = 2_000_000
_LONGEST_WORD = 30
# Thousands of short texts have much the same mix of topics. Shared words tell them apart.
_WORD_WEIGHT = 0.25
_EVEN = 0.5  # where the review puts a row that has no tag
_NO_DOUBT = 0.8  # a likelier tag waits for all the others
_SHORT_TEXT = 10_000  # characters, which are read one by one in a few milliseconds


class _Opening(Reply):
    id: str
    text: str
    truncated: bool = Field(description="The whole text is among the corpus's documents.")
    date: str | None
    metadata: dict[str, Any]
    tags: list[Tag] = Field(description="Strongest first. Spans may lie past a truncated text.")
    top_topic: int | None = Field(description="The first of `tags`.")
    unsure: bool | None = Field(description="Whether it has a tag to check, as `/infer` says.")


class Excerpt(_Opening):
    n_copies: int = Field(description="The rows that have this text. This is the first of them.")


class RankedDocument(Excerpt):
    probability: float = Field(description="Of its tag of this topic, or else of the topic's part.")
    passage: str | None = Field(
        description="The first that earned that tag, cut like `text`. Null for a model of one tag."
    )


class SimilarDocument(Excerpt):
    similarity: float = Field(description="From 0 to 1, mostly by topics and partly by words.")


class RankedReply(Page[RankedDocument], FromCorpus):
    topic: int
    n_documents: int = Field(
        description="On all pages: distinct texts that have its tag. A model of one tag also "
        "lists those with 1% of it or more."
    )
    count: int = Field(description="Rows that have its tag, as in trends.")
    document_share: float | None = Field(description="`count` over the rows that were read.")


class SimilarRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "I was charged twice.", "top_n": 5}]}
    )

    text: str | None = None
    tokens: list[str] | None = Field(None, description="In place of `text`: skips text processing.")
    document_id: str | int | None = Field(None, description="In the model's corpus.")
    top_n: int = Field(10, ge=1, le=1000)
    max_chars: ExcerptChars = EXCERPT_CHARS
    offset_unit: OffsetUnit = "codepoint"
    latest: Latest = True

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        if [self.text, self.tokens, self.document_id].count(None) != 2:
            raise ValueError("give exactly one of `text`, `tokens` and `document_id`")
        return self


class SimilarReply(Page[SimilarDocument], FromCorpus):
    status: DocumentStatus = Field(description="Of the query. One that is not read has no items.")


class RowsQuery(RowFilter):
    order: Order = Field(
        "probability",
        description="`probability` is surest first, and `date` newest first. `uncertain` is the "
        "queue to review: least sure first, each text once, and none that a person has settled.",
    )
    max_chars: ExcerptChars = EXCERPT_CHARS
    offset_unit: OffsetUnit = "codepoint"
    limit: int = Field(100, ge=1, le=1000, description="A page of large rows may hold fewer.")
    cursor: str | None = Field(None, description="The last page's `next_cursor`.")


class TaggedDocument(_Opening):
    status: DocumentStatus = Field(description="Only `ok` has tags. `off_topic` has a mix too.")
    probability: float | None = Field(description="Of `top_topic`.")
    confirmed: bool = Field(description="A person gave it a tag, by an edit or a label.")
    topics: list[TopicProbability] = Field(description="Up to 5 of 1% or more, likeliest first.")
    evidence: list[str] = Field(description="The words that speak most for `top_topic`.")
    previous_topics: list[int] | None = Field(
        description="Its tags in the version `moved_since`, by that version's numbers."
    )
    n_copies: int = Field(description="The corpus's rows that have this text, this one included.")


class TopicCount(Reply):
    topic: int
    count: int


class ThemeCount(Reply):
    theme: str | None
    count: int


class RowsReply(Page[TaggedDocument], FromCorpus):
    n_matching: int = Field(description="On all pages.")
    n_matching_any_topic: int = Field(description="The matches, as if `topic` had not been given.")
    topic_counts: list[TopicCount] = Field(description="Those by their tags, largest first.")
    theme_counts: list[ThemeCount] = Field(description="Likewise, each row once in a theme.")
    n_off_topic: int = Field(description="Those of them that no topic fits.")
    n_without_topic: int = Field(description="Those of them that are empty or have no known word.")


class _Hit(NamedTuple):
    row: int  # of the assignments
    score: float
    n_copies: int


@tagging_route(router, "/documents")
def list_tagged_documents(tagging: Tagging, query: RowsQuery) -> RowsReply:
    """The corpus's rows with their topics: search them by words, filter them, and count them."""
    start = PageRequest(query.limit, query.cursor).number() or 0
    matches = matching(tagging, query, by_tags=False)
    chosen = _to_review(tagging, matches.rows) if query.order == "uncertain" else matches.rows
    tags = tagging.of_tone(query.sentiment)
    if query.sentiment:
        chosen = tagging.membership(rows=chosen, tags=tags).has_any
    found, n_chosen = tagging.membership(rows=chosen, tags=tags), int(chosen.sum())
    themes = tagging.membership("theme", chosen, tags=tags)
    if query.topic:
        chosen = tagging.membership(rows=chosen, topics=query.topic, tags=tags).has_any
        tags = tags.only(np.isin(tags.topics, query.topic))
    rows = np.flatnonzero(chosen)
    page = _in_order(tagging, rows, tags, query.order)[start : start + query.limit]
    excerpts, n_read = _read_excerpts(tagging, page, query.max_chars, query.offset_unit)
    warnings = [*tagging.warnings(), *matches.warnings]
    if matches.n_undated:
        warnings.append(undated_warning(matches.n_undated))
    return RowsReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        n_matching=len(rows),
        n_matching_any_topic=n_chosen,
        topic_counts=[{"topic": topic, "count": n} for (topic, _), n in found.largest_first()],
        theme_counts=[{"theme": theme, "count": n} for (_, theme), n in themes.largest_first()],
        n_off_topic=int((found.covered & tagging.off_topic).sum()),
        n_without_topic=n_chosen - found.n_covered,
        items=_listed_rows(tagging, excerpts, matches),
        next_cursor=str(start + n_read) if start + n_read < len(rows) else None,
        warnings=warnings,
    )


@router.get("/models/{model_id}/topics/{topic}/documents")
def list_topic_documents(
    context: Ctx,
    model_id: ModelReference,
    topic: TopicNumber,
    paging: Paging,
    max_chars: Annotated[ExcerptChars, Query()] = EXCERPT_CHARS,
    offset_unit: Annotated[OffsetUnit, Query()] = "codepoint",
    latest: Annotated[Latest, Query()] = True,
) -> RankedReply:
    """The corpus's documents, by their probability of this topic. Identical texts come once."""
    tagging = model_tagging(context, model_id, latest=latest)
    tagging.model.check_topic(topic)
    table, tags = tagging.assignments, tagging.tags
    scores = table.probabilities_of(topic) * ~tagging.off_topic
    if tagging.model.trained.parameters.tags_several:  # A part of a mix is no near miss there.
        scores[:] = 0
    own_tags = np.flatnonzero(tags.topics == topic)
    scores[tags.rows[own_tags]] = tags.probabilities[own_tags]
    start = paging.number() or 0
    hits, total = _best(tagging, scores, slice(start, start + paging.limit))
    items, n_read = _scored_excerpts(tagging, hits, max_chars, offset_unit)
    passages = _passages(tagging, own_tags[np.isin(tags.rows[own_tags], list(items))], max_chars)
    own = tagging.membership(topics=[topic])
    return RankedReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        topic=topic,
        n_documents=total,
        count=own.counts[0],
        document_share=own.shares[0] if own.n_covered else None,
        items=[
            RankedDocument(probability=score, passage=passages.get(row), **fields)
            for row, (score, fields) in items.items()
        ],
        next_cursor=str(start + n_read) if start + n_read < total else None,
        warnings=tagging.warnings(),
    )


@router.post("/models/{model_id}/similar")
@Access(KeyScope.READ)
def find_similar(context: Ctx, model_id: ModelReference, body: SimilarRequest) -> SimilarReply:
    """The corpus's documents nearest in topics and words. A document is not its own match."""
    tagging = model_tagging(context, model_id, latest=body.latest, may_wait=False)
    content = _query(tagging, body)
    analyzer, pipeline = tagging.model.analyzer, tagging.model.analyzer.pipeline
    is_short = len(content) <= _SHORT_TEXT
    counted = pipeline.count_one(content) if is_short else pipeline.count([content])
    analysis = analyzer.analyze_counted([content], counted)
    hits: list[_Hit] = []
    if analysis.statuses[0] in READ:
        table = tagging.assignments
        scores = _mix_similarities(table, analysis.posterior.theta[0])
        words = tagging.model.trained.word_numbers[analysis.counted.bags.words]
        scores *= 1 - _WORD_WEIGHT * (1 - _shared_evidence(table, words))
        is_same_text = tagging.has_topics & (table.digests == np.uint64(digest(content)))
        scores[is_same_text] = 1 if body.document_id is None else 0
        hits, _ = _best(tagging, scores, slice(body.top_n))
    items, n_read = _scored_excerpts(tagging, hits, body.max_chars, body.offset_unit)
    warnings = tagging.warnings()
    if n_read < len(hits):
        warnings.append(
            notice(
                "page_cut_short",
                "These rows are large, so only the nearest {n_rows:,} are listed.",
                n_rows=n_read,
            )
        )
    return SimilarReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        status=STATUSES[analysis.statuses[0]],
        items=[SimilarDocument(similarity=score, **fields) for score, fields in items.values()],
        warnings=warnings,
    )


def _by_turns(tagging: Tagging, rows: NDArray[np.intp], tags: Tags) -> NDArray[np.intp]:
    """`rows` by their weakest of `tags`, with the topics taking turns.

    A rare topic has the most to learn from an answer, and would otherwise seldom be asked about.
    The rows with no tag take a turn too.
    """
    order = np.lexsort((tags.probabilities, tags.rows))
    tagged, firsts = np.unique(tags.rows[order], return_index=True)
    topics, chances = np.full(len(tagging.current), -1), np.full(len(tagging.current), _EVEN)
    topics[tagged], chances[tagged] = tags.topics[order[firsts]], tags.probabilities[order[firsts]]
    rows = rows[np.argsort(chances[rows], kind="stable")]
    return rows[np.lexsort((ranks_within(topics[rows]), chances[rows] > _NO_DOUBT))]


def _least_sure_first(tagging: Tagging, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """`rows`, which have a mix, by how far its likeliest topic leads the next."""
    table = tagging.assignments
    starts, has_second = table.starts()[rows], table.sizes[rows] > 1
    leads = table.probabilities[starts] - has_second * table.probabilities[starts + has_second]
    return rows[np.argsort(leads, kind="stable")]


def _to_review(tagging: Tagging, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The first row of each text, unless a person has settled it."""
    is_decided = np.isin(tagging.assignments.digests, tagging.model.trained.edits.digests)
    is_settled = tagging.confirmed & ~tagging.unsure | is_decided & ~tagging.has_tags
    rows = np.flatnonzero(chosen & tagging.has_topics & ~is_settled)
    is_first = np.zeros_like(chosen)
    is_first[rows[np.unique(tagging.assignments.digests[rows], return_index=True)[1]]] = True
    return is_first


def _in_order(
    tagging: Tagging, rows: NDArray[np.intp], tags: Tags, order: Order
) -> NDArray[np.intp]:
    """`tags` are those that were asked for."""
    if order == "uncertain":
        is_several = tagging.model.trained.parameters.tags_several
        return _by_turns(tagging, rows, tags) if is_several else _least_sure_first(tagging, rows)
    if order == "date":  # As an integer, NaT is the least of all.
        return rows[np.argsort(utc_moments(tagging).view(np.int64)[rows], kind="stable")[::-1]]
    strongest = np.zeros(len(tagging.current), np.float32)
    np.maximum.at(strongest, tags.rows, tags.probabilities)
    return rows[np.argsort(-strongest[rows], kind="stable")]


def _listed_rows(
    tagging: Tagging, excerpts: dict[int, dict[str, Any]], matches: Matches
) -> list[dict[str, Any]]:
    table, model, rows = tagging.assignments, tagging.model, list(excerpts)
    starts, digests = table.starts(), np.sort(table.digests[tagging.current])
    first, last = (digests.searchsorted(table.digests[rows], side) for side in ("left", "right"))
    items = []
    for row, n_copies in zip(rows, (last - first).tolist(), strict=True):
        own = slice(starts[row], min(starts[row + 1], starts[row] + _TOPICS_SHOWN))
        mix = zip(table.topics[own].tolist(), table.probabilities[own].tolist(), strict=True)
        tag: dict[str, Any] = next(iter(excerpts[row]["tags"]), {})
        fields = {
            "probability": tag.get("probability"),
            "evidence": tag.get("evidence", []),
            "status": STATUSES[table.statuses[row]],
            "confirmed": bool(tagging.confirmed[row]),
            "topics": [
                {"topic": k, "name": model.codebook[k].name, "probability": p} for k, p in mix
            ],
            "previous_topics": matches.previous_topics(row),
            "n_copies": n_copies,
        }
        items.append(excerpts[row] | fields)
    return items


def _query(tagging: Tagging, request: SimilarRequest) -> Content:
    """A stored document is inferred afresh, so one that came after the training works too."""
    if request.document_id is None:
        content = request.text or "" if request.tokens is None else request.tokens
        check_length(content, tagging.context.settings, "text")
        return content
    query = select(DocumentRow).where(in_version(tagging.corpus.id, tagging.corpus.version))
    with tagging.context.db.read() as session:
        row = session.scalar(query.where(DocumentRow.document_id == str(request.document_id)))
    if row is None:
        detail = f"The corpus has no document {quoted(request.document_id)}."
        raise Problem("not_found", detail, field="document_id")
    return to_document(row).content


def _mix_similarities(table: Assignments, theta: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bhattacharyya coefficients, with the query cut to its main topics as stored mixes are."""
    query = np.where(theta >= min(MIN_PROBABILITY, theta.max()), theta, 0)
    roots = np.sqrt(query / query.sum(), dtype=np.float32)
    overlaps = table.matrix(np.sqrt(table.probabilities), len(theta)) @ roots
    stored = table.matrix(table.probabilities, len(theta)) @ np.ones_like(roots)
    return np.asarray(overlaps / np.sqrt(np.where(stored > 0, stored, 1)), np.float64).clip(max=1)


def _shared_evidence(table: Assignments, words: NDArray[np.int32]) -> NDArray[np.float64]:
    """The share of each document's evidence words that are among `words`."""
    tags = table.tags
    n_shared, n_words = (
        np.bincount(tags.rows, counted.sum(axis=1), len(table.serials))
        for counted in (np.isin(tags.evidence, words), tags.evidence >= 0)
    )
    return np.asarray(n_shared / np.maximum(n_words, 1))


def _best(tagging: Tagging, scores: NDArray[np.float64], page: slice) -> tuple[list[_Hit], int]:
    """A page of the distinct texts that score above zero, best first, and how many there are."""
    rows = np.flatnonzero((scores > 0) & tagging.current)
    digests = tagging.assignments.digests[rows]
    _, firsts, copies = np.unique(digests, return_index=True, return_counts=True)
    rows = rows[firsts]
    order = np.lexsort((rows, -scores[rows]))[page]
    return [_Hit(int(rows[i]), float(scores[rows[i]]), int(copies[i])) for i in order], len(rows)


def _scored_excerpts(
    tagging: Tagging, hits: list[_Hit], max_chars: int, unit: OffsetUnit
) -> tuple[dict[int, tuple[float, dict[str, Any]]], int]:
    """By row, the score and fields of as many hits as a page has room for; and how many that is."""
    rows = np.array([hit.row for hit in hits], np.intp)
    found, n_read = _read_excerpts(tagging, rows, max_chars, unit)
    items = {row: (score, found[row] | {"n_copies": n}) for row, score, n in hits if row in found}
    return items, n_read


def _passages(tagging: Tagging, chosen: NDArray[np.intp], max_chars: int) -> dict[int, str]:
    """By row, the first passage of each of these tags. A model of one tag reads whole texts."""
    if not tagging.model.trained.parameters.tags_several:
        return {}
    places = first_places(tagging.assignments, chosen)
    found = read_passages(tagging.context.db, tagging.corpus.id, places, max_chars + 1)
    return {
        row: _shortened(as_text(found[place]), max_chars)
        for row, place in zip(tagging.tags.rows[chosen].tolist(), places, strict=True)
        if place in found
    }


def _read_excerpts(
    tagging: Tagging, rows: NDArray[np.intp], max_chars: int, unit: OffsetUnit
) -> tuple[dict[int, dict[str, Any]], int]:
    """By row and in order, for as many of `rows` as a page has room for; and how many that is."""
    excerpts: dict[int, dict[str, Any]] = {}  # by serial
    n_bytes, n_read = 0, len(rows)
    serials = tagging.assignments.serials[rows].tolist()
    places = {serial: place for place, serial in enumerate(serials)}
    tags = tags_by_row(tagging.model, tagging.tags.of_rows(rows), len(rows))
    for serial, excerpt in _read_fields(tagging, serials, max_chars):
        own = tags[places[serial]]
        excerpt |= {"tags": own, **of_first_tag(own)}
        n_bytes += len(repr(excerpt).encode())
        if n_bytes > _PAGE_BYTES and excerpts:
            n_read = places[serial]
            break
        excerpts[serial] = excerpt
    if unit != "codepoint":
        _convert_offsets(tagging, excerpts, unit)
    tagging.check_still_there()
    return {int(rows[places[serial]]): each for serial, each in excerpts.items()}, n_read


def _convert_offsets(
    tagging: Tagging, excerpts: dict[int, dict[str, Any]], unit: OffsetUnit
) -> None:
    """A text that was cut is read again, as far as its last span."""
    lengths = {}
    for serial, excerpt in excerpts.items():
        if not excerpt["truncated"]:
            convert_offsets(excerpt["tags"], excerpt["text"], unit)
        elif excerpt["tags"]:
            lengths[serial] = max(tag["spans"][-1]["end"] for tag in excerpt["tags"])
    for serial, content in read_starts(tagging.context.db, tagging.corpus.id, lengths):
        convert_offsets(excerpts[serial]["tags"], content, unit)


def _read_fields(tagging: Tagging, serials: list[int], max_chars: int) -> Iterator[tuple[int, Any]]:
    row = DocumentRow
    opening = text_start(max_chars + 1)
    query = select(row.serial, row.document_id, row.date, row.meta, row.tokens, opening)
    query = query.where(in_version(tagging.corpus.id, tagging.corpus.version))
    found = read_in_steps(tagging.context.db, query, serials, in_order=True)
    for serial, document_id, date, metadata, tokens, text in found:
        text = text if tokens is None else " ".join(tokens)
        cut = {"text": _shortened(text, max_chars), "truncated": len(text) > max_chars}
        yield serial, {"id": document_id, "date": date, "metadata": metadata, **cut}


def _shortened(text: str, max_chars: int) -> str:
    """Cut between words, where the script has spaces."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max(max_chars - _LONGEST_WORD, 1), max_chars + 1)
    return text[: space if space > 0 else max_chars]
