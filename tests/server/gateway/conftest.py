import pytest


@pytest.fixture
def database_url(tmp_path):
    """The database plays no part in these tests."""
    return f"sqlite:///{tmp_path / 'slda.db'}"
