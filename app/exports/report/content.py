"""What a report may be asked for, and everything that it says, whatever its format."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from pydantic import Field

from app.analysis.columns import (
    is_date_column,
    is_weight,
    load_quantity,
    suitable_columns,
)
from app.analysis.compare import ComparedGroup, CompareQuery, CompareReply, Comparison, compare
from app.analysis.direction import Better, better_end
from app.analysis.impact import ImpactQuery, ImpactReply, TopicImpact, impact
from app.analysis.priorities import (
    PrioritiesQuery,
    PrioritiesReply,
    Priority,
    Ranking,
    period_span,
    priorities,
)
from app.analysis.sample import MIN_DOCUMENTS, grouped
from app.analysis.schemas import Controls
from app.analysis.subjects.service import NewSubject, NewSubjectsReply, new_subjects
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.corpora.listing import parse_conditions
from app.corpora.tables import Corpus
from app.corpora.values.headers import folded
from app.corpora.values.periods import parse_period
from app.http.schemas import Name, invalid
from app.models.tags import Sentiment
from app.tagging.columns import find_zone, local_days, spelled
from app.tagging.filters import matching
from app.tagging.tagging import Tagging
from app.text.contacts import masked, masked_apart

_CHOSEN = "Repeatable. By default the likeliest are chosen; `none` asks for none."
_CHOICES_NAMED = 30
_N_WORDS = 8
_LEAST_COMPLAINING = 0.05  # of the rows, for groups to be compared by their complaints
_FILE_NAME = re.compile(r"(.+?)(\.(csv|tsv|txt|xlsx?|ods|jsonl?|parquet|sav|mbox|zip|gz))+", re.I)

Section = TypeVar("Section")
Item = Priority | Comparison | TopicImpact
Key = int | str | None  # a topic's number, or a theme's name


class ReportQuery(Ranking):
    format: Literal["html", "xlsx"] = "html"
    compare: list[str] = Field([], max_length=10, description=f"A column of groups. {_CHOSEN}")
    score: list[str] = Field(
        [], max_length=10, description=f"Complaints are ranked by the first. {_CHOSEN}"
    )
    control: Controls = Field([])
    title: Name | None = Field(None, description="By default the corpus's name.")


def check_query(corpus: Corpus, query: ReportQuery) -> None:
    """What can be checked before a model is trained."""
    known = {*map(folded, corpus.columns), "none"}
    asked = {"compare": query.compare, "score": query.score, "control": query.control}
    asked["where"] = list(parse_conditions(corpus.columns, query.where))
    for field, names in (asked | {"weight_column": [query.weight_column or "none"]}).items():
        if unknown := [name for name in names if folded(name) not in known]:
            choices = corpus.columns[:_CHOICES_NAMED]
            known_names = ", ".join(map(quoted, choices))
            cause = f"there is no column {quoted(unknown[0])}, only {known_names}."
            raise invalid(field, cause, choices=choices)
    query.days()
    if query.new_from:
        parse_period(query.new_from, "new_from")


def key(item: Item) -> Key:
    return item.theme if item.topic is None else item.topic


class Compared(NamedTuple):
    """Each group or period against the rest."""

    reply: CompareReply
    sentiment: Sentiment | None  # of the tags that count
    totals: list[Comparison]  # for a column and a tone: each group's rows with any such tag


class Scored(NamedTuple):
    reply: ImpactReply
    better: Better | None


@dataclass(frozen=True)
class Report:
    title: str
    tagging: Tagging
    query: ReportQuery
    n_texts: int
    span: tuple[date, date] | None
    ranked: PrioritiesReply
    themes: PrioritiesReply | None  # the same by theme, if the topics have themes
    trends: list[Compared]  # all tags, and then any complaints
    differences: list[Compared]
    impacts: list[Scored]
    subjects: NewSubjectsReply | None
    notes: list[Notice]

    @cached_property
    def topics(self) -> dict[Key, Priority]:
        """Those that are not hidden and that some row has, the largest first."""
        return {key(item): item for item in self.ranked.topics}

    @cached_property
    def words(self) -> dict[Key, list[str]]:
        """A topic's words, or a theme's topics."""
        trained, codebook = self.tagging.model.trained, self.tagging.model.codebook
        ranker, words = WordRanker(trained.parameters.beta, trained.word_counts), {}
        for name, item in self.topics.items():
            if item.topic is None:
                words[name] = [e.name for e in codebook if e.theme == name and not e.hidden]
            else:
                ids = ranker.rank(item.topic, _N_WORDS, RELEVANCE_WEIGHT).ids.tolist()
                words[name] = [trained.pipeline.words[word] for word in ids]
        return {name: [w for w in its if masked(w) == w] for name, its in words.items()}

    def supports(self, item: Comparison | TopicImpact) -> bool:
        return item.clear and key(item) in self.topics

    def shows(self, topic: int | None) -> bool:
        return topic is not None and not self.tagging.model.codebook[topic].hidden

    @property
    def new_subjects(self) -> list[NewSubject]:
        """Those that are no topic."""
        found = self.subjects.items if self.subjects else []
        return [each for each in found if not each.is_a_topic]

    @property
    def new_topics(self) -> set[Key]:
        """Those that the old rows hardly have."""
        found = self.subjects.items if self.subjects else []
        return {each.nearest_topic for each in found if each.is_a_topic}


def gather(tagging: Tagging, query: ReportQuery, *, compute_here: bool = False) -> Report:
    """Raises `Pending` until a job has searched for new subjects, unless it may `compute_here`."""
    rows = matching(tagging, query, by_tags=False).rows
    if not (rows & tagging.has_topics).any() and tagging.has_topics.any():
        causes = " ".join(matching(tagging, query, by_tags=False).warnings)
        raise Problem("invalid_request", f"No text passes these filters. {causes}".strip())
    subjects = None
    # The search reads all the new rows, so it would quote some that a filter leaves out.
    if (rows == matching(tagging, _only_from(query), by_tags=False).rows).all() and not query.topic:
        start = query.new_from or query.first
        subjects = new_subjects(tagging, start, query.time_zone, compute_here=compute_here)
    parts = _Parts(tagging, query)
    impacts = parts.impacts()
    ranked = parts.ranked(impacts[0].reply.column if impacts else "none", query.level)
    has_themes = query.level == "topic" and any(item.theme for item in ranked.topics)
    is_complained_of = ranked.basis == "tone" and query.sentiment is None
    is_complained_of &= ranked.n_complaining >= max(
        _LEAST_COMPLAINING * ranked.n_documents, MIN_DOCUMENTS
    )
    tones: list[Sentiment | None] = [None, "negative"] if is_complained_of else [query.sentiment]
    differences = parts.differences(tones[::-1] if query.compare else tones[-1:])
    days = local_days(tagging, find_zone(query.time_zone))
    days = days[grouped(tagging, query, 1_000, by="decade").rows]
    span = period_span(query, days)
    trends = [parts.compared(tone, by=ranked.by, **span) for tone in tones] if ranked.by else []
    replies = [
        ranked,
        subjects,
        *(c.reply for c in trends + differences),
        *(s.reply for s in impacts),
    ]
    return Report(
        title=query.title or _as_title(tagging.corpus.name or "Topics and findings"),
        tagging=tagging,
        query=query,
        n_texts=int(rows.sum()),
        span=(days.min().item(), days.max().item()) if len(days) else None,
        ranked=ranked,
        themes=parts.ranked(ranked.score.column if ranked.score else "none", "theme")
        if has_themes
        else None,
        trends=trends,
        differences=differences,
        impacts=impacts,
        subjects=subjects if subjects and subjects.compared else None,
        notes=list(dict.fromkeys(parts.notes + [w for r in replies if r for w in r.warnings])),
    )


def _only_from(query: ReportQuery) -> ReportQuery:
    return ReportQuery.model_validate({"from": query.first, "time_zone": query.time_zone})


def _as_title(name: str) -> str:
    """`speaker-reviews.csv` is "Speaker reviews"."""
    if not (file := _FILE_NAME.fullmatch(name)):
        return name
    words = re.sub(r"_+|(?<=[^\W\d])-|-(?=[^\W\d])", " ", file[1]).strip() or name
    return words[0].upper() + words[1:]


class _Parts:
    """Asks the analyses, with the report's filters, and notes which columns it chose."""

    def __init__(self, tagging: Tagging, query: ReportQuery) -> None:
        self._tagging, self._query, self._suitable = (
            tagging,
            query,
            suitable_columns(tagging, query.score),
        )
        named = (*query.control, query.weight_column, *query.compare)
        self._taken = {spelled(tagging, name) for name in named if name}
        filtered = parse_conditions(tagging.corpus.columns, query.where)
        self._taken |= {name for name, values in filtered.items() if len(values) == 1}
        self.notes = list[Notice]()
        if (
            not query.weight_column
            and (weights := self._suitable.weights)
            and is_weight(weights[0])
        ):
            self.notes.append(
                notice(
                    "not_weighted",
                    "Rows are not weighted, though {column!r} may hold survey weights. To use "
                    "them, set `weight_column`.",
                    column=weights[0],
                )
            )

    def _shared(self, kind: type[Ranking | CompareQuery | ImpactQuery]) -> dict[str, object]:
        names = kind.model_fields.keys() & Ranking.model_fields.keys()
        return {name: value for name, value in self._query if name in names}

    def ranked(self, score: str, level: str) -> PrioritiesReply:
        fields = self._shared(Ranking) | {"score": score, "level": level}
        return priorities(self._tagging, PrioritiesQuery().model_copy(update=fields))

    def impacts(self) -> list[Scored]:
        found = list(self._each("score", self._query.score, self._suitable.score, self._scored))
        if found and self._query.better:
            found[0] = found[0]._replace(better=self._query.better)
        return found

    def _scored(self, name: str) -> Scored:
        tagging, query = self._tagging, ImpactQuery(column=name)
        reply = impact(tagging, query.model_copy(update=self._shared(ImpactQuery)))
        scores = load_quantity(tagging, name, "column", tagging.current, self._query.decimal)
        return Scored(ImpactReply.model_validate(reply), better_end(tagging, scores))

    def differences(self, tones: list[Sentiment | None]) -> list[Compared]:
        tagging, query = self._tagging, self._query

        def by(name: str) -> list[Compared]:
            controls = [other for other in query.control if spelled(tagging, other) != name]
            return [self.compared(tone, column=name, by=None, control=controls) for tone in tones]

        asked = [name for name in query.compare if not is_date_column(tagging, name)]
        chosen = [] if query.compare else self._suitable.compare
        return [each for some in self._each("compare", asked, chosen, by) for each in some]

    def compared(self, sentiment: Sentiment | None, **fields: object) -> Compared:
        tagging, fields = self._tagging, self._shared(CompareQuery) | fields
        query = CompareQuery(against="rest").model_copy(update=fields | {"sentiment": sentiment})
        reply = _with_masks(CompareReply.model_validate(compare(tagging, query)))
        if not (sentiment and query.column):
            return Compared(reply, sentiment, [])
        totals = _with_masks(CompareReply.model_validate(compare(tagging, query, as_one=True)))
        return Compared(reply, sentiment, totals.items)

    def _each(
        self, field: str, asked: list[str], chosen: list[str], make: Callable[[str], Section]
    ) -> Iterator[Section]:
        """A column that was asked for must work. One that was chosen here may be passed over."""
        names = [spelled(self._tagging, name) for name in asked]
        names = names or [name for name in chosen if name not in self._taken]
        if names and not asked:
            self.notes.append(
                notice(
                    "columns_chosen",
                    "No column to {use} was named, so the report chose {columns!r}.",
                    use=field,
                    columns=names,
                )
            )
        for name in dict.fromkeys(names):
            if name.lower() == "none" and name not in self._tagging.corpus.columns:
                continue
            self._taken.add(name)
            try:
                yield make(name)
            except Problem as error:
                if asked or error.field not in ("column", "decimal"):
                    raise _renamed(error, field) from None
                self.notes.append(
                    notice(
                        "column_left_out",
                        "{column!r} is left out. {reason}",
                        column=name,
                        reason=_renamed(error, field).detail,
                    )
                )


def _with_masks(reply: CompareReply) -> CompareReply:
    """Groups that contact details name, such as agents by their addresses, stay apart."""
    masks = masked_apart(each.group for each in reply.groups if each.group and reply.column)
    parts: list[ComparedGroup | Comparison] = [*reply.groups, *reply.items]
    for each in parts:
        each.group = each.group and masks.get(each.group, each.group)
    return reply


def _renamed(error: Problem, field: str) -> Problem:
    """What other routes call `column` has another name here."""
    if error.field != "column" or "faults" not in error.facts:
        return error
    return invalid(field, error.facts["faults"][0]["message"], choices=error.choices)
