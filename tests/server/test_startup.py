"""A command that cannot start says why in a sentence."""

import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.operating import slda
from tests.support.processes import free_port

PASSWORD = "hunter2"


def refusal(result, code):
    assert result.returncode == code, result.stderr
    [sentence] = result.stderr.splitlines()
    assert sentence.startswith("Error: ")
    assert PASSWORD not in sentence + result.stdout
    return sentence


def test_bad_settings_and_flags_are_named(tmp_path):
    url = f"postgresql://slda:{PASSWORD}"
    result = slda(tmp_path, "serve", "--workers", 0, auth="maybe", database_url=url)
    sentence = refusal(result, 2)
    assert "--workers should be greater than 0." in sentence
    assert "SLDA_AUTH should be 'keys' or 'none'." in sentence
    assert "SLDA_DATABASE_URL must look like" in sentence


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} (Address already in use)" in refusal(
            slda(tmp_path, "serve", "--port", port), 1
        )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "url"),
    [
        ("serve", f"postgres://slda:{PASSWORD}@127.0.0.1:{{}}/topics"),
        ("worker", f"postgresql://slda@127.0.0.1:{{}}/topics?password={PASSWORD}"),
    ],
)
def test_an_unreachable_database(tmp_path, command, url):
    port = free_port()
    sentence = refusal(slda(tmp_path, command, database_url=url.format(port), port=0), 1)
    assert f"127.0.0.1:{port}/topics" in sentence
    assert "SLDA_DATABASE_URL" in sentence


def test_a_data_folder_that_cannot_be_used(tmp_path):
    (tmp_path / "slda.db").write_text("Some other program's file. " * 100)
    assert "not a database" in refusal(slda(tmp_path, "migrate", data_dir=tmp_path), 1)
    assert "SLDA_DATA_DIR" in refusal(slda(tmp_path, "migrate", data_dir="slda.db/below"), 1)


def test_migrate_works_once_and_warns_of_a_misspelt_setting(tmp_path, database_url):
    first = slda(tmp_path, "migrate", database_url=database_url, api_key="for the client")
    again = slda(tmp_path, "migrate", database_url=database_url, auht="keys")
    assert (first.returncode, again.returncode) == (0, 0)
    assert ("migrated" in first.stderr, "migrated" in again.stderr) == (True, False)
    assert "unknown setting" not in first.stderr
    assert '"did_you_mean":"SLDA_AUTH"' in again.stderr
    assert "is up to date" in again.stdout


def test_help_loads_nothing_heavy():
    code = "import sys, app.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"fastapi", "numba", "numpy", "scipy", "sqlalchemy", "uvicorn"}.isdisjoint(loaded)


def test_the_version_is_the_projects_and_needs_no_database(tmp_path):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    result = slda(tmp_path, "--version")
    assert (result.returncode, result.stdout) == (0, f"slda {project['version']}\n")
    assert list(tmp_path.iterdir()) == []
