"""The upgrade of an earlier release's model file."""

import gzip
import json
import random
import sqlite3
import zipfile
from contextlib import closing
from io import BytesIO

import pytest

from app.core.errors import Problem
from app.core.limits import Limits
from app.models import file
from app.models.upgrade import to_format_4, to_format_5, to_format_6
from app.text.count.passages import passage_hashes
from tests.released.record import HERE
from tests.support.api import ok, serve
from tests.support.edits import edit, merge
from tests.support.models import topics
from tests.support.tickets import TICKETS

OLD_FILES = sorted(HERE.glob("schema-*-model-[123]*/*.slda"))
FORMAT_4_FILES = sorted(HERE.glob("schema-*-model-4*/*.slda"))
FORMAT_5_FILES = sorted(HERE.glob("schema-*-model-5*/*.slda"))


def name_of(path):
    return f"{path.parent.name}-{path.stem}"


def members_of(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def imported(members, **limits):
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.decode_upload(buffer, Limits(**limits))


def fields(value, place=()):
    """The place of every value in a piece of JSON. A list's first item stands for the others."""
    if isinstance(value, dict | list):
        for key in list(value)[:20] if isinstance(value, dict) else range(len(value[:1])):
            yield (*place, key)
            yield from fields(value[key], (*place, key))


@pytest.mark.parametrize("path", OLD_FILES + FORMAT_4_FILES + FORMAT_5_FILES, ids=name_of)
def test_an_upgraded_file_leaves_nothing_to_the_readers_defaults(path):
    """A new field of the file needs a value in the upgrade, since a default can change."""
    members = members_of(path.read_bytes())
    if path in OLD_FILES:
        members = to_format_4(members)
    upgraded = to_format_6(members if path in FORMAT_5_FILES else to_format_5(members))
    trained, labels = imported(upgraded)
    written = members_of(file.with_labels(file.encode(trained), labels))
    assert written.keys() == upgraded.keys()
    for name in written.keys() - {"text.json"}:  # That leaves out what its rules do not use.
        if name.endswith(".bin"):
            assert written[name] == upgraded[name], name
            continue
        ours, theirs = json.loads(written[name]), json.loads(upgraded[name])
        if name == "facts.json":  # An option of text that is left out means "not asked for".
            del ours["settings"]["preprocessing"], theirs["settings"]["preprocessing"]
        assert ours == theirs, name


@pytest.mark.parametrize("path", OLD_FILES, ids=name_of)
def test_passages_become_the_hashes_that_the_service_matches(path):
    members = members_of(path.read_bytes())
    text = json.loads(members["text.json"])
    text["boilerplate"].append({"text": "Grüße, Team", "forms": ["grüße", "team"]})
    upgraded = to_format_4(members | {"text.json": json.dumps(text).encode()})
    now = json.loads(upgraded["text.json"])
    assert now["boilerplate"] == passage_hashes(each["forms"] for each in text["boilerplate"])
    assert list(now["forms"]) == sorted(text["forms"])
    assert b"is confidential" in members["facts.json"]
    assert b"is confidential" not in b"".join(upgraded.values())


def test_format_1_has_no_counts_until_it_has_rows(sqlite_api):
    api = sqlite_api
    model = ok(api.post("/v1/models/import", files={"file": OLD_FILES[0].read_bytes()}), 201)["id"]
    merged = edit(api, model, merge(0, 1))
    assert {t["n_documents"] for each in (model, merged) for t in topics(api, each)} == {None}
    with_rows = edit(api, merged, merge(0, 2), corpus_id=api.upload(TICKETS))
    assert topics(api, with_rows)[0]["n_documents"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("path", [OLD_FILES[0], OLD_FILES[2]], ids=["format-1", "format-3"])
def test_any_wrong_value_in_an_old_file_is_refused_or_harmless(path):
    members, rng, n_refused = members_of(path.read_bytes()), random.Random(0), 0
    wrong = [None, -1, 0, 1e400, 10**30, "x", "\ud800", [], [[]], {}, {"a": 1}]
    for name in (name for name in members if name.endswith(".json")):
        for *parents, key in fields(json.loads(members[name])):
            whole = part = json.loads(members[name])
            for parent in parents:
                part = part[parent]
            part[key] = rng.choice(wrong)
            try:
                file.encode(imported(members | {name: json.dumps(whole)}).trained)
            except Problem as refusal:
                assert refusal.code == "invalid_model_file"
                n_refused += 1
    assert n_refused > 100


def test_an_old_file_is_held_to_the_limits():
    members = members_of(OLD_FILES[0].read_bytes())
    for limit, value in {"max_topics": 2, "max_vocabulary": 100, "max_model_bytes": 2**20}.items():
        with pytest.raises(Problem, match=f"SLDA_{limit.upper()}"):
            imported(members | {"text.json": members["text.json"] + b" " * 2**20}, **{limit: value})


def test_a_damaged_model_does_not_stop_the_migration_and_a_large_one_is_whole(tmp_path):
    packed = (HERE / "schema-0001-model-2" / "slda.db.gz").read_bytes()
    (tmp_path / "slda.db").write_bytes(gzip.decompress(packed))
    with closing(sqlite3.connect(tmp_path / "slda.db")) as db, db:
        blobs = "SELECT owner_id, data FROM blob_chunks WHERE name = 'model'"
        (large, data), (damaged, _) = db.execute(blobs).fetchall()
        with zipfile.ZipFile(buffer := BytesIO(data), "a") as archive:
            archive.writestr("padding.bin", random.Random(0).randbytes(5 * 2**20))
        change = "UPDATE blob_chunks SET data = ? WHERE name = 'model' AND owner_id = ?"
        db.executemany(change, [(buffer.getvalue(), large), (data[:100], damaged)])
        db.execute("DELETE FROM api_keys")
    with serve(f"sqlite:///{tmp_path}/slda.db") as api:
        assert ok(api.get(f"/v1/models/{large}/metrics"))["stored_bytes"] > 5 * 2**20
        assert api.delete(f"/v1/models/{damaged}").is_success
