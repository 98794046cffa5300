"""How often comparisons' intervals hold the truth, and what they cost on a large corpus."""

import time
import tracemalloc

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from benchmarks.context import Context
from benchmarks.memory import MEGABYTE
from benchmarks.report import Figures, Report, Target, table
from slda_engine.statistics import Design, Rows, contrasts, effects, q_values

PAGE = "findings.md"

_TRIALS, _DRAWS = 500, 8
_CASES = (  # each group's rows, and the topic's share of them
    ((500, 500), (0.2, 0.3)),
    ((800, 100), (0.1, 0.1)),
    ((800, 30), (0.15, 0.15)),
    ((800, 30), (0.03, 0.03)),
    ((12, 12), (0.5, 0.2)),
)
_WEIGHT_SPREAD = 0.5
_NULL_SIZES, _NULL_TOPICS = (1_000, 300, 100, 40, 15, 6), 50
_ROWS, _GROUPS = 100_000, 12


def measure(context: Context) -> Figures:
    random = np.random.default_rng(0)
    coverage = [
        [_coverage(random, sizes, shares, spread) for spread in (0, _WEIGHT_SPREAD)]
        for sizes, shares in _CASES
    ]
    costs = {str(n_topics): _cost(random, n_topics) for n_topics in (100, 1_000)}
    return {"coverage": coverage, "alarms": _alarms(random), "costs": costs}


def report(figures: Figures) -> Report:
    rows = [
        [
            "{} and {}".format(*sizes),
            "{:.0%} and {:.0%}".format(*shares),
            *(f"{case[kind]:.1%}" for case in cases for kind in ("ours", "robust")),
        ]
        for (sizes, shares), cases in zip(_CASES, figures["coverage"], strict=True)
    ]
    header = ["rows", "topic's share", "slda", "HC3 alone", "weighted: slda", "HC3 alone"]
    costs = [
        [n_topics, f"{cost['seconds']:.1f}", f"{cost['megabytes']:.0f}"]
        for n_topics, cost in figures["costs"].items()
    ]
    alarms = figures["alarms"]
    parts = [
        f"How often the 95% interval of a difference held the truth, in {_TRIALS * _DRAWS:,} "
        f"simulations each. Weights are log-normal, with a sigma of {_WEIGHT_SPREAD}.",
        table(header, rows),
        f"With {_NULL_TOPICS} equal topics and groups of {min(_NULL_SIZES)} to "
        f"{max(_NULL_SIZES):,} rows that do not differ, {alarms['ours']:.1%} of {_TRIALS} "
        f"comparisons had any q-value up to 0.05. With HC3 alone, {alarms['robust']:.0%} had.",
        f"The regressions of one comparison ({_GROUPS} groups and a control) and one impact, on "
        f"{_ROWS:,} simulated rows:",
        table(["topics", "CPU-seconds", "peak memory, MB"], costs),
    ]
    least = min(case["ours"] for cases in figures["coverage"] for case in cases)
    target = Target(
        "coverage of 95% intervals", "94% or more", f"{least:.1%} at least", least >= 0.94
    )
    return Report("\n\n".join(parts), [target])


def _tags(
    random: np.random.Generator, shares: NDArray[np.float64], n_columns: int
) -> NDArray[np.float64]:
    """A row has each column's tag with the chance in `shares`."""
    return np.asarray(random.random((len(shares), n_columns)) < shares[:, None], np.float64)


def _coverage(
    random: np.random.Generator, sizes: tuple[int, int], shares: tuple[float, float], spread: float
) -> dict[str, float]:
    truth, design = shares[1] - shares[0], Design(np.repeat([0, 1], sizes))
    ours, robust = [], []
    for _ in range(_DRAWS):  # of the weights
        y = _tags(random, np.repeat(shares, sizes), _TRIALS)
        rows = Rows.of(y, random.lognormal(0, spread, len(y)), are_shares=True)
        found = contrasts(rows, design, np.array([[-1.0, 1]]))
        ours.append((found.low <= truth) & (truth <= found.high))
        robust.append(np.abs(found.value - truth) <= 1.96 * found.standard_error)
    return {"ours": float(np.mean(ours)), "robust": float(np.mean(robust))}


def _alarms(random: np.random.Generator) -> dict[str, float]:
    groups = np.repeat(np.arange(len(_NULL_SIZES)), _NULL_SIZES)
    own, alarms = np.eye(len(_NULL_SIZES)), []
    for _ in range(_TRIALS):
        y = _tags(random, np.full(len(groups), 1 / _NULL_TOPICS), _NULL_TOPICS)
        rows = Rows.of(y, np.ones(len(y)), are_shares=True)
        found = contrasts(rows, Design(groups), own[1:] - own[0])
        robust = 2 * ndtr(-np.abs(found.value) / found.standard_error)
        alarms.append([np.nanmin(q_values(p)) <= 0.05 for p in (found.p_value, robust)])
    return dict(zip(("ours", "robust"), np.mean(alarms, axis=0).tolist(), strict=True))


def _cost(random: np.random.Generator, n_topics: int) -> dict[str, float]:
    places = np.arange(_ROWS), random.integers(n_topics, size=_ROWS)
    tags = csr_array((np.ones(_ROWS), places), (_ROWS, n_topics))
    design = Design(random.integers(_GROUPS, size=_ROWS), [random.integers(5, size=_ROWS)])
    weights = random.lognormal(0, _WEIGHT_SPREAD, _ROWS)
    tracemalloc.start()
    started, own = time.process_time(), np.eye(_GROUPS)
    rows = Rows(lambda some: tags[some].toarray(), n_topics, weights, are_shares=True)
    contrasts(rows, Design(design.groups), own)
    contrasts(rows, design, own - own[0])
    effects(rows, Rows.of(random.normal(size=(_ROWS, 1)), weights))
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": seconds, "megabytes": peak / MEGABYTE}
