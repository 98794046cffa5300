from pathlib import Path

import pytest

from app.core.storage.blobs import read_blob
from app.models import file, store


def test_every_format_version_up_to_the_services_own_is_read(api, tickets_model, monkeypatch):
    trained = file.decode(read_blob(api.context.db, tickets_model, store.BLOB))
    written = {}
    for version in (1, 2, 3):
        monkeypatch.setattr(file, "FORMAT_VERSION", version)
        written[version] = file.encode(trained)
    monkeypatch.setattr(file, "FORMAT_VERSION", 2)
    assert file.decode(written[1]).facts == file.decode(written[2]).facts == trained.facts
    with pytest.raises(ValueError, match=r"version is 3.*up to version 2"):
        file.decode(written[3])


def test_a_new_model_hurries_long_texts_and_a_released_one_does_not(api, tickets_model):
    new = file.decode(read_blob(api.context.db, tickets_model, store.BLOB))
    assert new.parameters.hurries_long_texts
    released = sorted(Path("tests/released").glob("schema-0001*/*.slda"))
    assert released
    for path in released:
        stored_again = file.encode(file.decode(path.read_bytes()))
        assert not file.decode(stored_again).parameters.hurries_long_texts
