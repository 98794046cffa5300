"""Files of one name from different folders, as the client and the commands send them."""

import pytest

from app.cli.files import as_files
from slda_client import Client
from tests.corpora.support import texts_of


@pytest.mark.parametrize("tail", ["", "notes", "notes/a.txt"])
def test_their_folders_tell_them_apart(sqlite_api, tmp_path, tail):
    for month in ("jan", "feb"):
        (tmp_path / month / "notes").mkdir(parents=True)
        (tmp_path / month / "notes" / "a.txt").write_text(month)
    paths = [tmp_path / month / tail for month in ("jan", "feb")]
    with Client(sqlite_api.url) as client, as_files(paths) as files:
        corpus_id = client.corpora.upload(*files).id
        assert client.corpora.upload(*files, append_to=corpus_id).n_repeated == 2
    expected = [("jan/notes/a.txt", "jan"), ("feb/notes/a.txt", "feb")]
    assert texts_of(sqlite_api, corpus_id) == expected
