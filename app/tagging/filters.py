"""How a request chooses tagged rows. Lists of rows, trends and exports all take this one filter.

`tagging_route` serves a model's own rows and a batch's rows from one handler.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Self, get_type_hints

import numpy as np
from fastapi import APIRouter, Query
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from scipy.sparse import csr_array

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.listing import parse_conditions
from app.corpora.search.index import find_serials
from app.corpora.search.query import MAX_QUERY_CHARS, parse_query
from app.corpora.values.periods import parse_period
from app.http.routing import Ctx
from app.http.schemas import invalid
from app.models.analyzer import STATUSES, DocumentStatus
from app.models.routes import ModelReference
from app.models.store import find_model, find_ready_model
from app.models.tags import Sentiment
from app.tagging.columns import (
    AS_WRITTEN,
    TimeZone,
    find_zone,
    load_column,
    load_grouping,
    local_days,
)
from app.tagging.tagging import Latest, Tagging, batch_tagging, load_tagging, model_tagging
from app.text.language.languages import UNDETERMINED

_DAY = "A day, or a period such as `2024`, `2024-03` or `2024-Q1`; it is included."
_MAX_CONDITIONS = 100
_NO_TONES = notice(
    "no_tones",
    "None of these tags has a tone, so `sentiment` finds none. Retrain with an encoder to read it.",
)

Handler = Callable[[Tagging, Any], Any]


class TaggingQuery(BaseModel):
    """What every route of a tagging takes."""

    model_config = ConfigDict(extra="forbid")

    latest: Latest = True

    def resolved(self, tagging: Tagging) -> Self:
        return self


class RowFilter(TaggingQuery):
    """A row must pass every part that is given."""

    q: Annotated[str, StringConstraints(max_length=MAX_QUERY_CHARS)] | None = Field(
        None,
        description='Words that the text must all have, in any of their forms. "Quoted words" '
        "must stand just so, and `refun*` is any word that starts so.",
    )
    topic: list[int] = Field([], description="Rows that have a tag of one of these topics.")
    theme: list[str] = Field(
        [],
        max_length=_MAX_CONDITIONS,
        description="As if each topic of this theme were in `topic`. Blank means those of none.",
    )
    sentiment: Sentiment | None = Field(
        None,
        description="Rows that have a tag of this tone; with `topic`, that tag. Trends, compare "
        "and impact keep all rows, and count only the tags of this tone.",
    )
    status: list[DocumentStatus] = Field([], description="Rows that have one of these.")
    where: list[str] = Field(
        [],
        max_length=_MAX_CONDITIONS,
        description="`column:value`, in any of its spellings; `column:` means blank. A cell that "
        "lists options has each of them. A row needs one of the values given for each column.",
    )
    first: str | None = Field(None, alias="from", description=_DAY)
    last: str | None = Field(None, alias="to", description=_DAY)
    time_zone: TimeZone = AS_WRITTEN
    unsure: bool | None = Field(None, description="Rows with an unsure tag, or only sure ones.")
    moved_since: str | None = Field(
        None, description="A version of this model. Rows whose tags differ from those it gives."
    )

    def resolved(self, tagging: Tagging) -> Self:
        """With its themes' topics in `topic`, so that no handler need know of `theme`."""
        of_themes = (topic for name in self.theme for topic in tagging.model.topics_of(name))
        return self.model_copy(update={"topic": list(dict.fromkeys([*self.topic, *of_themes]))})

    def days(self) -> tuple[date | None, date | None]:
        zone = find_zone(self.time_zone)
        first = parse_period(self.first, "from", zone)[0] if self.first else None
        last = parse_period(self.last, "to", zone)[1] if self.last else None
        if first and last and first > last:
            raise invalid("from", f"{first} is after `to`, {last}.")
        return first, last


@dataclass
class Matches:
    rows: NDArray[np.bool_]  # D
    warnings: list[Notice]
    is_filtered: bool = False
    n_undated: int = 0  # left out for that alone
    previous: csr_array | None = None  # D x K: with `moved_since`, 1 for that version's tags

    def keep(self, rows: NDArray[np.bool_]) -> None:
        self.rows, self.is_filtered = self.rows & rows, True

    def previous_topics(self, row: int) -> list[int] | None:
        if self.previous is None:
            return None
        return sorted(self.previous.indices[slice(*self.previous.indptr[row : row + 2])].tolist())


def matching(tagging: Tagging, asked: RowFilter, *, by_tags: bool = True) -> Matches:
    """The tagged rows that pass, among those that are still in the corpus.

    Without `by_tags`, `topic` and `sentiment` are left to the caller.
    """
    matches, (first, last) = Matches(tagging.current, []), asked.days()
    if by_tags and (asked.topic or asked.sentiment):
        tags = tagging.of_tone(asked.sentiment)
        matches.keep(tagging.membership(topics=asked.topic, tags=tags).has_any)
    if asked.sentiment and not tagging.has_tones:
        matches.warnings.append(_NO_TONES)
    if asked.status:
        matches.keep(np.isin(tagging.assignments.statuses, list(map(STATUSES.index, asked.status))))
    if asked.unsure is not None:
        matches.keep(tagging.has_tags & (tagging.unsure == asked.unsure))
    if asked.moved_since is not None:
        _keep_moved(tagging, asked.moved_since, matches)
    for name, values in parse_conditions(tagging.corpus.columns, asked.where).items():
        _keep_values(tagging, name, values, matches)
    if asked.q and asked.q.strip():
        _keep_words(tagging, asked.q, matches)
    if first or last:
        days = local_days(tagging, find_zone(asked.time_zone))
        matches.n_undated = int((matches.rows & np.isnat(days)).sum())
        matches.keep(days >= np.datetime64(first or date.min))
        matches.keep(days <= np.datetime64(last or date.max))
    return matches


def undated_warning(n_rows: int) -> Notice:
    return notice(
        "rows_undated", "Documents without a date are left out: {n_rows:,}.", n_rows=n_rows
    )


def _keep_words(tagging: Tagging, text: str, matches: Matches) -> None:
    query = parse_query(text, tagging.model.trained.pipeline.settings.language or UNDETERMINED)
    if not query:
        matches.warnings.append(
            notice("no_search_words", "The search has no letter or digit, so no row matches it.")
        )
    serials = find_serials(tagging.context.db, tagging.corpus.id, query)
    tagging.check_still_there()  # or a corpus that is being deleted would seem to have few matches
    matches.keep(np.isin(tagging.assignments.serials, serials))


def _keep_moved(tagging: Tagging, reference: str, matches: Matches) -> None:
    other = _other_version(tagging, reference)
    # A later version may lack rows that were replaced before it was made. They have not moved.
    serials = tagging.assignments.serials, other.assignments.serials
    _, here, there = np.intersect1d(*serials, assume_unique=True, return_indices=True)
    same_row = csr_array((np.ones(len(here)), (here, there)), tuple(map(len, serials)))
    # An undo can change topics' numbers, so they are compared by id.
    ids = np.unique([entry.id for each in (tagging, other) for entry in each.model.codebook])
    (_, now), (before, then) = _by_number_and_id(tagging, ids), _by_number_and_id(other, ids)
    matches.previous, n_changes = same_row @ before, abs(now - same_row @ then).sum(axis=1)
    matches.keep((n_changes > 0) & (same_row.sum(axis=1) > 0))


def _other_version(tagging: Tagging, reference: str) -> Tagging:
    """The same rows, as another version of the lineage tags them."""
    with tagging.context.db.read() as session:
        own = find_model(session, tagging.model.id)
        try:
            other = find_ready_model(session, reference)
        except Problem as problem:
            raise invalid("moved_since", f"name a version that is kept. {problem}") from None
    if other.lineage_id != own.lineage_id:
        raise invalid("moved_since", f"{other.id} is no version of the model {own.id}.")
    return load_tagging(tagging.context, other.id, other, tagging.corpus, latest=tagging.latest)


def _by_number_and_id(tagging: Tagging, ids: NDArray[np.int64]) -> tuple[csr_array, csr_array]:
    """Its membership with a column for each topic's number, and with one for each of `ids`."""
    own = np.array([entry.id for entry in tagging.model.codebook])
    matrix = tagging.membership(topics=range(len(own))).matrix
    return matrix, matrix @ csr_array(own[:, None] == ids)


def _keep_values(tagging: Tagging, name: str, values: list[str], matches: Matches) -> None:
    column = load_column(tagging, name, field="where")
    grouping, is_wanted = load_grouping(tagging, column), np.zeros(len(column.values), np.bool_)
    for value in dict.fromkeys(values):
        has_it = grouping.cells_with(column.values, value)
        if not has_it.any():
            matches.warnings.append(
                notice(
                    "no_such_value", "No row has {value!r} in {column!r}.", value=value, column=name
                )
            )
        is_wanted |= has_it
    matches.keep(is_wanted[column.codes])


def tagging_route(router: APIRouter, path: str, **options: Any) -> Callable[[Handler], Handler]:
    """Adds GET `/models/{model_id}` + `path` and GET `/batches/{batch_id}` + `path`.

    The handler takes `tagging`, and `query`, whose type is a subclass of `TaggingQuery`.
    """

    def add(handler: Handler) -> Handler:
        def of_model(context: Ctx, model_id: ModelReference, query: TaggingQuery) -> Any:
            tagging = model_tagging(context, model_id, latest=query.latest)
            return handler(tagging, query.resolved(tagging))

        def of_batch(context: Ctx, batch_id: str, query: TaggingQuery) -> Any:
            tagging = batch_tagging(context, batch_id, latest=query.latest)
            return handler(tagging, query.resolved(tagging))

        hints = get_type_hints(handler)
        query_type = hints["query"]
        types = {"query": Annotated[query_type, Query()], "return": hints["return"]}
        for owner, endpoint, name in (
            ("/models/{model_id}", of_model, handler.__name__),
            ("/batches/{batch_id}", of_batch, f"{handler.__name__}_of_batch"),
        ):
            endpoint.__annotations__.update(types)
            endpoint.__doc__ = handler.__doc__
            router.get(owner + path, name=name, **options)(endpoint)
        return handler

    return add
