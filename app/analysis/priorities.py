"""What people complain of and what they praise, ranked by what it does to the score."""

from collections.abc import Iterator
from datetime import date
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from app.analysis.causes import Causes
from app.analysis.columns import load_quantity, load_weights, suitable_columns
from app.analysis.direction import Better, better_end
from app.analysis.feedback import is_feedback
from app.analysis.groups import readable_unit
from app.analysis.impact import ImpactQuery, impact
from app.analysis.movement import Movement, Movements, NewFrom
from app.analysis.obvious import brands, is_feeling
from app.analysis.quotes_in_tone import quotes_in_tone
from app.analysis.sample import MIN_DOCUMENTS, figures, grouped, named
from app.analysis.schemas import Decimal, FromCorpus, Interval, WeightColumn
from app.analysis.surges import Surge, surges
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.values.periods import Unit
from app.http.schemas import Reply
from app.models.tags import Sentiment
from app.tagging.columns import find_zone, local_days, spelled
from app.tagging.filters import RowFilter
from app.tagging.membership import Level
from app.tagging.tagging import Tagging

_MAX_PERIODS = 400
_LEAST_OF_TOPIC = 0.1
_NOT_FEEDBACK = notice(
    "not_feedback",
    "These texts read as reports, not as people's own feedback, so a negative one is not taken for "
    "a complaint. If they are feedback, set `feedback`.",
)


class Ranking(RowFilter):
    """What the report takes too."""

    better: Better | None = Field(
        None, description="The score's good end. By default the rows' tones, or its name, tell."
    )
    feedback: bool | None = Field(
        None,
        description="Whether a negative passage is a complaint, as it is not in news. By default "
        "it is if a score has a good end, or the writers speak of themselves or give opinions.",
    )
    weight_column: WeightColumn = None
    decimal: Decimal = None
    by: Unit | None = Field(None, description="By default the finest whose periods are full.")
    new_from: NewFrom = None
    level: Level = "topic"
    topic: list[int] = Field([], description="List only these topics, or their themes.")
    sentiment: Sentiment | None = Field(None, description="Count only the tags of this tone.")


class PrioritiesQuery(Ranking):
    score: str | None = Field(
        None, description="A column of numbers. By default the likeliest; `none` asks for none."
    )


class Score(Reply):
    column: str
    unit: str | None
    mean: float
    n_documents: int = Field(description="The rows that have one.")
    better: Better | None = Field(description="Null if nothing tells which end is good.")


class Period(Reply):
    group: str
    start: date
    n_documents: int


class Link(Reply):
    """As `/impact` gives it for the same filters and `sentiment`."""

    n_documents: int = Field(description="The item's rows that have a score.")
    mean_score: float | None
    effect: float | None = Field(description="`mean_score`, less that of the other rows.")
    interval: Interval
    change_without: float | None = Field(description="Of the overall mean, without these rows.")
    q_value: float | None
    clear: bool


class Priority(Reply):
    topic: int | None = Field(description="Null for `level=theme`.")
    name: str | None
    theme: str | None
    sentiment: Sentiment | None = Field(description="With `topic`, the filter for its rows.")
    count: int = Field(description="Its rows. Weights play no part.")
    share: float = Field(description="Its weighted share of the reply's `n_documents`.")
    cost: float | None = Field(
        description="How much better the mean score would be without its rows. It is below zero "
        "for what helps, and null without a score whose good end is known, or for under 5 rows."
    )
    impact: Link | None
    movement: Movement | None = Field(description="Null if the rows have no earlier and later.")
    counts: list[int] = Field(description="Its rows in each of `periods`.")
    shares: list[float | None] = Field(description="Likewise, weighted.")
    quotes: list[str] = Field(description="Up to three passages of that tone, clear and typical.")
    phrases: list[str] = Field(description="Up to three that its complaints keep using.")
    aside: Literal["general", "few"] | None = Field(
        None,
        description="Why findings pass over it. A `general` one names only a feeling or a brand. "
        "The rows of a `few` one could be misread tones.",
    )


class PrioritiesReply(FromCorpus):
    """Hidden topics are in no list, though their rows count in the totals."""

    basis: Literal["tone", "score", "size"] = Field(
        description="What tells complaints from praise. With `tone`, they are each topic's "
        "negative and positive tags. With `score`, they are whole topics that clearly go with a "
        "worse or a better score. With `size`, nothing does, and only `topics` has items."
    )
    level: Level
    n_documents: int = Field(description="The rows that pass the filters, and were read.")
    n_complaining: int = Field(description="Those that are in any of `complaints`.")
    n_praising: int
    score: Score | None
    weight_column: str | None
    by: Unit | None
    periods: list[Period]
    surges: list[Surge] = Field(description="Up to three days with about twice the rows, or more.")
    new_from: date | None = Field(description="The first day of each `movement`'s new rows.")
    complaints: list[Priority] = Field(description="The highest `cost` first, or the commonest.")
    praise: list[Priority] = Field(description="The lowest `cost` first, or the commonest.")
    topics: list[Priority] = Field(description="Each topic in any tone, the commonest first.")


def priorities(tagging: Tagging, query: PrioritiesQuery) -> PrioritiesReply:
    table = _Table(tagging, query)
    topics, score = table.items(query.sentiment), table.score
    basis = "score" if score and score.better else "size"
    if tagging.has_tones and query.feedback is not False:
        if query.feedback or query.sentiment or basis == "score" or is_feedback(tagging):
            basis = "tone"
        else:
            table.warnings.append(_NOT_FEEDBACK)
    if basis == "tone":
        tones: tuple[Sentiment, ...] = ("negative", "positive")
        complaints, praise = (table.items(t) if query.sentiment in (None, t) else [] for t in tones)
    else:
        linked = [item for item in topics if item.impact and item.impact.clear and item.cost]
        complaints, praise = ([i for i in linked if way * (i.cost or 0) > 0] for way in (1, -1))
    _set_aside(brands(tagging, query.level), topics, complaints, praise)
    return PrioritiesReply(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        warnings=list(dict.fromkeys([*tagging.warnings(), *table.warnings])),
        basis=basis,
        level=query.level,
        n_documents=int(table.rows.sum()),
        n_complaining=table.n_with_any(complaints),
        n_praising=table.n_with_any(praise),
        score=score,
        weight_column=table.weights.name or None,
        by=table.by,
        periods=list(table.periods()),
        surges=table.surges,
        new_from=table.movements.start,
        complaints=sorted(complaints, key=lambda item: -(item.cost or 0)),
        praise=sorted(praise, key=lambda item: item.cost or 0),
        topics=topics,
    )


def _set_aside(
    brand_keys: set[tuple[int | None, str | None]],
    topics: list[Priority],
    complaints: list[Priority],
    praise: list[Priority],
) -> None:
    """A list of which nothing would be left stays whole."""
    wholes = {(item.topic, item.theme): item for item in topics}
    general = brand_keys | {key for key, item in wholes.items() if is_feeling(item.name or "")}
    for items in (topics, complaints, praise):
        for item in items:
            is_rare = item.count < _LEAST_OF_TOPIC * wholes[key := (item.topic, item.theme)].count
            is_few = item.count < MIN_DOCUMENTS or (
                is_rare and not (item.impact and item.impact.clear)
            )
            item.aside = "few" if is_few else "general" if key in general else None
        for reason in ("general", "few"):
            if all(item.aside for item in items):
                for item in items:
                    item.aside = None if item.aside == reason else item.aside


def period_span(query: Ranking, days: NDArray[np.datetime64]) -> dict[str, str]:
    """A range that is wider than its rows' `days` gives no empty periods at its ends."""
    is_bounded = (query.first or query.last) and len(days)
    return {"first": str(days.min()), "last": str(days.max())} if is_bounded else {}


class _Table:
    """The rows that were asked for, with their weights, periods and scores."""

    def __init__(self, tagging: Tagging, query: PrioritiesQuery) -> None:
        self._tagging, self._query = tagging, query
        asked = grouped(tagging, query, 1, by="all")
        rows = tagging.membership(rows=asked.rows).covered
        self.weights = load_weights(tagging, query.weight_column, rows, query.decimal)
        self.rows: NDArray[np.bool_] = rows & ~np.isnan(self.weights.values)
        self._weights = np.where(self.rows, self.weights.values, 0)
        self.warnings: list[Notice] = [*asked.warnings(), *self.weights.warnings]
        dated = grouped(tagging, query, 1_000, by="decade").rows
        days = local_days(tagging, find_zone(query.time_zone))
        self.by = query.by or readable_unit(days[dated])
        self.surges, self._causes = surges(days[dated]), Causes(tagging)
        ordinary = dated & ~np.isin(days, [np.datetime64(each.day) for each in self.surges])
        for surge in self.surges:
            own = dated & (days == np.datetime64(surge.day))
            surge.cause = self._causes.of_surge(own, ordinary, surge.usual)
        span = period_span(query, days[dated])
        self._periods = (
            grouped(tagging, query, _MAX_PERIODS, by=self.by, **span) if self.by else None
        )
        self.movements = Movements(
            tagging, query, query.new_from, query.weight_column, query.decimal
        )
        self._gladness = np.zeros(len(rows))
        self.score = self._find_score()

    def _find_score(self) -> Score | None:
        """A column that was asked for must work. One that is chosen here may be passed over."""
        tagging, query = self._tagging, self._query
        if query.score and query.score.lower() == "none" and "none" not in tagging.corpus.columns:
            return None
        weights = query.weight_column and spelled(tagging, query.weight_column)
        for name in [query.score] if query.score else suitable_columns(tagging).score:
            if name == weights and not query.score:
                continue
            try:
                scores = load_quantity(tagging, name, "score", self.rows, query.decimal)
            except Problem as error:
                if query.score or error.field not in ("score", "decimal"):
                    raise
                continue
            self.warnings += scores.warnings
            if not (scored := self.rows & ~np.isnan(scores.values)).any():
                continue
            mean = np.average(scores.values[scored], weights=self._weights[scored])
            if not (better := query.better or better_end(tagging, scores)):
                unknown = "Nothing tells whether more {column!r} is good or bad. Set `better`."
                self.warnings.append(notice("good_end_unknown", unknown, column=scores.name))
            spread = scores.values[scored].std() or 1
            self._gladness = np.nan_to_num((scores.values - mean) / spread) * _sign(better)
            return Score(
                column=scores.name,
                unit=scores.unit,
                mean=mean,
                n_documents=scored.sum(),
                better=better,
            )
        return None

    def periods(self) -> Iterator[Period]:
        if groups := self._periods:
            sizes = groups.matrix() @ self.rows
            for name, start, size in zip(groups.names, groups.starts or (), sizes, strict=True):
                yield Period(group=name, start=start, n_documents=size)

    def items(self, sentiment: Sentiment | None) -> list[Priority]:
        """The commonest first."""
        tagging, query, tags = self._tagging, self._query, self._tagging.of_tone(sentiment)
        tagged = tagging.membership(query.level, self.rows, tags=tags)
        series, counts = tagged.series, tagged.counts
        is_visible = np.array([not entry.hidden for entry in tagging.model.codebook])
        listed = set(tagging.series(query.level, query.topic).keys)
        is_listed = (is_visible @ series.members > 0) & [key in listed for key in series.keys]
        shares = self._weights @ tagged.matrix / (self._weights.sum() or 1)
        by_period = shares_by_period = np.zeros((0, len(counts)))
        if self._periods:
            groups = self._periods.matrix()
            weighted, totals = groups * self._weights, groups @ self._weights
            by_period = (groups @ tagged.matrix).toarray()
            shares_by_period = (weighted @ tagged.matrix).toarray()
            shares_by_period /= np.where(totals > 0, totals, np.nan)[:, None]
        quoted = tags.only(self.rows[tags.rows] & is_visible[tags.topics])
        said = quotes_in_tone(tagging, quoted, series, is_listed, sentiment, self._gladness)
        links = self._links(sentiment)
        movements = self.movements.of(query.level, sentiment, self._causes)
        sign, names = _sign(self.score.better if self.score else None), named(tagging, series)
        return [
            Priority(
                **names[at],
                sentiment=sentiment,
                count=counts[at],
                share=min(shares[at], 1),
                cost=sign * change if sign and (change := links[at]["change_without"]) else None,
                impact=links[at] if links else None,
                movement=movements[at] if movements else None,
                counts=by_period[:, at].tolist(),
                shares=figures(shares_by_period[:, at].clip(max=1)),
                **said[at]._asdict(),
            )
            for at in np.argsort(-counts, kind="stable").tolist()
            if counts[at] and is_listed[at]
        ]

    def _links(self, sentiment: Sentiment | None) -> list[dict[str, Any]]:
        if not self.score:
            return []
        shared = {name: value for name, value in self._query if name in ImpactQuery.model_fields}
        own: dict[str, object] = {"sentiment": sentiment, "topic": []}
        asked = ImpactQuery(column=self.score.column).model_copy(update=shared | own)
        return list(impact(self._tagging, asked)["items"])

    def n_with_any(self, items: list[Priority]) -> int:
        if not items:
            return 0
        tags, keys = self._tagging.of_tone(items[0].sentiment), {(i.topic, i.theme) for i in items}
        tagged = self._tagging.membership(self._query.level, self.rows, tags=tags)
        is_listed = np.array([key in keys for key in tagged.series.keys])
        return int(np.count_nonzero(tagged.matrix @ is_listed))


def _sign(better: Better | None) -> int:
    return {"higher": 1, "lower": -1, None: 0}[better]
