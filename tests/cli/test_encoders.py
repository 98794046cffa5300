import json

import pytest

from app.core.settings import ENGLISH_ENCODER
from tests.support.operating import slda


@pytest.fixture
def encoders(tmp_path):
    def run(*arguments, **settings):
        return slda(tmp_path, "encoders", *arguments, **settings)

    return run


def test_an_operator_stores_encoders_and_lists_them(encoders, tiny_encoder):
    allowed = f"{tiny_encoder},acme/copied,acme/absent"
    assert "Stored tiny, with 32 dimensions" in encoders("add", embeddings=allowed).stdout
    assert encoders("add", "acme/copied", "--from", tiny_encoder).returncode == 0
    listed = encoders("list", "--json", embeddings=allowed).stdout
    copied, tiny, absent = json.loads(listed)["items"]
    assert copied == tiny | {"name": "acme/copied"}
    assert (tiny["stored"], tiny["allowed"], tiny["languages"]) == (True, True, ["en"])
    assert (absent["name"], absent["stored"]) == ("acme/absent", False)
    assert encoders("list").stdout.splitlines()[2].split()[:3] == ["tiny", "no", "yes"]


@pytest.mark.quick
def test_a_copy_of_a_default_must_have_its_files(encoders, tiny_encoder):
    result = encoders("add", ENGLISH_ENCODER, "--from", tiny_encoder)
    assert result.returncode != 0
    assert "tokenizer.json is not that of revision" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_name_that_is_neither_on_the_hub_nor_a_folder(encoders):
    result = encoders("add", "minilm")
    assert result.returncode == 2
    assert "must name an encoder" in result.stderr
