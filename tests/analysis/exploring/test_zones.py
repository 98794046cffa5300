import pytest

from tests.corpora.support import send
from tests.support.api import ok, problem
from tests.support.tickets import TICKETS

# A date as written, and its day in UTC, in New York, in Tokyo and by its own offset.
DAYS = [
    ("2024-01-31T21:30:00-05:00", "02-01", "01-31", "02-01", "01-31"),
    ("2024-01-31T19:00:00-05:00", "02-01", "01-31", "02-01", "01-31"),
    ("Wed, 31 Jan 2024 9:30 PM PST", "02-01", "02-01", "02-01", "01-31"),
    ("2024-02-01 00:30 +0900", "01-31", "01-31", "02-01", "02-01"),
    ("2024-02-01T02:00:00.123Z", "02-01", "01-31", "02-01", "02-01"),
    ("2024-07-01T04:30:00+00:00", "07-01", "07-01", "07-01", "07-01"),  # summer time
    ("1706752800", "02-01", "01-31", "02-01", "02-01"),
    ("2024-02-01 02:00", "02-01", "02-01", "02-01", "02-01"),
    ("31. Januar 2024 23:00 Uhr", "01-31", "01-31", "01-31", "01-31"),
    ("2024-02-01", "02-01", "02-01", "02-01", "02-01"),
]


@pytest.fixture(scope="module")
def path(api):
    """The dates come in an append, under another name than the corpus's."""
    first = "".join(f'"{ticket["text"]}",,\n' for ticket in TICKETS)
    corpus = ok(send(api, f"text,date,n\n{first}refund,9999-12-31T23:00:00Z,end\n"))["id"]
    rows = "".join(f'refund,"{row[0]}",{n}\n' for n, row in enumerate(DAYS))
    ok(send(api, "text,opened,n\n" + rows, corpus, date_column="opened"))
    return f"/v1/models/{api.train(corpus, 3)}/trends"


@pytest.mark.parametrize(
    ("place", "zone"), list(enumerate(["UTC", "America/New_York", "Asia/Tokyo", "as_written"], 1))
)
def test_a_row_counts_on_its_day_in_the_zone(api, path, place, zone):
    for day in ("01-31", "02-01", "07-01"):
        query = {"time_zone": zone, "column": "n", "from": f"2024-{day}", "to": f"2024-{day}"}
        found = [int(item["group"]) for item in ok(api.get(path, params=query))["items"]]
        assert found == [n for n, row in enumerate(DAYS) if row[place] == day]


def test_a_zone_in_the_header_is_each_dates_own(api):
    rows = "".join(f'"{ticket["text"]}",2024-01-31 20:00\n' for ticket in TICKETS)
    corpus = ok(send(api, "text,Created at (America/Denver)\n" + rows))["id"]
    path = f"/v1/models/{api.train(corpus, 3)}/trends"
    for zone, month in [("UTC", "2024-02"), ("as_written", "2024-01"), ("Asia/Tokyo", "2024-02")]:
        assert ok(api.get(path, params={"time_zone": zone}))["items"][0]["group"] == month


def test_months_follow_the_zone_and_by_default_the_dates_own(api, path):
    for query, january in [
        ({}, 4),
        ({"time_zone": "UTC"}, 2),
        ({"time_zone": "America/New_York"}, 6),
    ]:
        first = ok(api.get(path, params=query))["items"][0]
        assert (first["group"], first["n_documents"]) == ("2024-01", january)


@pytest.mark.parametrize("zone", ["Mars/Base", "America", "", "../x", "\0", "x" * 300])
def test_an_unknown_zone_is_refused(api, path, zone):
    assert problem(api.get(path, params={"time_zone": zone}), 422)["field"] == "time_zone"
