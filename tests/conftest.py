"""Settings for the whole suite. The fixtures live in `tests/support`."""

import gc
import os

import pytest
import structlog
from hypothesis import HealthCheck, settings

from app.core.imports import lasting_imports

# At its default of 700 objects, the collector takes a large share of the tests' time.
gc.set_threshold(50_000)

os.environ["SLDA_EMBEDDINGS"] = "none"  # so that no test downloads an encoder by accident

pytest_plugins = [
    "tests.support.corpora",
    "tests.support.databases",
    "tests.support.api",
    "tests.support.encoders",
    "tests.support.models",
    "tests.support.processes",
]

# A test is slow if it is marked so, or uses one of these fixtures, or is in one of these folders
# and not marked `quick`.
SLOW_FOLDERS = (
    "tests/acceptance/",
    "tests/cli/",
    "tests/deployment/",
    "tests/faults/",
    "tests/quality/",
    "tests/server/web/",
)
SLOW_FIXTURES = {"corpora_dir", "english_encoder"}
# Elsewhere the code is the same on both databases, so the run on Postgres counts as slow.
POSTGRES_DIFFERS = (
    "tests/core/storage/",
    "tests/corpora/search/",
    "tests/erasure/test_traces.py",
    "tests/jobs/",
    "tests/server/test_schema.py",
)
# CI has no time to run these on both databases.
LONG_REPEATS = (
    "tests/acceptance/test_main_job.py",
    "tests/analysis/subjects/",
    "tests/codebook/",
    "tests/editing/test_undo.py",
    "tests/editing/test_versions.py",
    "tests/erasure/test_meanwhile.py",
    "tests/erasure/test_models.py",
    "tests/faults/test_crash_points.py",
    "tests/faults/test_workers.py",
    "tests/http/test_contract.py",
    "tests/models/",
    "tests/server/workspaces/test_every_route.py",
    "tests/tagging/",
)
LONG_FOLDERS = (*SLOW_FOLDERS, "tests/analysis/", "tests/corpora/search/", "tests/docs/")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Left alone, it spends seconds on drawing each traceback.
structlog.configure(
    [
        structlog.dev.ConsoleRenderer(
            colors=False, exception_formatter=structlog.dev.plain_traceback
        )
    ],
    wrapper_class=structlog.make_filtering_bound_logger("warning"),
)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with lasting_imports():
        return (yield)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="Run the slow tests, and no others.")
    parser.addoption("--all", action="store_true", help="Run the quick and the slow tests.")
    parser.addoption("--no-repeats", action="store_true", help="Run LONG_REPEATS on SQLite only.")


def is_slow(item):
    parameters = item.callspec.id.split("-") if hasattr(item, "callspec") else []
    return bool(
        item.get_closest_marker("slow")
        or (item.nodeid.startswith(SLOW_FOLDERS) and not item.get_closest_marker("quick"))
        or SLOW_FIXTURES.intersection(item.fixturenames)
        or ("postgres" in parameters and not item.nodeid.startswith(POSTGRES_DIFFERS))
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("all"):
        wants_slow = config.getoption("slow")
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item) != wants_slow])
        items[:] = [item for item in items if is_slow(item) == wants_slow]
    if config.getoption("no_repeats"):
        on_sqlite = (item.nodeid for item in items if "sqlite" in item.name)
        twins = {n.replace("sqlite", "postgres") for n in on_sqlite if n.startswith(LONG_REPEATS)}
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in twins])
        items[:] = [item for item in items if item.nodeid not in twins]
    # A long file that came last would leave the other test processes idle.
    items.sort(key=lambda item: not item.nodeid.startswith(LONG_FOLDERS))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SLDA_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, though SLDA_TEST_NO_SKIPS is set: {report.longrepr}"
    return report
