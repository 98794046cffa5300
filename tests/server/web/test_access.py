"""Keys, gateways and a service that does not answer."""

import pytest
from playwright.sync_api import expect

from app.http.access import KeyScope
from app.server.keys.service import create_key
from tests.server.web.pages import Pages, dated_tickets
from tests.support.api import serve


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A service that wants keys, with one of each scope in `keys`."""
    with serve(f"sqlite:///{tmp_path_factory.mktemp('locked')}/slda.db", auth="keys") as api:
        api.keys = {scope: create_key(api.context.db, scope.name, scope)[1] for scope in KeyScope}
        api.headers["Authorization"] = f"Bearer {api.keys[KeyScope.WRITE]}"
        yield api


def sign_in(pages, key):
    pages.field("API key").fill(key)
    pages.field("API key").press("Enter")


def test_signing_in_and_out(browser, locked):
    with browser.new_page() as tab, Pages(tab, locked.url) as pages:
        pages.expect_status(401, 403)
        tab.goto(locked.url)
        pages.shows("This service needs an API key. The operator makes one")
        with tab.expect_response(lambda reply: "authorization" in reply.request.headers):
            sign_in(pages, "mistyped")
        expect(pages.field("API key")).to_have_value("")
        sign_in(pages, f" {locked.keys[KeyScope.READ]} ")
        pages.shows("No models yet")

        model = locked.train(locked.upload(dated_tickets()), 3)
        pages.open(f"models/{model}/downloads")
        tab.reload()
        assert b"slda_topic" in pages.download(pages.button("CSV"))[1]

        pages.open(f"models/{model}/topics/0")
        pages.field("Name").fill("Renamed")
        pages.button("Save").click()
        expect(tab.get_by_role("alert")).to_contain_text("deleting need write")
        pages.button("Use another key").click()
        sign_in(pages, locked.keys[KeyScope.WRITE])
        expect(tab.get_by_role("heading", name="Renamed")).to_be_visible()

        pages.button("Sign out").click()
        pages.button("Cancel").click()
        expect(tab.get_by_role("alert")).to_contain_text("An API key is needed")
        assert tab.evaluate("sessionStorage.length + localStorage.length") == 0
        assert "Renamed" not in tab.content()


def test_the_pages_keep_within_a_path_prefix(tab, sqlite_api, model):
    prefixed = f"{sqlite_api.url}/tools/topics"

    def strip_prefix(route):
        reply = sqlite_api.get(route.request.url.removeprefix(prefixed))
        route.fulfill(status=reply.status_code, headers=dict(reply.headers), body=reply.content)

    with Pages(tab, prefixed) as pages:
        tab.route(f"{prefixed}/**", strip_prefix)
        pages.open(f"models/{model}")
        expect(pages.all(".map circle")).to_have_count(3)
        addresses = pages.all("a:not(svg a)").evaluate_all("links => links.map(a => a.href)")
        assert all(address.startswith(prefixed) for address in addresses)


def test_a_part_that_fails_to_load_can_be_tried_again(pages, model):
    pages.expect_no_answer()
    pages.page.route("**/map", lambda route: route.abort(), times=1)
    pages.open(f"models/{model}")
    expect(pages.card("Map")).to_contain_text("The service did not answer")
    expect(pages.all(".topic-list li")).to_have_count(3)
    pages.button("Try again").click()
    expect(pages.all(".map circle")).to_have_count(3)


def test_wrong_addresses_say_what_is_missing(pages, model):
    pages.expect_status(404)
    for route, cause in {
        "nowhere/%": "No page has this address",
        "models/gone": "no model or alias 'gone'",
        f"models/{model}/topics/3": "topics are 0 to 2",
    }.items():
        pages.open(route)
        expect(pages.page.get_by_role("alert")).to_contain_text(cause)
