"""A topic's count and quotes, and a model that has none."""

from playwright.sync_api import expect

from tests.support.exploring import imported_copy


def test_a_topic_leads_with_its_count_and_quotes(pages, model, get):
    topic = get(f"models/{model}/topics/1")
    assert len(topic["quotes"]) == 3
    pages.open(f"models/{model}")
    row = pages.all(".topic-list li").filter(has=pages.link("1 login"))
    expect(row).to_contain_text(f"{topic['n_documents']} documents")
    expect(row.locator("q")).to_have_text(topic["quotes"])
    pages.link("1 login").click()
    expect(pages.all(".topic-head q")).to_have_text(topic["quotes"])


def test_an_imported_model_has_counts_and_words_but_no_quotes(pages, sqlite_api, model, get):
    copy = imported_copy(sqlite_api, model)
    pages.open(f"models/{copy}")
    sizes = sorted(topic["n_documents"] for topic in get(f"models/{model}/topics")["items"])
    expect(pages.all(".topic-list .count")).to_have_text([str(size) for size in sizes[::-1]])
    expect(pages.card("Topics")).to_contain_text("password")
    expect(pages.all(".topic-quotes")).to_have_count(0)
    assert "Unsure" not in pages.all("main").inner_text()
