"""Keys, gateways and a service that does not answer."""

import pytest
from playwright.sync_api import expect

from app.http.access import KeyScope
from app.server.keys.service import create_key, revoke_key
from tests.server.web.pages import Pages, dated_tickets
from tests.support.api import Api, ok, serve
from tests.support.operating import bearer
from tests.support.processes import wait_until


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A service that wants keys, with one of each scope in `keys`."""
    with serve(f"sqlite:///{tmp_path_factory.mktemp('locked')}/slda.db", auth="keys") as api:
        api.keys = {scope: create_key(api.context.db, scope.name, scope)[1] for scope in KeyScope}
        api.headers["Authorization"] = f"Bearer {api.keys[KeyScope.WRITE]}"
        yield api


@pytest.fixture(scope="module")
def things(locked):
    """The ids of a corpus, of a model with an alias and a batch, and of a search."""
    corpus = locked.upload(dated_tickets())
    model = locked.train(corpus, 3)
    ok(locked.put("/v1/aliases/live", json={"model_id": model}))
    ok(locked.post(f"/v1/models/{model}/batches", json={"corpus_id": locked.upload(["A parcel"])}))
    search = ok(locked.post("/v1/searches", json={"corpus_id": corpus, "n_topics": [2, 3]}))
    locked.run_jobs()
    return corpus, model, search["id"]


@pytest.fixture
def visitor(tab, locked):
    """At the sign-in dialog. A request that is refused with 403 fails the test."""
    with Pages(tab, locked.url) as pages:
        pages.expect_status(401)
        tab.goto(locked.url)
        yield pages


def sign_in(pages, key):
    pages.field("API key").fill(key)
    pages.field("API key").press("Enter")


def test_signing_in_and_out(visitor, locked, things):
    pages, tab, (_, model, _) = visitor, visitor.page, things
    pages.shows("This service needs an API key. Whoever runs it makes one")
    sign_in(pages, f" {locked.keys[KeyScope.READ]} ")
    pages.shows("Key: view only")
    pages.open(f"models/{model}/downloads")

    pages.button("Key: view only").click()
    sign_in(pages, "mistyped")
    expect(tab.get_by_role("dialog")).to_contain_text("That key does not work")
    pages.button("Cancel").click()
    pages.reload()
    assert b"slda_topic" in pages.download(pages.button("CSV").first)[1]

    pages.open(f"models/{model}/topics/0")
    pages.button("Key: view only").click()
    sign_in(pages, locked.keys[KeyScope.WRITE])
    pages.field("Name").fill("Renamed")
    pages.button("Save").click()
    expect(tab.get_by_role("heading", name="Renamed")).to_be_visible()

    pages.field("Theme").fill("Typed")
    pages.button("Sign out").click()
    pages.button("Cancel").click()
    expect(tab.get_by_role("alert")).to_contain_text("An API key is needed")
    assert tab.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "Renamed" not in tab.content()


def test_a_read_key_is_offered_nothing_that_changes_anything(visitor, locked, things):
    pages, (corpus, model, search) = visitor, things
    sign_in(pages, locked.keys[KeyScope.READ])
    pages.shows("in use as live")
    queued = ok(locked.post("/v1/models", json={"corpus_id": corpus, "n_topics": 2}))["id"]
    views = [f"models/{model}/{view}" for view in ("", "topics/0", "downloads", "manage")]
    offered = set()
    for route in ["", f"corpora/{corpus}", f"searches/{search}", f"models/{queued}", *views]:
        pages.open(route)
        changing = "main :is(form:not([role=search]), [type=file], [href*=upload])"
        assert pages.all(changing).count() == 0, route
        offered |= set(pages.all("main button").all_text_contents())
    downloads = {"Excel", "CSV", "CSV with semicolons", "JSON Lines", "Model file"}
    tables = {"Topic terms", "Document topics", "Report (HTML)", "Report (Excel)", "Bundle (.zip)"}
    assert offered == downloads | tables | {"Find", "Previous", "Next", "More documents"}
    for view in ("workbench?topic=0", "history"):
        pages.open(f"models/{model}/{view}")
        assert pages.all("main :is(form, [type=checkbox], [href*=review])").count() == 0
        buttons = pages.all("main button:visible:not(.topic-buttons *)").all_text_contents()
        assert set(buttons) <= {"Filter"}
    pages.open("upload")
    expect(pages.button("Use another key")).to_be_visible()


def test_an_infer_key_reads_text_and_topics(visitor, locked, things):
    pages = visitor
    pages.expect_status(404)
    sign_in(pages, locked.keys[KeyScope.INFER])
    pages.field("Alias or id").fill("lost")
    pages.button("Open the reader").click()
    expect(pages.page.get_by_role("alert")).to_contain_text("no model or alias 'lost'")
    pages.field("Alias or id").fill("live")
    pages.button("Open the reader").click()
    pages.field("Text").fill("The courier lost my parcel")
    pages.button("Read").click()
    expect(pages.all(".text mark")).to_contain_text(["parcel"])
    expect(pages.all(".tabs a")).to_have_text(["Topics", "Reader"])
    pages.link("Topics").click()
    pages.field("Find a topic by name or word").fill("parcel")
    expect(pages.all(".topic-list a")).to_have_count(1)
    pages.all(".topic-list a").click()
    expect(pages.card("Words")).to_contain_text("courier")
    for route in ("models/live/trends", f"corpora/{things[0]}"):
        pages.open(route)
        expect(pages.button("Use another key")).to_be_visible()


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


def test_another_workspaces_key_shows_its_name_and_nothing_of_the_last(visitor, locked, things):
    pages, (_, model, _) = visitor, things
    sign_in(pages, locked.keys[KeyScope.WRITE])
    pages.shows("Workspace: default")
    pages.open(f"models/{model}/topics/0")
    pages.field("Theme").fill("Typed in default")

    pages.expect_status(404)
    pages.page.locator("#key").click()
    sign_in(pages, create_key(locked.context.db, "other", KeyScope.WRITE, "sales")[1])
    pages.shows("Workspace: sales")
    pages.shows("What this page showed is not here")
    assert "Typed in default" not in pages.page.evaluate("JSON.stringify(sessionStorage)")


@pytest.fixture(scope="module")
def other(locked):
    return create_key(locked.context.db, "other", KeyScope.WRITE, "other")[1]


def switch_workspace(pages, locked, other, first_step, refused_step):
    """The key is revoked between the steps. Then the `other` key is entered."""
    db = locked.context.db
    key, secret = create_key(db, "leaving", KeyScope.WRITE)
    sign_in(pages, secret)
    pages.shows("Workspace: default")
    first_step()
    revoke_key(db, key.id)
    wait_until(lambda: locked.get("/v1/key", headers=bearer(secret)).status_code == 401)
    refused_step()
    pages.shows("Your key no longer works")
    sign_in(pages, other)
    pages.shows("Workspace: other")
    pages.settle()


def test_files_chosen_in_one_workspace_never_reach_another(visitor, locked, other):
    pages, seen = visitor, []

    def choose():
        pages.open("upload")
        pages.choose({"name": "ours.txt", "mimeType": "text/plain", "buffer": b"Quillfeather"})
        pages.shows("Quillfeather")

    def upload():
        pages.page.on("request", lambda request: seen.append(request))
        pages.button("Upload 1 document").click()

    switch_workspace(pages, locked, other, choose, upload)
    assert "ours.txt" not in pages.page.content()
    assert {r.method for r in seen if other in r.headers.get("authorization", "")} == {"GET"}


def test_a_refused_delete_is_not_repeated_in_another_workspace(visitor, locked, things, other):
    pages = visitor
    pages.expect_status(404)
    with Api(locked.url, locked.context.within("other")) as theirs:
        theirs.headers.update(bearer(other))
        file = locked.get("/v1/models/live/export").content
        model_id = ok(theirs.post("/v1/models/import", files={"file": file}))["id"]
        ok(theirs.put("/v1/aliases/live", json={"model_id": model_id}))

        def delete():
            pages.button("Delete alias").click()
            pages.agree("Delete")

        switch_workspace(
            pages, locked, other, lambda: pages.open(f"models/{things[1]}/manage"), delete
        )
        pages.shows("What this page showed is not here")
        ok(theirs.get("/v1/aliases/live"))


def test_a_delete_that_finds_nothing_says_so(pages, sqlite_api):
    pages.expect_status(404)
    pages.open(f"corpora/{(corpus := sqlite_api.upload(['A parcel']))}")
    assert sqlite_api.delete(f"/v1/corpora/{corpus}").is_success
    pages.button("Delete corpus").click()
    pages.agree("Delete")
    pages.shows("This workspace has no such corpus any more.")
    assert "is deleted" not in pages.page.content()
