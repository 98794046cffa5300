from tests.support.api import ok
from tests.support.tickets import TICKETS

SPELLINGS = {"4": ["4", "4.0", "4,00"], "4,000": ["4,000"], "4.5": ["4.5"], "No": ["No", "no."]}


def test_a_filter_finds_the_rows_of_a_compared_group(sqlite_api):
    api, cells = sqlite_api, ["4", "No", *(cell for its in SPELLINGS.values() for cell in its)]
    rows = [row | {"metadata": {"x": cell}} for row, cell in zip(TICKETS, cells * 6, strict=False)]
    path = f"/v1/models/{api.train(api.upload(rows), 3)}"
    sizes = {"4": 24, "4,000": 6, "4.5": 6, "No": 18}
    groups = ok(api.get(f"{path}/compare?column=x"))["groups"]
    assert {group["group"]: group["n_documents"] for group in groups} == sizes
    for group, its in SPELLINGS.items():
        for cell in its:
            assert ok(api.get(f"{path}/documents?where=x:{cell}"))["n_matching"] == sizes[group]
