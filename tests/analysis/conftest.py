import pandas as pd
import pytest

from tests.analysis.support import survey
from tests.support.exploring import mixes, tagged_rows

SCORES = ["{}", "{},0", "{} - as it was", "{}/5", " {} "]
UNUSABLE = {0: "", 1: "N/A", 2: "ask Bob", 3: "8/10"}
ROWS = survey(
    typed=lambda n, row: [str.upper, str, str, " {}. ".format][n % 4](row["region"]),
    office=lambda n, row: {0: "tiny", 1: "tiny", 2: "solo"}.get(n, row["plan"] * (n % 9 > 0)),
    ticket=lambda n, row: f"T-{n}",
    typed_rating=lambda n, row: UNUSABLE.get(n, SCORES[n % 5].format(row["rating"])),
    typed_weight=lambda n, row: {0: "0", 1: "x", 2: ""}.get(
        n, str(row["weight"]).replace(".", ",")
    ),
    signed=lambda n, row: n - 1,
    zero=lambda n, row: 0,
    thousands=lambda n, row: f"{row['rating']},000",
)


@pytest.fixture(scope="module")
def model(sqlite_api):
    blank = {"id": "blank", "text": "", "date": "2024-01-01", "metadata": ROWS[5]["metadata"]}
    return sqlite_api.train(sqlite_api.upload([*ROWS, blank]), 3)


@pytest.fixture(scope="module")
def table(sqlite_api, model):
    """The rows, with /infer's probabilities as t0 to t2, and the tags as has0 to has2."""
    theta = pd.DataFrame(mixes(sqlite_api, model, [row["text"] for row in ROWS])).add_prefix("t")
    topics = [row["slda_topic"] for row in tagged_rows(sqlite_api, f"/v1/models/{model}")[:-1]]
    tags = pd.get_dummies(topics, dtype=float).add_prefix("has")
    return pd.DataFrame([row["metadata"] for row in ROWS]).join([theta, tags])
