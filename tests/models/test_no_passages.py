"""A model file holds no passage of anyone's text."""

import re
import zipfile
from io import BytesIO

from app.models.store import BLOB, read_blob
from tests.support.api import ok
from tests.text.support import SIGNATURES, TEXTS, signed


def unpacked(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_signatures_are_listed_beside_their_corpus_and_are_in_no_file(sqlite_api):
    api = sqlite_api
    first = api.train(api.upload(signed(TEXTS)), 3)
    merge = {"edits": [{"op": "merge", "topics": [0, 1]}]}
    edited = ok(api.post(f"/v1/models/{first}/edits", json=merge))["id"]
    for model_id in first, edited:
        assert SIGNATURES[0] in ok(api.get(f"/v1/models/{model_id}"))["boilerplate"]
        exported = api.get(f"/v1/models/{model_id}/export").content
        for data in exported, read_blob(api.context.db, model_id, BLOB):
            assert not re.search(b"(?i)northwind|harbour", unpacked(data))
    imported = ok(api.post("/v1/models/import", files={"file": exported}))
    assert imported["boilerplate"] == []
    reply = api.post(f"/v1/models/{imported['id']}/infer", json={"documents": [SIGNATURES[2]]})
    assert ok(reply)["results"][0]["status"] == "empty"
