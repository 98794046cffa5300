"""The choice between meaning and words only, and what the pages say of encoders."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from app.jobs.tables import Job
from tests.server.web.pages import Pages
from tests.support.api import ok, serve
from tests.support.encoders import write_encoder
from tests.support.tickets import TICKETS

WORDS = sorted({word.strip(".,?!") for row in TICKETS for word in row["text"].lower().split()})


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """A service with an encoder. That of `pages` has none."""
    folder = tmp_path_factory.mktemp("encoding")
    encoder = write_encoder(folder / "shop", words=WORDS)
    with serve(f"sqlite:///{folder}/slda.db", embeddings=[str(encoder)]) as api:
        yield api


@pytest.fixture
def encoding_pages(tab, api):
    with Pages(tab, api.url) as watched:
        yield watched


def newest(api):
    return ok(api.get("/v1/models"))["items"][0]


def start(pages, api, button):
    """The model as it was asked for."""
    pages.button(button).click()
    pages.shows("Waiting for its turn")
    return newest(api)


def test_meaning_is_the_default_and_a_retraining_keeps_or_drops_it(encoding_pages, api):
    pages = encoding_pages
    pages.open(f"corpora/{api.upload(TICKETS)}")
    model = start(pages, api, "Train")
    assert model["embedding"] == "auto"
    api.run_jobs()
    pages.shows("read by meaning and words")
    pages.link("Manage").click()
    expect(pages.card("How it was trained")).to_contain_text("reads meaningshop")
    assert start(pages, api, "Retrain")["embedding"] == "shop"

    pages.open(f"models/{model['id']}/manage")
    pages.field("Read texts by").select_option("Words only")
    assert start(pages, api, "Retrain")["embedding"] is None
    api.run_jobs()
    pages.shows("read by words only")


@pytest.mark.parametrize(
    ("choice", "embedding"), [("Meaning and words (recommended)", "shop"), ("Words only", None)]
)
def test_a_comparison_and_a_second_try_carry_the_choice(encoding_pages, api, choice, embedding):
    pages = encoding_pages
    pages.open(f"corpora/{api.upload(TICKETS)}")
    pages.field("Read texts by").select_option(choice)
    pages.field("Numbers to try").fill("2, 3")
    pages.button("Compare").click()
    pages.shows("Waiting for its turn")
    api.run_jobs()
    first = start(pages, api, "Train with 3")
    pages.button("Cancel").click()
    second = start(pages, api, "Train again")
    assert first["id"] != second["id"]
    assert first["embedding"] == second["embedding"] == embedding
    ok(api.post(f"/v1/jobs/{second['job_id']}/cancel"))


def test_progress_and_a_fall_back_to_words_are_put_plainly(pages, sqlite_api, corpus):
    pages.open(f"corpora/{corpus}")
    job = update(Job).filter_by(id=start(pages, sqlite_api, "Train")["job_id"])
    for stage, shown in (("fetching the encoder", "a download"), ("encoding", "text's meaning")):
        with sqlite_api.context.db.write() as session:
            session.execute(job.values(status="running", stage=stage))
        expect(pages.all(".job strong")).to_contain_text(shown)
    with sqlite_api.context.db.write() as session:
        session.execute(job.values(status="queued"))
    sqlite_api.run_jobs()
    pages.shows("trained on words only. Reading by meaning is turned off on this service.")


def test_a_model_file_whose_encoder_is_missing_says_what_to_do(pages, api):
    model = api.train(api.upload(TICKETS), 3, embedding="auto")
    data = api.get(f"/v1/models/{model}/export").content
    pages.expect_status(409)
    pages.open()
    pages.page.get_by_text("Import a model").click()
    upload = {"name": "shop.slda", "mimeType": "", "buffer": data}
    pages.field("Model file (.slda)").set_input_files(upload)
    pages.button("Import").click()
    expect(pages.page.get_by_role("alert")).to_contain_text(
        "The model's encoder 'shop' is not on this service, nor among those allowed. "
        "Whoever runs the service can store it with slda encoders add NAME"
    )
