import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.errors import Problem
from app.core.limits import Limits
from app.models.file import decode_upload
from tests.support.api import ok, problem
from tests.support.models import infer, labels, topics

TEXT = "My password was rejected after the refund."


@pytest.fixture(scope="module")
def exported(api, tickets_model):
    change = {"name": "Money", "theme": "Finance", "hidden": True}
    ok(api.patch(f"/v1/models/{tickets_model}/topics/0", json=change))
    return api.get(f"/v1/models/{tickets_model}/export").content


def import_file(api, content, **options):
    return api.post("/v1/models/import", files={"file": ("model.slda", content)}, **options)


def rewritten(data, member, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", 8) as new:
        for name in old.namelist():
            content = change(old.read(name)) if name == member else old.read(name)
            if content is not None:
                new.writestr(name, content)
    return buffer.getvalue()


def set_number(kind, index, value):
    def change(data):
        array = np.frombuffer(data, kind).copy()
        array[index] = value
        return array.tobytes()

    return change


def set_field(**values):
    return lambda data: json.dumps(json.loads(data) | values)


def test_an_imported_model_gives_the_same_answers_and_the_same_file(api, tickets_model, exported):
    model = ok(import_file(api, exported), 201)
    assert (model["status"], model["corpus_id"], model["job_id"]) == ("succeeded", None, None)
    no_rows = {"quotes": [], "n_unsure": None}
    without_documents = [topic | no_rows for topic in topics(api, tickets_model, top_n=0)]
    assert topics(api, model["id"], top_n=0) == without_documents
    assert topics(api, model["id"])[0]["theme"] == "Finance"
    for ask in (infer, labels):
        assert ask(api, model["id"], TEXT) == ask(api, tickets_model, TEXT)
    assert api.get(f"/v1/models/{model['id']}/export").content == exported


def test_an_import_honours_its_idempotency_key_and_name(api, exported):
    options = {"headers": {"Idempotency-Key": "import"}, "data": {"name": "copy"}}
    first, second = (ok(import_file(api, exported, **options)) for _ in range(2))
    assert first == second
    assert first["name"] == "copy"


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("format.json", set_field(format_version=99), "version is 99"),
        ("format.json", set_field(format_version=0), "another program"),
        ("format.json", lambda _: None, "no format.json"),
        ("beta_words.bin", set_number("<i4", 0, 10**6), "outside the vocabulary"),
        ("beta_words.bin", set_number("<i4", 0, -1), "outside the vocabulary"),
        ("beta_words.bin", lambda data: data[:-1], "middle of a number"),
        ("beta_indptr.bin", set_number("<i8", 1, 2**40), "offsets"),
        ("beta_values.bin", set_number("<f4", 0, np.nan), "probabilities"),
        ("background.bin", set_number("<f8", 0, 0), "background"),
        ("alpha.bin", set_number("<f8", 0, -1), "alpha"),
        ("word_counts.bin", lambda data: data[:-8], "vocabulary"),
        ("facts.json", set_field(topics=[]), "number of topics"),
        ("labels.json", set_field(topics=[]), "name for each topic"),
        ("text.json", lambda _: b"[" * 100_000, ""),
    ],
)
def test_a_tampered_file_is_refused_with_the_cause(api, exported, member, change, cause):
    before = ok(api.get("/v1/models"))
    refusal = problem(import_file(api, rewritten(exported, member, change)), 422)
    assert refusal["code"] == "invalid_model_file"
    assert cause in refusal["detail"]
    assert ok(api.get("/v1/models")) == before


def test_a_cut_or_foreign_file_is_refused(api, exported):
    for data in (exported[: len(exported) // 2], b"", pickle.dumps({"beta": 1})):
        problem(import_file(api, data), 422, "invalid_model_file")
    assert problem(api.post("/v1/models/import", json={}), 422)["field"] == "file"


def test_a_file_that_unpacks_too_large_is_refused_unread(exported):
    bomb = rewritten(exported, "alpha.bin", lambda _: bytes(2**22))
    with pytest.raises(Problem, match="SLDA_MAX_MODEL_BYTES"):
        decode_upload(io.BytesIO(bomb), Limits(max_model_bytes=2**20))


def test_a_damaged_byte_is_refused_or_harmless(exported):
    whole = decode_upload(io.BytesIO(exported), Limits())

    @settings(max_examples=300)
    @given(st.integers(-700, len(exported) - 1), st.integers(1, 255))
    def damage(position, flips):
        data = bytearray(exported)
        data[position] ^= flips
        try:
            model = decode_upload(io.BytesIO(data), Limits())
        except Problem:
            return
        assert (model.trained.parameters.beta != whole.trained.parameters.beta).nnz == 0
        assert model.labels == whole.labels

    damage()
