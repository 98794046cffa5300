"""The examples of the user docs run as written, each page's in order, on the demo.

They hold the promise that a program which follows the docs keeps working.
"""

import csv
import re
import shlex
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook
from sqlalchemy import select

from app.core.storage.disk import copy_sqlite
from app.jobs.tables import Job
from app.server.demo import add_demo
from app.server.demo.tickets import make_tickets
from slda_client import Client
from tests.support.api import ok, serve
from tests.support.processes import SLDA, environment, run
from tests.support.tickets import TICKETS, VOUCHER_TICKETS

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These need other machines or programs, and have tests of their own.
TESTED_ELSEWHERE = {"benchmarks.md", "bundle.md", "cluster.md", "deployment.md", "encoders.md"}
QUICK = {"api.md", "client.md"}
PAGES = [
    pytest.param(page, id=page.name, marks=() if page.name in QUICK else pytest.mark.slow)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if page.name not in TESTED_ELSEWHERE and BLOCK.search(page.read_text())
]
# The service here has no path prefix and no TLS.
ADDRESS = re.compile(r"localhost:8000|https://example\.org/topics")
SHELL_SET_UP = f"""
curl() {{ command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }}
slda() {{ {shlex.quote(SLDA)} "$@"; }}
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A database with the demo and a batch, and the ids for the docs' placeholders."""
    folder = tmp_path_factory.mktemp("demo")
    with serve(f"sqlite:///{folder}/live.db") as api:
        add_demo(api.context)
        api.run_jobs()
        older = [{"text": f"{ticket.text} Thanks."} for ticket in make_tickets()[:200]]
        later = api.upload(older + VOUCHER_TICKETS)
        batch = ok(api.post("/v1/models/demo/batches", json={"corpus_id": later}))
        corpus = api.upload(TICKETS)
        ok(api.put("/v1/aliases/tickets", json={"model_id": api.train(corpus, 3)}))
        copy_sqlite(api.context.db.url, folder / "slda.db")
    return folder / "slda.db", {"CORPUS": corpus, "MODEL": batch["model_id"], "BATCH": batch["id"]}


def write_files(folder):
    """The files that the examples speak of as the reader's own."""
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    rows = [["text", "Category", "region", "NPS", "weight", "Code 1", "Code 2"]]
    for n, ticket in enumerate(TICKETS):
        label = ticket["metadata"]["theme"] if n % 2 else ""
        cells = ["North", "South"][n % 2], n % 11, 1 + n % 3, label, "urgent" * (n % 4 == 1)
        rows.append([ticket["text"], label, *cells])
    for name in ("survey.csv", "new.csv"):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for name in ("tickets.xlsx", "coded.xlsx", "new.xlsx"):
        book.save(folder / name)
    (folder / "docword.txt").write_text("2\n2\n2\n1 1 3\n2 2 1\n")
    subprocess.run(["gzip", folder / "docword.txt"], check=True)
    (folder / "vocab.txt").write_text("parcel\nrefund\n")


def commands_of(block):
    """A command goes on past a backslash or an open quote."""
    command = ""
    for line in block.splitlines(keepends=True):
        command += line
        try:
            words = shlex.split(command.replace("\\\n", ""), comments=True)
        except ValueError:
            continue
        if not line.endswith("\\\n"):
            if words and words[0] != "make":
                yield command.removeprefix(".venv/bin/"), words
            command = ""


@contextmanager
def running_jobs(api):
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            api.run_jobs()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Shell:
    """Variables and functions last from one command to the next."""

    def __init__(self, folder, variables):
        self._folder, self._variables = folder, variables
        (folder / ".state").write_text(SHELL_SET_UP)

    def run(self, command, words):
        if command.startswith("slda ") and not re.search(r"[$|>]", command):
            ended = run(words[1:], self._variables, self._folder)  # A fork starts sooner.
        else:
            keep = "{ declare -f; declare -p KEY 2>/dev/null || true; } > .state"
            script = ["bash", "-eo", "pipefail", "-c", f"source .state\n{command}\n{keep}"]
            ended = subprocess.run(
                script, cwd=self._folder, env=self._variables, capture_output=True, text=True
            )
        assert ended.returncode == 0, f"{command}\n{ended.stdout[-1000:]}\n{ended.stderr}"


def python_names(client, ids):
    """What the examples in Python take as given."""
    from sklearn.feature_extraction.text import CountVectorizer

    texts = [ticket["text"] for ticket in TICKETS]
    counts = CountVectorizer(stop_words="english", min_df=2).fit_transform(texts)
    vectors = np.random.default_rng(0).normal(size=(len(texts), 8))
    return {
        "client": client,
        "corpus": client.corpora.get(ids["CORPUS"]),
        "batch": client.batches.get(ids["BATCH"]),
        "texts": texts,
        "vectors": vectors,
        "labels": np.where(np.arange(len(texts)) % 5, -1, np.arange(len(texts)) // 20),
        "new_counts": counts[:5],
        "new_vectors": vectors[:5],
        "more_counts": counts,
    }


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, demo, tmp_path, monkeypatch):
    database, ids = demo
    url = f"sqlite:///{shutil.copy(database, tmp_path)}"
    write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    with serve(url) as api, running_jobs(api), Client(api.url) as client:
        monkeypatch.setenv("SLDA_URL", api.url)
        shell = Shell(tmp_path, environment(url=api.url, database_url=url))
        names = python_names(client, ids)
        for language, block in BLOCK.findall(page.read_text()):
            if language == "python":
                exec(block, names)
                continue
            block = re.sub(rf"\b({'|'.join(ids)})\b", lambda found: ids[found[0]], block)
            for command, words in commands_of(ADDRESS.sub(api.url, block)):
                shell.run(command, words)
        with api.context.db.read() as session:
            assert not session.scalars(select(Job.error).filter_by(status="failed")).all()
