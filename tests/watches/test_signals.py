"""The simulation's targets on fewer trials, and days that are no alarm."""

import numpy as np

from app.watches.signals import ALL_ROWS, Stream, full_periods
from benchmarks import alerts


def stream_of(counts, negatives=None):
    counts = np.array(counts, float)
    negatives = np.zeros_like(counts) if negatives is None else np.array(negatives, float)
    counts, negatives = (np.c_[n.sum(axis=1), n] for n in (counts, negatives))
    return Stream(counts, negatives, np.arange(len(counts)) % 7, full_periods(counts[:, ALL_ROWS]))


def last_day(counts, negatives=None):
    signals = stream_of(counts, negatives).signals(len(counts) - 1)
    return [(kind, at) for kind, each in signals.items() for at in np.flatnonzero(each.begins)]


def test_a_tripling_is_found_and_ordinary_months_are_quiet():
    setting = alerts.JUDGED[0]
    assert alerts.found(setting, "triples from 20", 200) >= alerts.WANTED
    assert np.mean(alerts.false_alerts(setting, 15)) <= alerts.MOST_FALSE


def test_a_busy_monday_is_no_alarm_but_the_same_rows_on_a_tuesday_are():
    monday, other = [90, 60, 60], [30, 20, 20]
    weeks = [monday, *[other] * 6] * 3
    assert last_day([*weeks, monday]) == []
    assert last_day([*weeks, monday, monday]) == [("rise", ALL_ROWS)]


def test_a_topic_of_mondays_is_no_alarm():
    monday, other = [80, 100, 100, 100], [20, 100, 100, 100]
    weeks = [monday, *[other] * 6] * 3
    assert last_day([*weeks, monday]) == []
    assert last_day([*weeks, monday, monday]) == [("rise", 1)]


def test_twice_the_volume_is_one_alert_even_in_the_first_week():
    days = [[95, 60, 150], [105, 55, 160], [100, 70, 140], [110, 62, 155]]
    assert last_day([*days, [205, 122, 300]]) == [("rise", ALL_ROWS)]


def test_twice_the_volume_is_told_beside_topics_that_share_most_of_the_extra_rows():
    counts = np.array([[300, 30, 30, 100, 100, 100]] * 5 + [[620, 200, 190, 180, 180, 180]], float)
    stream = Stream(counts, 0 * counts, np.arange(6), np.ones(6, bool))
    assert np.flatnonzero(stream.signals(5)["rise"].begins).tolist() == [ALL_ROWS, 1, 2]


def test_a_flood_of_complaints_on_one_topic_is_one_alert():
    counts, negatives = [[50, 50, 50]] * 14, [[45, 10, 10]] * 14
    assert last_day([*counts, [200, 50, 50]], [*negatives, [180, 10, 10]]) == [("rise", 1)]


def test_neither_a_holiday_nor_an_incident_moves_what_is_expected():
    days = [[20, 30, 40]] * 21
    days[14], days[17] = [4, 6, 8], [200, 30, 40]
    assert last_day([*days, [20, 30, 40]]) == []
    assert last_day([*days, [60, 30, 40]]) == [("rise", 1)]


def test_a_topic_that_turns_negative_is_told_and_one_that_always_was_is_not():
    counts, negatives = [[30, 30, 30]] * 15, [[6, 28, 6]] * 14
    assert last_day(counts, [*negatives, [26, 29, 6]]) == [("negative", 1)]
