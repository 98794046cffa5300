"""What a report may be asked for, and everything that it says, whatever its format.

`gather` makes the `Report`. The functions at the end choose what fits into a chart.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from app.analysis.columns import is_date_column, is_weight, suitable_columns
from app.analysis.compare import ComparedGroup, CompareQuery, CompareReply, Comparison, compare
from app.analysis.groups import TrendQuery, group_rows, readable_unit
from app.analysis.impact import ImpactQuery, ImpactReply, TopicImpact, impact
from app.analysis.quotes import topic_quotes
from app.analysis.schemas import Controls, Decimal, WeightColumn
from app.analysis.subjects.service import (
    NewSubject,
    NewSubjectsQuery,
    NewSubjectsReply,
    TopicChange,
)
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.corpora.tables import Corpus
from app.corpora.values.headers import folded
from app.http.schemas import Name, invalid
from app.models.topics import Sentiments
from app.tagging.columns import find_zone, local_days, spelled
from app.tagging.tagging import Tagging

_CHOSEN = "Repeatable. By default the likeliest are chosen; `none` asks for none."
_CHOICES_NAMED = 30

_N_WORDS = 8
Section = TypeVar("Section")

_MAX_SCORED = 30


class ReportQuery(NewSubjectsQuery):
    format: Literal["html", "xlsx"] = "html"
    compare: list[str] = Field([], max_length=10, description=f"A column of groups. {_CHOSEN}")
    score: list[str] = Field([], max_length=10, description=f"A column of numbers. {_CHOSEN}")
    weight_column: WeightColumn = None
    control: Controls = Field([])
    decimal: Decimal = None
    title: Name | None = Field(None, description="By default the corpus's name.")


def check_columns(corpus: Corpus, query: ReportQuery) -> None:
    """What can be checked before a model is trained."""
    known = {*map(folded, corpus.columns), "none"}
    asked = {"compare": query.compare, "score": query.score, "control": query.control}
    for field, names in (asked | {"weight_column": [query.weight_column or "none"]}).items():
        if unknown := [name for name in names if folded(name) not in known]:
            choices = corpus.columns[:_CHOICES_NAMED]
            known_names = ", ".join(map(quoted, choices))
            cause = f"there is no column {quoted(unknown[0])}, only {known_names}."
            raise invalid(field, cause, choices=choices)


class ReportTopic(NamedTuple):
    number: int
    name: str
    theme: str | None
    n_documents: int
    share: float  # of the rows that were read
    words: list[str]
    quotes: list[str]
    sentiments: Sentiments | None


def shown_topics(tagging: Tagging) -> dict[int, ReportTopic]:
    """By number, the largest first: those that are not hidden, and that some row has."""
    codebook, trained, tagged = tagging.model.codebook, tagging.model.trained, tagging.membership()
    counts = (tagged.series.members @ tagged.counts).astype(np.int64)
    order = np.argsort(-counts, kind="stable").tolist()
    shown = [number for number in order if counts[number] and not codebook[number].hidden]
    ranker = WordRanker(trained.parameters.beta, trained.word_counts)
    quotes, tones, topics = topic_quotes(tagging, shown), tagging.sentiments(), {}
    for number in shown:
        entry, count = codebook[number], int(counts[number])
        ids = ranker.rank(number, _N_WORDS, RELEVANCE_WEIGHT).ids.tolist()
        words, share = [trained.pipeline.words[word] for word in ids], count / tagged.n_covered
        topics[number] = ReportTopic(
            number, entry.name, entry.theme, count, share, words, quotes[number], tones[number]
        )
    return topics


@dataclass(frozen=True)
class Report:
    title: str
    tagging: Tagging
    span: tuple[date, date] | None
    topics: dict[int, ReportTopic]
    trends: CompareReply | None  # each period against the rest
    differences: list[CompareReply]  # each group against the rest
    impacts: list[ImpactReply]
    subjects: NewSubjectsReply
    weight_column: str | None
    notes: list[Notice]

    def supports(self, item: Comparison | TopicImpact) -> bool:
        return item.clear and item.topic in self.topics

    @property
    def new_subjects(self) -> list[NewSubject]:
        """All but those that are a hidden topic."""
        found = self.subjects.items
        return [each for each in found if not each.is_a_topic or each.nearest_topic in self.topics]

    @property
    def changes(self) -> list[TopicChange]:
        codebook, told = self.tagging.model.codebook, self.new_topics
        changes = self.subjects.rising + self.subjects.falling
        return [c for c in changes if not codebook[c.topic].hidden and c.topic not in told]

    @property
    def new_topics(self) -> set[int | None]:
        """Those that are a new subject, whose rise needs no second telling."""
        return {subject.nearest_topic for subject in self.new_subjects if subject.is_a_topic}


def gather(tagging: Tagging, query: ReportQuery, subjects: NewSubjectsReply) -> Report:
    suitable, notes = suitable_columns(tagging), list[Notice]()
    shared = {
        "weight_column": query.weight_column,
        "decimal": query.decimal,
        "time_zone": query.time_zone,
    }
    taken = {spelled(tagging, name) for name in (*query.control, query.weight_column) if name}

    def sections(
        field: str, asked: list[str], chosen: list[str], make: Callable[[str], Section]
    ) -> Iterator[Section]:
        """A column that was asked for must work. One that was chosen here may be passed over."""
        names = [spelled(tagging, name) for name in asked] or [n for n in chosen if n not in taken]
        if names and not asked:
            notes.append(
                notice(
                    "columns_chosen",
                    "No column to {use} was named, so the report chose {columns!r}.",
                    use=field,
                    columns=names,
                )
            )
        for name in dict.fromkeys(names):
            if name.lower() == "none" and name not in tagging.corpus.columns:
                continue
            taken.add(name)
            try:
                yield make(name)
            except Problem as error:
                if asked or error.field not in ("column", "decimal"):
                    raise _renamed(error, field) from None
                notes.append(
                    notice(
                        "column_left_out",
                        "{column!r} is left out. {reason}",
                        column=name,
                        reason=_renamed(error, field).detail,
                    )
                )

    def compared(name: str) -> CompareReply:
        controls = [other for other in query.control if spelled(tagging, other) != name]
        return _against_rest(tagging, column=name, control=controls, **shared)

    def scored(name: str) -> ImpactReply:
        asked = ImpactQuery.model_validate({"column": name, **shared})
        return ImpactReply.model_validate(impact(tagging, asked))

    taken.update(spelled(tagging, name) for name in query.compare)
    impacts = list(sections("score", query.score, suitable.score, scored))
    groups = [name for name in query.compare if not is_date_column(tagging, name)]
    chosen = [] if query.compare else suitable.compare
    differences = list(sections("compare", groups, chosen, compared))
    dated = group_rows(tagging, TrendQuery(by="decade", time_zone=query.time_zone), 1_000).rows
    days = local_days(tagging, find_zone(query.time_zone))[dated]
    unit = readable_unit(days)
    trends = _against_rest(tagging, by=unit, **shared) if unit else None
    weight_column = query.weight_column and spelled(tagging, query.weight_column)
    if not weight_column and suitable.weights and is_weight(suitable.weights[0]):
        notes.append(
            notice(
                "not_weighted",
                "Rows are not weighted. If {column!r} holds survey weights, set `weight_column`.",
                column=suitable.weights[0],
            )
        )
    parts = [*([trends] if trends else []), *differences, *impacts]
    notes += [*tagging.warnings(), *(warning for part in parts for warning in part.warnings)]
    return Report(
        title=query.title or tagging.corpus.name or "Topics and findings",
        tagging=tagging,
        span=(days.min().item(), days.max().item()) if len(days) else None,
        topics=shown_topics(tagging),
        trends=trends,
        differences=differences,
        impacts=impacts,
        subjects=subjects,
        weight_column=weight_column,
        notes=list(dict.fromkeys(notes + subjects.warnings)),
    )


def _against_rest(tagging: Tagging, **fields: object) -> CompareReply:
    query = CompareQuery.model_validate({"against": "rest", **fields})
    return CompareReply.model_validate(compare(tagging, query))


def _renamed(error: Problem, field: str) -> Problem:
    """What other routes call `column` has another name here."""
    if error.field != "column" or "faults" not in error.facts:
        return error
    return invalid(field, error.facts["faults"][0]["message"], choices=error.choices)


def clearest(report: Report, reply: CompareReply) -> list[Comparison]:
    """The supported differences, by how large they are at the least."""
    return sorted(filter(report.supports, reply.items), key=lambda item: -_at_least(item))


def _at_least(item: Comparison) -> float:
    return min(map(abs, item.difference_interval or [0]))


def by_topic(report: Report, reply: CompareReply, most: int) -> list[list[Comparison]]:
    """Each topic's items. Topics with the clearest differences come first, then the largest."""
    items: dict[int | None, list[Comparison]] = {}
    for item in reply.items:
        items.setdefault(item.topic, []).append(item)
    order = dict.fromkeys([*(item.topic for item in clearest(report, reply)), *report.topics])
    return [items[topic] for topic in order if topic in items][:most]


def chief_groups(report: Report, reply: CompareReply, most: int) -> dict[int, ComparedGroup]:
    """By their places: those with the clearest differences, then the largest."""
    large = [group for group in reply.groups if not group.too_small]
    largest = sorted(large, key=lambda group: -group.n_documents)
    order = dict.fromkeys([i.group for i in clearest(report, reply)] + [g.group for g in largest])
    chosen = list(order)[:most]
    return {place: group for place, group in enumerate(reply.groups) if group.group in chosen}


def highest_end(series: list[list[Comparison]], groups: dict[int, ComparedGroup]) -> float:
    """Of these groups' intervals, which share one scale."""
    return max(end for items in series for n in groups for end in items[n].interval or [0])


def chief_impacts(report: Report, reply: ImpactReply) -> list[TopicImpact]:
    """Those that move the mean most, from the lowest score to the highest."""
    items = [i for i in reply.items if i.topic in report.topics and i.mean_score_interval]
    items.sort(key=lambda item: (not report.supports(item), -abs(item.change_without or 0)))
    return sorted(items[:_MAX_SCORED], key=lambda item: item.mean_score or 0)
