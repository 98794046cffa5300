"""Choosing among tagged rows. Lists of rows, trends and exports all take this one filter."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.core.errors import quoted
from app.corpora.search.index import find_serials
from app.corpora.search.query import MAX_QUERY_CHARS, parse_query
from app.corpora.values.headers import folded
from app.corpora.values.periods import parse_period
from app.corpora.values.spellings import plain_form
from app.http.schemas import invalid
from app.tagging.columns import load_column, load_grouping
from app.tagging.days import AS_WRITTEN, TimeZone, find_zone, local_days
from app.tagging.tagging import Latest, Tagging
from app.text.language.languages import UNDETERMINED

_DAY = "A day, or a period such as `2024`, `2024-03` or `2024-Q1`; it is included."
_MAX_CONDITIONS = 100


class TaggingQuery(BaseModel):
    """What every route of a tagging takes."""

    model_config = ConfigDict(extra="forbid")

    latest: Latest = True


class RowFilter(TaggingQuery):
    """A row must pass every part that is given."""

    q: Annotated[str, StringConstraints(max_length=MAX_QUERY_CHARS)] | None = Field(
        None,
        description='Words that the text must all have, in any of their forms. "Quoted words" '
        "must stand just so, and `refun*` is any word that starts so.",
    )
    topic: list[int] = Field([], description="Rows whose top topic is one of these.")
    where: list[str] = Field(
        [],
        max_length=_MAX_CONDITIONS,
        description="`column:value`, in any of its spellings; `column:` means blank. A cell that "
        "lists options has each of them. A row needs one of the values given for each column.",
    )
    first: str | None = Field(None, alias="from", description=_DAY)
    last: str | None = Field(None, alias="to", description=_DAY)
    time_zone: TimeZone = AS_WRITTEN
    unsure: bool | None = Field(None, description="Only the unsure tags, or only the others.")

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
    warnings: list[str]
    is_filtered: bool = False
    n_undated: int = 0  # left out for that alone

    def keep(self, rows: NDArray[np.bool_]) -> None:
        self.rows, self.is_filtered = self.rows & rows, True


def matching(tagging: Tagging, asked: RowFilter, *, by_topic: bool = True) -> Matches:
    """The tagged rows that pass, among those that are still in the corpus."""
    table, matches = tagging.assignments, Matches(tagging.current, [])
    first, last = asked.days()
    for topic in asked.topic:
        if not 0 <= topic < len(tagging.model.codebook):
            raise invalid("topic", f"there is no topic {topic}. {tagging.model.topic_range}")
    if asked.topic and by_topic:
        matches.keep(np.isin(table.top_topics(), asked.topic))
    if asked.unsure is not None:
        matches.keep(tagging.has_topics & (table.unsure() == asked.unsure))
    for name, values in _conditions(tagging, asked.where).items():
        _keep_values(tagging, name, values, matches)
    if asked.q and asked.q.strip():
        _keep_words(tagging, asked.q, matches)
    if first or last:
        days = local_days(tagging, find_zone(asked.time_zone))
        matches.n_undated = int((matches.rows & np.isnat(days)).sum())
        matches.keep(days >= np.datetime64(first or date.min))
        matches.keep(days <= np.datetime64(last or date.max))
    return matches


def _keep_words(tagging: Tagging, text: str, matches: Matches) -> None:
    query = parse_query(text, tagging.model.trained.pipeline.settings.language or UNDETERMINED)
    if not query:
        matches.warnings.append("`q` has no letter or digit, so no row matches it.")
    serials = find_serials(tagging.context.db, tagging.corpus.id, query)
    tagging.check_still_there()  # or a corpus that is being deleted would seem to have few matches
    matches.keep(np.isin(tagging.assignments.serials, serials))


def _conditions(tagging: Tagging, where: list[str]) -> dict[str, list[str]]:
    """A column's name may hold colons, as may a value: the longest name that there is counts."""
    known = {folded(name): name for name in reversed(tagging.corpus.columns)} if where else {}
    conditions = defaultdict(list)
    for condition in where:
        colons = [place for place, character in enumerate(condition) if character == ":"]
        if not colons:
            raise invalid("where", f"{quoted(condition)} has no colon. Write column:value.")
        fitting = (place for place in colons[:20][::-1] if folded(condition[:place]) in known)
        colon = next(fitting, colons[0])
        name = condition[:colon]
        name = name if name in tagging.corpus.columns else known.get(folded(name), name)
        conditions[name].append(condition[colon + 1 :])
    return conditions


def _keep_values(tagging: Tagging, name: str, values: list[str], matches: Matches) -> None:
    column = load_column(tagging, name, field="where")
    grouping, is_wanted = load_grouping(tagging, column), np.zeros(len(column.values), np.bool_)
    for value in dict.fromkeys(values):
        if (place := grouping.find(value)) is not None:
            has_it = grouping.members[:, [place]].toarray()[:, 0] > 0
        else:  # it may be a whole list, which finds the cells that have just those options
            has_it = np.zeros_like(is_wanted)
            lists, form = np.flatnonzero(np.diff(grouping.members.indptr) > 1), plain_form(value)
            has_it[lists] = [plain_form(column.values[code]) == form for code in lists]
        if not has_it.any():
            matches.warnings.append(f"No row has {quoted(value)} in {quoted(name)}.")
        is_wanted |= has_it
    matches.keep(is_wanted[column.codes])
