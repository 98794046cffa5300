"""How often a watch finds an incident on its first day, and how often it errs, in simulation."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from app.watches.signals import ALL_ROWS, Stream, full_periods
from benchmarks.context import Context
from benchmarks.report import Figures, Report, Target, table

PAGE = "watches.md"
N_TRIALS, N_MONTHS, MONTH = 700, 100, 30
RHYTHM = np.array([1.3, 1.2, 1.1, 1.0, 1.0, 0.75, 0.65])
MIDDLING = 3  # a weekday of the mean's size
USUAL, OTHERS = 20, (5, 60)  # rows a day: of the topic that changes, and the range of the others
NEGATIVE, TURNED = 0.3, 0.9  # shares of a topic's rows
TOPIC = 1  # its series
WANTED, MOST_FALSE = 0.9, 1


class Setting(NamedTuple):
    n_topics: int
    n_days: int  # before the first that is checked
    swing: float = 0.0  # the deviation of a factor that a day's topics share
    growth: float = 0.0  # a day

    def __str__(self) -> str:
        more = [f"days swing by {self.swing:.0%}"] * bool(self.swing)
        more += [f"{self.growth:.0%} more rows each day"] * bool(self.growth)
        return ", ".join([f"{self.n_topics} topics", f"{self.n_days} days before", *more])


class Change(NamedTuple):
    """Of the last day."""

    topic: float = 1.0
    all_rows: float = 1.0
    negative: float = NEGATIVE
    weekday: int | None = None


JUDGED = Setting(10, 28), Setting(30, 28)
SETTINGS = (
    *JUDGED,
    Setting(10, 14),
    Setting(10, 4),
    Setting(10, 28, swing=0.15),
    Setting(10, 28, growth=0.01),
)
TRIPLING = Change(topic=3, weekday=MIDDLING)
# Each with the alert that it should raise.
INCIDENTS = {
    "triples from 20": (TRIPLING, ("rise", TOPIC)),
    "triples, on any weekday": (Change(topic=3), ("rise", TOPIC)),
    "all rows double": (Change(all_rows=2), ("rise", ALL_ROWS)),
    "turns negative": (Change(negative=TURNED), ("negative", TOPIC)),
}


def simulate(setting: Setting, n_days: int, seed: int, change: Change) -> Stream:
    """Negative binomial counts, of twice Poisson's variance."""
    random, days = np.random.default_rng(seed), np.arange(setting.n_days + n_days)
    weekdays = (days - days[-1] + (seed if change.weekday is None else change.weekday)) % 7
    levels = RHYTHM[weekdays] * (1 + setting.growth) ** (days - setting.n_days)
    levels *= random.lognormal(0, setting.swing, len(days))
    means = np.outer(levels, np.r_[USUAL, np.geomspace(*OTHERS, setting.n_topics - 1)])
    means[-1] *= change.all_rows
    means[-1, 0] *= change.topic
    tones = np.full(means.shape, NEGATIVE)
    tones[-1, 0] = change.negative
    drawn = random.negative_binomial(means, 0.5)
    counts, negatives = (
        np.c_[n.sum(axis=1), n] * 1.0 for n in (drawn, random.binomial(drawn, tones))
    )
    return Stream(counts, negatives, weekdays, full_periods(counts[:, ALL_ROWS]))


def raised(setting: Setting, n_days: int, seed: int, change: Change) -> list[tuple[str, int]]:
    """A false alert counts on each of its days, though a watch would make one of them."""
    stream = simulate(setting, n_days, seed, change)
    return [
        (kind, series)
        for at in range(setting.n_days, setting.n_days + n_days)
        for kind, signal in stream.signals(at).items()
        for series in np.flatnonzero(signal.begins).tolist()
    ]


def found(setting: Setting, incident: str, n_trials: int) -> float:
    change, alert = INCIDENTS[incident]
    return fmean(alert in raised(setting, 1, seed, change) for seed in range(n_trials))


def false_alerts(setting: Setting, n_months: int) -> list[int]:
    return [len(raised(setting, MONTH, N_TRIALS + seed, Change())) for seed in range(n_months)]


def measure(context: Context) -> Figures:
    return {
        str(setting): {
            "found": {incident: found(setting, incident, N_TRIALS) for incident in INCIDENTS},
            "false": fmean(counts := false_alerts(setting, N_MONTHS)),
            "over": fmean(count > MOST_FALSE for count in counts),
        }
        for setting in SETTINGS
    }


def report(figures: Figures) -> Report:
    rows = [
        [name, *(f"{n:.0%}" for n in e["found"].values()), f"{e['false']:.2f}", f"{e['over']:.0%}"]
        for name, e in figures.items()
    ]
    targets = []
    for name in map(str, JUDGED):
        share, n_false = figures[name]["found"]["triples from 20"], figures[name]["false"]
        wanted = f"a tripling is found in {20 * WANTED:.0f} of 20, with {MOST_FALSE} false alert"
        measured = f"{20 * share:.1f}, with {n_false:.2f}"
        met = share >= WANTED and n_false <= MOST_FALSE
        targets.append(Target(f"alerts: {name}", f"{wanted} in 30 days", measured, met))
    header = ["found that day", *INCIDENTS, "false alerts in 30 days", "months with two or more"]
    return Report(table(header, rows), targets)
