"""Turns signals into alerts, so that one incident is one alert for as long as it lasts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.codebook.spelling import name_key
from app.core.storage.columns import new_id, now
from app.watches.counting import Counts
from app.watches.signals import ALL_ROWS, LASTING_CHANCE
from app.watches.subjects import Subject, rows_of
from app.watches.tables import Alert, AlertPeriod, Kind

_REACH = 2  # periods: an incident may pause for one
_MOST_GROUPS, _GENERAL_SHARE = 5, 0.75  # of groups; more are one incident of all rows
_TOLD_SHARE = 0.6  # of an alert's excess: if another has so many of its rows, it is no news
_SAME_SUBJECT = 1 / 3  # of the smaller one's rows


class _Finding(NamedTuple):
    p_value: float
    kind: Kind
    topic: int | None
    group: str | None

    @property
    def order(self) -> tuple[bool, bool, float]:
        """What may explain others is first. A topic that rises and turns is told as negative."""
        return self.kind == "rise", self.topic is not None, self.p_value


class Incidents:
    """It changes the alerts in memory. One that has no periods left is to be deleted."""

    def __init__(self, watch_id: str, counts: Counts, alerts: list[Alert]) -> None:
        self.alerts, self._watch_id, self._counts = alerts, watch_id, counts
        self._tagging = counts.tagging
        self._serials = counts.tagging.assignments.serials

    def catch_up(self) -> None:
        """Counts alerts again whose rows were erased or replaced, or that another version made."""
        model_id = self._tagging.model.id
        for alert in self.alerts:
            has_lost_rows = not np.isin(alert.serials, self._serials).all()
            if alert.kind == "new_subject":
                alert.model_id = model_id
                if has_lost_rows:
                    self._record_subject(alert, alert.serials, None)
                    alert.subject_name = None
            elif alert.model_id != model_id or alert.quotes is None or has_lost_rows:
                if alert.model_id != model_id and alert.topic is not None:
                    if (topic := self._topic_of(alert)) is None:
                        alert.ongoing = False  # It keeps its version's figures.
                        continue
                    alert.topic, alert.quotes = topic, None
                alert.model_id = model_id
                for number in [period.number for period in alert.periods]:
                    self._record(alert, number)

    def add_subject(self, subject: Subject) -> None:
        def is_same(alert: Alert) -> bool:
            n_shared = np.isin(subject.serials, alert.serials).sum()
            if n_shared >= _SAME_SUBJECT * min(len(subject.serials), len(alert.serials)):
                return True
            return alert.ongoing and name_key(alert.subject_name or "") == name_key(subject.name)

        known = (a for a in self.alerts if a.kind == "new_subject" and a.periods and is_same(a))
        if alert := next(known, None):
            earlier = alert.serials[~np.isin(alert.serials, subject.serials)]
            self._record_subject(alert, np.r_[subject.serials, earlier], subject.p_value)
        elif subject.is_a_topic:  # It is told as that topic's rise.
            return
        else:
            alert = self._new("new_subject", None, None)
            self._record_subject(alert, subject.serials, subject.p_value)
        alert.subject_name, alert.quotes = alert.subject_name or subject.name, subject.quotes

    def check(self, at: int, *, may_begin: bool) -> None:
        """Goes on with the incidents that reach this period, and begins the others."""
        number, counts = int(self._counts.numbers[at]), self._counts
        open_ones = set[tuple[int | None, str | None]]()
        for alert in self._counted():
            if self._distance(alert, at) > _REACH:
                continue
            key = alert.topic, alert.group
            signal = counts.signals(alert.group, at).get(alert.kind)
            lasts = signal and signal.lasts[counts.topics.index(alert.topic)]
            if alert.period(number) or (lasts and key not in open_ones):
                self._record(alert, number)
                open_ones.add(key)
        findings = sorted(self._findings(at), key=lambda each: each.order) if may_begin else []
        for finding in self._at_one_level(findings, open_ones, at):
            if (key := (finding.topic, finding.group)) not in open_ones:
                open_ones.add(key)
                alert = self._new(finding.kind, *key)
                self._record(alert, number)
                alert.is_quiet = self._is_told(alert)

    def close(self) -> None:
        for alert in (*self._counted(), *(a for a in self.alerts if a.kind == "new_subject")):
            high = (each.number for each in alert.periods if each.p_value <= LASTING_CHANCE)
            alert.ongoing = any(self._counts.newest - self._counts.place(n) < _REACH for n in high)

    def _counted(self) -> list[Alert]:
        """Those of a series that this version has."""
        model_id = self._tagging.model.id
        return [
            alert
            for alert in self.alerts
            if alert.kind != "new_subject" and alert.model_id == model_id and alert.periods
        ]

    def _distance(self, alert: Alert, at: int) -> int:
        first, last = (self._counts.place(alert.periods[end].number) for end in (0, -1))
        return max(first - at, at - last)

    def _findings(self, at: int) -> Iterator[_Finding]:
        for group in self._counts.groups:
            for kind, signal in self._counts.signals(group, at).items():
                for series in np.flatnonzero(signal.begins).tolist():
                    topic = self._counts.topics[series]
                    if topic is None or not self._tagging.model.codebook[topic].hidden:
                        yield _Finding(signal.p_values[series], kind, topic, group)

    def _at_one_level(
        self, findings: list[_Finding], open_ones: set[tuple[int | None, str | None]], at: int
    ) -> Iterator[_Finding]:
        """An incident is told of its groups, or of all rows if it is in nearly all or in none."""
        keys = open_ones | {(each.topic, each.group) for each in findings}
        groups = [group for group in self._counts.groups if group is not None]
        for finding in findings:
            told = [group for group in groups if (finding.topic, group) in keys]
            n_told = len(told)
            series = self._counts.topics.index(finding.topic)
            signals = [self._counts.signals(group, at).get(finding.kind) for group in groups]
            are_high = [signal.lasts[series] for signal in signals if signal]
            is_general = n_told > _MOST_GROUPS or sum(are_high) >= _GENERAL_SHARE * len(are_high)
            is_of_all = (finding.topic, None) in keys and (is_general or not n_told)
            is_volume = finding.kind == "rise" and finding.topic is None
            if is_volume and not is_of_all and (None, None) in keys and self._is_wider(told, at):
                if finding.group is None or self._has_gained_share(finding.group, at):
                    yield finding
            elif is_of_all == (finding.group is None):
                yield finding

    def _is_wider(self, groups: list[str], at: int) -> bool:
        """Whether the rise of all rows is told already, or is mostly outside these groups."""
        number = int(self._counts.numbers[at])
        of_all = (a for a in self._counted() if (a.kind, a.topic, a.group) == ("rise", None, None))
        if any(alert.period(number) and not alert.is_quiet for alert in of_all):
            return True
        excess, *parts = (n - usual for n, usual in (self._volume(g, at) for g in (None, *groups)))
        return sum(parts) < excess / 2

    def _has_gained_share(self, group: str, at: int) -> bool:
        (n, usual), (n_all, usual_all) = self._volume(group, at), self._volume(None, at)
        return n * usual_all > n_all * usual

    def _volume(self, group: str | None, at: int) -> tuple[float, float]:
        """Its rows, and how many were expected."""
        rise = self._counts.signals(group, at).get("rise")
        return (rise.counts[ALL_ROWS], rise.expected[ALL_ROWS]) if rise else (0, 0)

    def _is_told(self, alert: Alert) -> bool:
        """Rows have several tags, a new subject's go under a topic, and a group's swell all."""
        [own] = alert.periods
        for other in self.alerts:
            is_topic = None not in (alert.topic, other.topic) and other.group == alert.group
            is_part = alert.group is None and other.group is not None and other.topic is None
            may_tell = is_topic or is_part or other.kind == "new_subject"
            if may_tell and other is not alert and (its := other.period(own.number)):
                n_shared = np.isin(own.serials, its.serials).sum()
                n_extra = n_shared * (1 - its.expected / its.n_documents)
                if n_extra >= _TOLD_SHARE * (own.n_documents - own.expected):
                    return True
        return False

    def _topic_of(self, alert: Alert) -> int | None:
        """Its own if that has most of its rows still, or else the one that has them now."""
        here = self._tagging.membership(rows=np.isin(self._serials, alert.serials))
        excess = here.shares - self._tagging.membership().shares
        holders = {here.series.keys[at][0]: excess[at] for at in np.flatnonzero(here.shares > 0.5)}
        if alert.topic in holders:
            return alert.topic
        return max(holders, key=holders.__getitem__, default=None)

    def _new(self, kind: Kind, topic: int | None, group: str | None) -> Alert:
        alert = Alert(
            id=new_id("alr"),
            watch_id=self._watch_id,
            corpus_id=self._tagging.corpus.id,
            model_id=self._tagging.model.id,
            kind=kind,
            topic=topic,
            group=group,
            is_quiet=False,
        )
        self.alerts.append(alert)
        return alert

    def _record(self, alert: Alert, number: int) -> None:
        counts = self._counts
        rows = counts.rows(alert.kind, alert.topic, alert.group, number)
        period = _set_rows(alert, number, self._serials[rows])
        if period and (signal := counts.signals(alert.group, counts.place(number)).get(alert.kind)):
            series = counts.topics.index(alert.topic)
            period.expected = round(float(signal.expected[series]), 1)
            period.p_value = float(signal.p_values[series])

    def _record_subject(
        self, alert: Alert, serials: NDArray[np.integer], p_value: float | None
    ) -> None:
        """`serials` have the most typical first."""
        rows = rows_of(self._tagging, serials)
        rows = rows[self._counts.places[rows] >= 0]
        numbers = self._counts.numbers[self._counts.places[rows]]
        least = min([period.p_value for period in alert.periods] + [p_value or 1.0])
        for number in {*numbers.tolist(), *(period.number for period in alert.periods)}:
            if period := _set_rows(alert, number, self._serials[rows[numbers == number]]):
                period.expected, period.p_value = 0.0, least


def _set_rows(alert: Alert, number: int, serials: NDArray[np.int64]) -> AlertPeriod | None:
    period = alert.period(number)
    if period and np.array_equal(period.serials, serials):
        return period
    alert.quotes, alert.updated_at = None, now()
    others = [each for each in alert.periods if each is not period]
    if not len(serials):
        alert.periods = others
        return None
    period = period or AlertPeriod(number=number)
    period.serials = serials
    alert.periods = sorted([*others, period], key=lambda each: each.number)
    return period
