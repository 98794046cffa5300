"""The corpus that `slda serve --demo` starts with."""

from app.server.demo import CORPUS_ID, add_demo
from tests.support.api import ok


def test_appended_rows_keep_their_dates_and_ids(api):
    add_demo(api.context)
    file = ("more.csv", b"ID,Date,Text\nN-1,2025-01-06,The parcel came late.\n")
    ok(api.post(f"/v1/corpora/{CORPUS_ID}/documents", files={"file": file}))
    assert ok(api.get(f"/v1/corpora/{CORPUS_ID}/documents/N-1"))["date"].startswith("2025-01-06")
