"""Training, looking at topics, steering them and keeping them."""

import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from app.jobs.tables import Job
from tests.support.api import ok
from tests.support.tickets import TICKETS, VOUCHER_TICKETS


def test_progress_shows_the_time_left_and_can_be_canceled(pages, sqlite_api, corpus, get):
    queued = ok(sqlite_api.post("/v1/models", json={"corpus_id": corpus, "n_topics": 3}))
    pages.open(f"models/{queued['id']}")
    for progress in (0.25, 0.5):
        with sqlite_api.context.db.write() as session:
            running = {"status": "running", "stage": "training", "progress": progress}
            session.execute(update(Job).filter_by(id=queued["job_id"]).values(running))
        pages.shows(f"{progress:.0%}")
    pages.shows(re.compile(r"50%, .*(seconds|minutes?) left"))
    pages.button("Cancel").click()
    pages.shows("It was stopped before it finished.")
    assert get(f"models/{queued['id']}")["status"] == "canceled"


@pytest.mark.parametrize(
    ("samples", "seconds"),
    [
        ([(0.2, 0), (0.4, 10_000)], 30),
        ([(0.2, 0), (0.2, 10_000)], None),
        ([(0.8, 0), (0.1, 5_000), (0.2, 10_000)], 40),  # it started again
        ([(0, 0), (0.5, 1_000), (0.6, 101_000)], 400),  # the quick start is long past
    ],
)
def test_the_time_left_follows_the_recent_pace(pages, samples, seconds):
    pages.open("upload")
    script = """async (samples) => {
        const estimate = (await import("./static/parts/job.js")).estimator();
        return samples.map((sample) => estimate(...sample)).at(-1);
    }"""
    assert pages.page.evaluate(script, [list(pair) for pair in samples]) == pytest.approx(seconds)


def test_a_failed_training_says_why(pages, sqlite_api):
    pages.open(f"corpora/{sqlite_api.upload(['the and of', '...'])}")
    pages.button("Train").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    cause = "every word is a stop word, or is too rare or too common. Add"
    expect(pages.page.get_by_role("alert")).to_contain_text(cause)
    expect(pages.page.get_by_role("alert")).not_to_contain_text("min_df")


def test_the_overview_shows_the_models_own_figures(pages, model, get):
    pages.open(f"models/{model}")
    topics = get(f"models/{model}/topics")["items"]
    shares = sorted((topic["document_share"] for topic in topics), reverse=True)
    expect(pages.all(".topic-list .share")).to_have_text([f"{share:.0%}" for share in shares])
    expect(pages.all(".map circle")).to_have_count(3)
    coherence = get(f"models/{model}/metrics")["coherence"]
    expect(pages.card("How good is it?")).to_contain_text(f"Coherence{coherence:.2f}")
    background = [word["word"] for word in get(f"models/{model}/background", top_n=30)["words"]]
    expect(pages.all(".chips li")).to_have_text(background)

    pages.field("Find a topic by name or word").fill("PARCEL")
    expect(pages.all(".topic-list .topic-name")).to_have_text(["delivery"])


def test_a_topics_page_ranks_its_words_and_shows_its_documents_and_trend(pages, model, get):
    pages.open(f"models/{model}/topics/1")
    for position, weight in (("0", 1), ("1", 0)):
        pages.field("Relevance").fill(position)
        ranked = get(
            f"models/{model}/topics/1", top_n=25, rank="relevance", relevance_weight=weight
        )
        expect(pages.all(".word-bars tbody th")).to_have_text([w["word"] for w in ranked["words"]])
    expect(pages.card("Over time")).to_contain_text("2024-02: 20 of 20 documents")

    pages.button("More documents").click()
    best = get(f"models/{model}/topics/1/documents", limit=12)["items"]
    links = pages.card("Best documents").get_by_role("link")
    expect(links).to_have_text([hit["id"] for hit in best])
    links.first.click()
    expect(pages.all(".text")).to_have_text(best[0]["text"])
    expect(pages.all(".mix [aria-pressed=true]")).to_contain_text("login")


def test_themes_group_topics_and_hidden_ones_leave_the_overview(pages, sqlite_api, corpus):
    model = sqlite_api.train(corpus, 3)
    pages.open(f"models/{model}/topics/0")
    pages.field("Theme").fill("Accounts")
    pages.button("Save").click()
    expect(pages.all(".topic-head .tag")).to_have_text("Accounts")
    pages.open(f"models/{model}/topics/2")
    pages.field("Hide").check()
    pages.button("Save").click()
    expect(pages.all(".topic-head .tag")).to_have_text("Hidden")

    pages.link("Topics").click()
    expect(pages.all(".theme bdi")).to_have_text(["Accounts", "No theme"], use_inner_text=True)
    expect(pages.all(".map circle")).to_have_count(2)
    expect(pages.all(".topic-list li")).to_have_count(2)
    pages.field("Show 1 hidden").check()
    expect(pages.all(".topic-list li")).to_have_count(3)

    pages.link("Trends").click()
    pages.field("Show").select_option("Themes")
    expect(pages.all(".multiples .topic-name")).to_have_text(["Accounts", "No theme"])


def test_trends_keep_empty_months_and_compare_columns(pages, model):
    pages.open(f"models/{model}/trends?by=month&measure=document_share")
    login = pages.all(".multiples li").filter(has_text="login")
    expect(login).to_contain_text("2024-02: 20 of 20 documents")
    expect(login.locator("text.position").last).to_have_text("2024-04")
    login.get_by_role("img", name="login over time").press("ArrowRight")
    expect(login).to_contain_text("2024-03: 0 of 0 documents")
    pages.field("Group by").select_option("theme")
    expect(pages.all("th bdi")).to_have_text(["billing", "delivery", "login"])
    assert b"delivery" in pages.download(pages.button("Download as CSV"))[1]


def test_retraining_keeps_names_and_marks_new_topics(pages, sqlite_api, model, get):
    grown = sqlite_api.upload(TICKETS + VOUCHER_TICKETS)
    pages.open(f"models/{model}/manage")
    pages.field("Corpus").select_option(grown)
    pages.field("Number of topics").fill("4")
    pages.button("Retrain").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    expect(pages.link("its base model")).to_have_attribute("href", f"#/models/{model}")
    new = pages.all(".topic-list li").filter(has=pages.page.get_by_text("New", exact=True))
    expect(new.locator(".badge")).to_have_text("3")
    pages.card("Topics").get_by_role("link", name="1 login").click()
    topic = get(f"models/{get('models')['items'][0]['id']}/topics/1")
    pages.shows(f"{topic['similarity_to_base']:.0%} like it was")


def test_topics_that_drift_are_pointed_out(pages, sqlite_api, corpus):
    pairs = zip(TICKETS[:20], VOUCHER_TICKETS, strict=True)
    mixed = [f"{billing['text']} {voucher['text']}" for billing, voucher in pairs]
    changed = sqlite_api.upload([*TICKETS[20:], *mixed])
    retrained = sqlite_api.train(changed, 3, base_model_id=sqlite_api.train(corpus, 3))
    pages.open(f"models/{retrained}")
    pages.shows("1 topic drifted in retraining")
    expect(pages.all(".topic-list li").filter(has_text="Drifted")).to_contain_text("invoice")


def test_the_choice_of_k_is_drawn_and_leads_to_a_training(pages, sqlite_api, corpus, get):
    pages.open(f"corpora/{corpus}")
    pages.field("Numbers to try").fill("2, 3 6")
    pages.field("Also try plain LDA").check()
    pages.button("Compare").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    best = get("searches")["items"][0]["recommended_n_topics"]
    advice = pages.card(f"Recommended: {best} topics")
    expect(advice).to_contain_text("from one training to the next")
    assert not re.search(r"seed|held-out|perplexity|\bK\b|\d\.\d", advice.inner_text())
    expect(pages.card("Sparsity").locator(".curve circle")).to_have_count(6)
    expect(pages.card("Sparsity")).to_contain_text("Plain LDA")
    pages.button(f"Train with {best} topics").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    expect(pages.all(".topic-list li")).to_have_count(best)


def test_a_training_from_the_curves_takes_the_best_seed(pages, sqlite_api, corpus, get):
    body = {"corpus_id": corpus, "n_topics": [4, 5, 6, 7], "n_seeds": 3}
    search_id = ok(sqlite_api.post("/v1/searches", json=body))["id"]
    sqlite_api.run_jobs()
    point = next(point for point in get(f"searches/{search_id}")["points"] if point["best_seed"])
    pages.open(f"searches/{search_id}")
    pages.page.get_by_role("button", name=f"Train with {point['n_topics']}", exact=True).click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    assert get("models")["items"][0]["seed"] == point["best_seed"]


def test_a_model_is_exported_imported_aliased_and_deleted(pages, model, get):
    pages.expect_status(409)
    pages.open(f"models/{model}/downloads")
    name, data = pages.download(pages.button("Model file"))
    pages.link("Library").click()
    pages.page.get_by_text("Import a model").click()
    pages.field("Model file (.slda)").set_input_files(
        {"name": name, "mimeType": "", "buffer": data}
    )
    pages.button("Import").click()
    pages.card("Topics").get_by_role("link", name="1 login").click()
    pages.shows("This model's corpus is not here")
    imported = get("models")["items"][0]["id"]

    pages.link("Manage").click()
    pages.field("Alias").fill("live")
    pages.button("Point it here").click()
    pages.shows("live points to “support”")
    assert get("aliases/live")["model_id"] == imported
    pages.button("Delete model").click()
    pages.agree("Delete")
    expect(pages.page.get_by_role("alert")).to_contain_text("'live' points to this model")
    pages.button("Delete alias").click()
    pages.agree("Delete")
    expect(pages.button("Delete alias")).to_have_count(0)
    pages.button("Delete model").click()
    pages.agree("Delete")
    pages.shows("The model is deleted.")
    assert imported not in [item["id"] for item in get("models")["items"]]


def test_a_corpus_is_deleted_only_on_a_yes(pages, sqlite_api):
    corpus = sqlite_api.upload(["A late parcel."])
    pages.open(f"corpora/{corpus}")
    pages.button("Delete corpus").click()
    pages.page.keyboard.press("Enter")  # the focus starts on Cancel
    expect(pages.button("Delete corpus")).to_be_enabled()
    assert sqlite_api.get(f"/v1/corpora/{corpus}").status_code == 200
    pages.button("Delete corpus").click()
    pages.agree("Delete")
    pages.shows("The corpus is deleted.")
    assert sqlite_api.get(f"/v1/corpora/{corpus}").status_code == 404
