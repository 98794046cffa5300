from random import Random

import pytest

from tests.support.api import serve
from tests.support.databases import empty_database
from tests.support.jobs import LONG_TRAINING, Training


@pytest.fixture(scope="session")
def articles():
    """Enough words for a training to last. Each article draws on one of 20 stretches of them."""
    chance = Random(0)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(3000)]
    starts = chance.choices(range(0, 3000, 150), k=450)
    return [" ".join(chance.choices(words[start : start + 300], k=80)) for start in starts]


@pytest.fixture(scope="session")
def undisturbed_model(articles, tmp_path_factory):
    """The file that the long training gives when nothing goes wrong."""
    with empty_database("sqlite", tmp_path_factory.mktemp("calm")) as url, serve(url) as api:
        training = Training(api, articles, LONG_TRAINING)
        api.run_jobs()
        return training.file()
