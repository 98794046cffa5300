import pytest

from app.server.demo import docstrings
from tests.support.api import serve
from tests.support.databases import empty_database
from tests.support.jobs import LONG_TRAINING


@pytest.fixture(scope="session")
def articles():
    return [document.text for document in docstrings()][::3]


@pytest.fixture(scope="session")
def undisturbed_model(articles, tmp_path_factory):
    """The file that the long training gives when nothing goes wrong."""
    with empty_database("sqlite", tmp_path_factory.mktemp("calm")) as url, serve(url) as api:
        model_id = api.train(api.upload(articles), **LONG_TRAINING)
        return api.get(f"/v1/models/{model_id}/export").content
