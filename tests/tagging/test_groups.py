"""A column's groups and a row's day are the same wherever they are asked for."""

import pytest

from tests.support.api import ok
from tests.support.exploring import tagged_rows
from tests.support.tickets import TICKETS

CHANNELS = ["Email", "email", "EMAIL ", "Chat"]
ROWS = [
    {
        **ticket,
        # In UTC, the last five are in July.
        "date": "2025-06-30T22:30:00-05:00" if n >= 55 else f"2025-0{1 + n % 6}-15",
        "metadata": {"channel": CHANNELS[n % 4]},
    }
    for n, ticket in enumerate(TICKETS)
]


@pytest.fixture(scope="module")
def corpus(sqlite_api):
    return sqlite_api.upload(ROWS)


@pytest.fixture(scope="module")
def path(sqlite_api, corpus):
    return f"/v1/models/{sqlite_api.train(corpus, 3)}"


def sizes(api, path, **query):
    groups = ok(api.get(f"{path}/trends", params=query))["items"]
    return {group["group"]: group["n_documents"] for group in groups}


def test_spellings_are_one_group_in_trends_and_in_every_filter(sqlite_api, corpus, path):
    assert sizes(sqlite_api, path, column="channel") == {"Chat": 15, "Email": 45}
    wanted = sorted(row["id"] for row in ROWS if row["metadata"]["channel"] != "Chat")
    query = {"where": "channel:eMail"}
    for rows in (
        ok(sqlite_api.get(f"{path}/documents", params=query))["items"],
        ok(sqlite_api.get(f"/v1/corpora/{corpus}/documents", params=query))["items"],
        tagged_rows(sqlite_api, path, **query),
    ):
        assert sorted(row["id"] for row in rows) == wanted


@pytest.mark.parametrize(("zone", "n_in_july"), [({}, 0), ({"time_zone": "UTC"}, 5)])
def test_a_row_has_one_day_in_trends_and_filters(sqlite_api, path, zone, n_in_july):
    months = sizes(sqlite_api, path, **zone)
    assert months.get("2025-07", 0) == n_in_july
    for month, size in months.items():
        assert len(tagged_rows(sqlite_api, path, **{"from": month, "to": month}, **zone)) == size
