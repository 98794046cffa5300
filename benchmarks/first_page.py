"""From `make run` in a fresh clone to the first page, against the first release."""

import subprocess
import tempfile
import time

from benchmarks.cache import ROOT
from benchmarks.context import Context
from benchmarks.report import Figures, Report, Target, table
from benchmarks.server import listen

REVISIONS = {"the first release": "ac96aa8", "this version": "HEAD"}
ROUNDS = 2  # the first may have to download packages
# `listen` adds `--port N`, and make passes its signal on to the server.
_RUN = 'cd "$0" && exec make run ARGS="$*"'


def measure(_: Context) -> Figures:
    rounds = [[_seconds(revision) for revision in REVISIONS.values()] for _ in range(ROUNDS)]
    return dict(zip(REVISIONS, map(min, zip(*rounds, strict=True)), strict=True))


def _seconds(revision: str) -> float:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as clone:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", revision], cwd=clone, check=True)
        start = time.perf_counter()
        with listen(["sh", "-c", _RUN, clone], "/", {"SLDA_EMBEDDINGS": "none"}):
            return time.perf_counter() - start


def report(figures: Figures) -> Report:
    before, now = (figures[name] for name in REVISIONS)
    wanted, measured = "sooner than in the first release", f"{now / before:.2f} of its time"
    rows = [[name, f"{seconds:.1f}"] for name, seconds in figures.items()]
    target = Target("`make run` shows its first page", wanted, measured, now < before)
    return Report(table(["`make run` in a fresh clone", "seconds"], rows), [target])
