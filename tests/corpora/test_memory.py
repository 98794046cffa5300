import json
import tracemalloc

import pytest

from tests.support.api import ok

ROW = json.dumps({"text": "late parcel " * 2000}).encode()
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.jsonl"\r\n\r\n'
BODIES = {
    "application/json": (b'{"documents": [', b",", b"]}"),
    "multipart/form-data; boundary=b": (PART, b"\n", b"\r\n--b--\r\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("content_type", BODIES)
def test_a_body_is_never_held_whole(sqlite_api, content_type):
    opening, separator, closing = BODIES[content_type]
    n_rows = 2500
    chunks = iter([opening, *[ROW + separator] * (n_rows - 1), ROW, closing])
    tracemalloc.start()
    try:
        reply = sqlite_api.post(
            "/v1/corpora", content=chunks, headers={"Content-Type": content_type}
        )
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert ok(reply, 201)["n_documents"] == n_rows
    assert peak < n_rows * len(ROW) / 3
