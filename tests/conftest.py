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

SLOW_FOLDERS = tuple(
    f"tests/{name}/" for name in ("acceptance", "cli", "deployment", "faults", "server/web")
)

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


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """A slow file that came last would leave the other test processes idle."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW_FOLDERS))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SLDA_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, though SLDA_TEST_NO_SKIPS is set: {report.longrepr}"
    return report
