"""Headless Chromium. Every page is watched for errors and for requests that leave the service."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.web.pages import Pages, dated_tickets, seeded_model
from tests.support.api import ok

# The shell draws no window around the page, which saves much of the time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 60_000  # only catches a hang


# Not for the session: Playwright's event loop would stay in the way of other folders' tests.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One for a whole file, since a new one costs more than most tests."""
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    return page


@pytest.fixture
def pages(tab, sqlite_api):
    with Pages(tab, sqlite_api.url) as watched:
        yield watched


@pytest.fixture(scope="module")
def corpus(sqlite_api):
    return sqlite_api.upload(dated_tickets(), name="tickets")


@pytest.fixture(scope="module")
def model(sqlite_api, corpus):
    return seeded_model(sqlite_api, corpus, name="support")


@pytest.fixture
def own(sqlite_api, corpus, request):
    """A model for one test to edit."""
    return seeded_model(sqlite_api, corpus, name=request.node.name)


@pytest.fixture
def get(sqlite_api):
    return lambda path, **params: ok(sqlite_api.get(f"/v1/{path}", params=params))
