"""A training sees a chat's copies and columns, which the distinct texts alone do not show."""

from tests.support.api import ok
from tests.text.test_stock_text import MIXED, chat


def test_a_chats_stock_rows_have_no_topic(sqlite_api):
    rows = [
        {"text": said, "metadata": {"conversation_id": n, "author_type": side}}
        for n, text in enumerate(MIXED)
        for side, said in chat(n, text)
    ]
    model = sqlite_api.train(sqlite_api.upload(rows), 3)
    texts = [row["text"] for row in rows[:60]]
    results = ok(sqlite_api.post(f"/v1/models/{model}/infer", json={"documents": texts}))["results"]
    assert [each["status"] == "empty" for each in results] == [text not in MIXED for text in texts]
