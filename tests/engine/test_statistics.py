"""The numbers against statsmodels, and the intervals' coverage by simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from statsmodels.formula.api import wls
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from slda_engine.statistics import (
    Design,
    Rows,
    contrasts,
    effects,
    overlapping_differences,
    q_values,
)


def against_first(n_groups):
    return np.eye(n_groups)[1:] - np.eye(n_groups)[0]


@pytest.fixture(scope="module")
def survey():
    random, n = np.random.default_rng(0), 6_000
    table = pd.DataFrame({"group": random.integers(3, size=n), "w": random.lognormal(0, 0.5, n)})
    table["plan"] = (random.random(n) < 0.2 + 0.2 * table.group).astype(np.int64)
    table["age"] = random.normal(40 + 3 * table.group, 10)
    prior = np.column_stack([0.3 + 0.02 * table.group, 0.3 + 0.3 * table.plan, table.age / 99])
    theta = random.gamma(prior.clip(0.01))
    theta /= theta.sum(axis=1, keepdims=True)
    table["score"] = 3 - 2 * theta[:, 0] + random.normal(0, 0.5 + theta[:, 1])
    return table, theta


def assert_agrees(ours, place, fit, term):
    assert ours.value[place] == pytest.approx(fit.params[term], rel=1e-8)
    assert ours.standard_error[place] == pytest.approx(fit.bse[term], rel=1e-8)
    low, high = fit.conf_int().loc[term]
    slack = 0.05 * (high - low)
    assert low - slack < ours.low[place] <= low and high <= ours.high[place] < high + slack
    assert fit.pvalues[term] <= ours.p_value[place] < fit.pvalues[term] + 0.005


def test_differences_with_weights_and_controls_are_those_of_statsmodels(survey):
    table, theta = survey
    plan = table.plan.to_numpy()
    design = Design(table.group.to_numpy(), [plan, table.age.to_numpy(), 1 - plan])
    ours = contrasts(Rows.of(theta, table.w.to_numpy()), design, against_first(3))
    for topic in range(3):
        model = wls("y ~ C(group) + plan + age", table.assign(y=theta[:, topic]), weights=table.w)
        for group in (1, 2):
            term = f"C(group)[T.{group}]"
            assert_agrees(ours, (group - 1, topic), model.fit(cov_type="HC3"), term)


def test_means_and_effects_are_those_of_statsmodels(survey):
    table, theta = survey
    rows = Rows.of(theta, table.w.to_numpy())
    means = contrasts(rows, Design(table.group.to_numpy()), np.eye(3))
    tags, weights = (theta > 0.3) * 1.0, table.w.to_numpy()
    scores, gaps = effects(Rows.of(tags, weights), Rows.of(table[["score"]].to_numpy(), weights))
    for topic in range(3):
        data = table.assign(y=theta[:, topic], tag=tags[:, topic])
        fit = wls("y ~ 0 + C(group)", data, weights=table.w).fit(cov_type="HC3")
        assert_agrees(means, (1, topic), fit, "C(group)[1]")
        fit = wls("score ~ tag", data, weights=table.w).fit(cov_type="HC3")
        assert_agrees(gaps, topic, fit, "tag")
        fit = wls("score ~ 0 + C(tag)", data, weights=table.w).fit(cov_type="HC3")
        assert_agrees(scores, topic, fit, "C(tag)[1.0]")


def test_q_values_are_those_of_statsmodels_and_skip_the_untested():
    p = np.random.default_rng(0).random((5, 8)) ** 3
    p[2] = np.nan
    q = q_values(p)
    assert np.isnan(q[2]).all()
    assert q[~np.isnan(p)] == pytest.approx(multipletests(p[~np.isnan(p)], method="fdr_bh")[1])


def test_a_group_without_the_topic_gets_wilsons_bound_and_not_certainty():
    y = np.zeros((1_200, 1))
    y[200:230] = 1
    groups = (np.arange(1_200) >= 200).astype(np.int64)
    means = contrasts(Rows.of(y, np.ones(1_200)), Design(groups), np.eye(2))
    assert means.high[0, 0] == pytest.approx(proportion_confint(0, 200, method="wilson")[1], 0.02)


def test_groups_that_a_control_repeats_cannot_be_told_apart():
    random = np.random.default_rng(0)
    groups = np.arange(90) % 3
    rows = Rows.of(random.random((90, 1)), np.ones(90))
    ours = contrasts(rows, Design(groups, [(groups == 2).astype(np.int64)]), against_first(3))
    assert np.isnan(ours.p_value[:, 0]).tolist() == np.isnan(ours.value[:, 0]).tolist() == [0, 1]


def short_texts(random, shares, n_trials):
    """Rows x trials. A row is mostly on the topic with the chance `shares`, or else barely."""
    is_on = random.random((len(shares), n_trials)) < shares[:, None]
    return np.where(is_on, random.uniform(0.6, 1, is_on.shape), 0.002), 0.002 + 0.798 * shares


@pytest.mark.parametrize("spread", [0, 0.8], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(
    ("sizes", "shares", "most"),
    [
        ((500, 500), (0.2, 0.3), 0.965),
        ((800, 100), (0.3, 0.3), 0.975),
        ((800, 30), (0.03, 0.03), 1),
        ((800, 8), (0.3, 0.1), 1),
        ((12, 12), (0.5, 0.2), 0.995),
    ],
)
def test_intervals_cover_the_truth(sizes, shares, most, spread):
    random, groups = np.random.default_rng(1), np.repeat([0, 1], sizes)
    y, truth = short_texts(random, np.repeat(shares, sizes), 2_000)
    rows = Rows.of(y, random.lognormal(0, spread, len(y)))
    ours = contrasts(rows, Design(groups), np.array([[0, 1.0], [-1, 1]]))
    truths = np.array([[truth[-1]], [truth[-1] - truth[0]]])
    coverage = ((ours.low <= truths) & (truths <= ours.high)).mean(axis=1)
    assert coverage.min() > 0.938 and coverage[1] <= most
    assert ((ours.p_value[1] < 0.05) == (ours.low[1] * ours.high[1] > 0)).all()


@pytest.mark.parametrize("spread", [0, 0.8], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("sizes", [(6, 6), (10, 10), (30, 30), (10, 300)])
@pytest.mark.parametrize("shares", [(0.01, 0.1), (0.1, 0.1), (0.3, 0.02), (0.5, 0.5), (0.95, 0.1)])
def test_intervals_of_tags_cover_the_truth_in_small_groups(sizes, shares, spread):
    random, groups = np.random.default_rng(4), np.repeat([0, 1], sizes)
    y = (random.random((len(groups), 4_000)) < np.repeat(shares, sizes)[:, None]) * 1.0
    rows = Rows.of(y, random.lognormal(0, spread, len(y)), are_shares=True)
    ours = contrasts(rows, Design(groups), np.array([[1.0, 0], [-1, 1]]))
    truths = np.array([[shares[0]], [shares[1] - shares[0]]])
    assert ((ours.low <= truths) & (truths <= ours.high)).mean(axis=1).min() > 0.938
    assert (ours.high - ours.low).min() > 0.05


def test_rare_topics_in_small_groups_make_no_discoveries_where_robust_errors_alone_do():
    random, sizes, n_trials = np.random.default_rng(2), [1_000, 300, 100, 40, 15, 6], 60
    y, _ = short_texts(random, np.full(sum(sizes), 0.02), 50 * n_trials)
    design = Design(np.repeat(np.arange(6), sizes))
    ours = contrasts(Rows.of(y, np.ones(len(y))), design, against_first(6))
    alarms = [np.nanmin(q_values(p)) < 0.05 for p in np.split(ours.p_value, n_trials, axis=1)]
    assert np.mean(alarms) <= 0.05
    assert (np.abs(ours.value / ours.standard_error) > 4).mean() > 0.1


@pytest.mark.parametrize("share", [0.01, 0.2])
def test_effects_cover_zero_for_a_skewed_score_that_topics_do_not_move(share):
    random, covered = np.random.default_rng(3), []
    for _ in range(20):
        tags, weights = (random.random((1_000, 100)) < share) * 1.0, np.ones(1_000)
        scores = Rows.of(random.lognormal(0, 1, (1_000, 1)), weights)
        _, ours = effects(Rows.of(tags, weights), scores)
        covered += ((ours.low <= 0) & (ours.high >= 0)).tolist()
    assert np.mean(covered) > 0.945


@pytest.fixture(scope="module")
def options(survey):
    table, theta = survey
    chances = np.column_stack([0.2 + 0.6 * theta[:, 0], 0.3 + 0.3 * table.plan, table.age / 200])
    return (np.random.default_rng(1).random(chances.shape) < chances) * 1.0


def test_an_option_against_the_rows_without_it_is_a_regression_of_its_own(survey, options):
    table, theta = survey
    rows, controls = Rows.of(theta, table.w.to_numpy()), [table.plan.to_numpy(), table.age.values]
    ours = overlapping_differences(rows, csr_array(options), controls, None)
    for option, topic in [(0, 0), (1, 1), (2, 2), (1, 0)]:
        data = table.assign(y=theta[:, topic], x=options[:, option])
        fit = wls("y ~ x + plan + age", data, weights=table.w).fit(cov_type="HC3")
        assert_agrees(ours, (option, topic), fit, "x")


def test_two_options_differ_as_with_errors_clustered_by_row(survey, options):
    table, theta = survey
    ours = overlapping_differences(Rows.of(theta, table.w.to_numpy()), csr_array(options), [], 1)
    rows, option = options.nonzero()
    stacked = pd.DataFrame({"y": theta[rows, 0], "option": option, "w": table.w.values[rows]})
    model = wls("y ~ C(option, Treatment(1))", stacked, weights=stacked.w)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": rows})
    assert ours.value[[0, 2], 0] == pytest.approx(fit.params.values[1:], rel=1e-8)
    assert ours.standard_error[[0, 2], 0] == pytest.approx(fit.bse.values[1:], rel=0.005)
    assert np.isnan(ours.value[1]).all()


@pytest.mark.slow
@pytest.mark.parametrize("has_control", [False, True])
def test_intervals_between_overlapping_options_cover_the_truth(has_control):
    random, n, n_trials, covered = np.random.default_rng(2), 300, 400, 0
    for _ in range(n_trials):
        plan = random.integers(2, size=n)
        members = (random.random((n, 2)) < [0.7, 0.6]) * 1.0
        # Option 1 has a share of 0.6. Option 0 has 0.1, and 0.5 more in the 60% that overlap.
        y = (random.random(n) < 0.1 + 0.5 * members[:, 1])[:, None] * 1.0
        found = overlapping_differences(
            Rows.of(y, np.ones(n)), csr_array(members), [plan] * has_control, 1
        )
        covered += found.low[0, 0] < -0.2 < found.high[0, 0]
    assert 0.92 < covered / n_trials < 0.985


def test_an_option_that_the_controls_repeat_has_no_difference(survey, options):
    table, theta = survey
    members = csr_array(np.column_stack([options[:, 0], table.plan, np.ones(len(table))]))
    rows, controls = Rows.of(theta, table.w.to_numpy()), [table.plan.to_numpy()]
    for reference, known in [(None, [True, False, False]), (0, [False, False, True])]:
        found = overlapping_differences(rows, members, controls, reference)
        assert np.isfinite(found.p_value[:, 0]).tolist() == known
