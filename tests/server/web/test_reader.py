import re

import pytest
from playwright.sync_api import expect

from tests.server.web.pages import PHONE
from tests.support.api import ok
from tests.support.tickets import THEMES

TEXT = "😀📦 İ: the courier lost my parcel,\n\n  so 𝒫lease refund the invoice to my card."
PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
}"""


def labelled(api, model, text, **fields):
    body = {"documents": [text], **fields}
    return ok(api.post(f"/v1/models/{model}/labels", json=body))["results"][0]


@pytest.mark.quick
def test_slab_words_are_marked_in_the_text_as_it_was_written(pages, sqlite_api, model):
    pages.read(model, TEXT)
    slab = [t for t in labelled(sqlite_api, model, TEXT)["tokens"] if t["label"] == "slab"]
    marks = pages.all(".text mark")
    assert pages.all(".text").text_content() == TEXT
    assert marks.all_text_contents() == [token["text"] for token in slab]
    assert [int(mark.get_attribute("data-topic")) for mark in marks.all()] == [
        token["topic"] for token in slab
    ]
    expect(pages.card("Similar documents").get_by_role("link")).to_have_count(4)
    pages.link("Change").click()
    expect(pages.field("Text")).to_have_value(TEXT)


def test_topics_differ_in_more_than_colour(pages, model):
    pages.read(model, TEXT)
    look = """mark => {
        const style = getComputedStyle(mark);
        return [style.backgroundColor, style.textDecorationStyle,
                getComputedStyle(mark, "::after").content];
    }"""
    billing, delivery = (pages.all(f"mark[data-topic='{k}']").first.evaluate(look) for k in (0, 2))
    assert all(one != other for one, other in zip(billing, delivery, strict=True))


def test_a_picked_topic_sets_slab_against_spike_with_a_bar_for_each(pages, sqlite_api, model):
    pages.read(model, TEXT)
    pages.all(".mix").get_by_role("button", name="delivery").click()
    result = labelled(sqlite_api, model, TEXT, topic=2)
    assert "parcel" in result["slab_words"]
    assert "invoice" in result["spike_words"]
    expect(pages.all(".text .spike.under")).to_have_text(result["spike_words"])
    expect(pages.all(".text mark")).to_have_text(result["slab_words"])
    bars = pages.all(".chances li").evaluate_all(
        """rows => rows.map(row => [row.querySelector("bdi").textContent,
            Number(row.querySelector(".bar").style.getPropertyValue("--fraction"))])"""
    )
    known = [token for token in result["tokens"] if token["slab_probability"] is not None]
    assert dict(bars) == pytest.approx({t["text"]: t["slab_probability"] for t in known})

    pages.field("Mark the words of").select_option("All topics")
    expect(pages.card("Word by word")).to_have_count(0)
    pages.all(".text mark").filter(has_text="invoice").click()
    expect(pages.all(".mix [aria-pressed=true]")).to_contain_text("billing")


@pytest.mark.parametrize(
    ("text", "notice"), [("blorft quaxle", "No topic fits"), ("the of 42", "Nothing to read")]
)
def test_a_text_without_topics_gets_a_notice_and_no_mix(pages, model, text, notice):
    pages.read(model, text)
    expect(pages.all(".notice strong")).to_have_text(notice)
    expect(pages.all(".mix")).to_have_count(0)


def test_a_text_unlike_the_corpus_gets_a_notice(pages, sqlite_api):
    texts = [f"{a} {b}" for theme in THEMES.values() for a in theme for b in theme if a < b]
    model = sqlite_api.train(
        sqlite_api.upload(texts), 3, tags_per_row="one", preprocessing={"strip_boilerplate": False}
    )
    for text, notice in [
        ("The violinist rehearsed sonatas beside glaciers, tulips and a parcel.", "this text"),
        ("The courier lost my parcel of tulips beside glaciers.", "this text well"),
    ]:
        pages.read(model, text)
        expect(pages.all(".notice strong")).to_have_text(f"No topic fits {notice}")
        guess = pages.card("Nearest guess").get_by_role("button").first
        expect(guess).to_have_css("filter", "grayscale(1)")
        expect(pages.card("Similar documents")).to_have_count(0)


def test_a_very_long_text_is_paged_and_loses_nothing(pages, model):
    text = "😀 The courier has once again lost my parcel. " * 15_000 + "Refund the invoice."
    pages.open(f"models/{model}/read")
    pages.field("Text").evaluate(PASTE, text)
    spans = pages.page.evaluate(
        """async (text) => (await import("./static/views/reader/labeller.js"))
            .paginate(text).map(({start, end}) => text.slice(start, end))""",
        text,
    )
    assert "".join(spans) == text
    assert pages.all(".text").text_content() == spans[0]
    pages.field("Page").fill("9999")
    pages.field("Page").press("Enter")
    expect(pages.all(".text")).to_contain_text("Refund the invoice.")
    marked = set(pages.all(".text :is(.slab, .spike)").all_text_contents())
    assert marked == {"courier", "lost", "parcel", "Refund", "invoice"}
    assert pages.all(".text").text_content() == spans[-1]
    assert len(spans[-1]) < len(text) / 100
    pages.reload()
    assert pages.all(".text").text_content() == spans[-1]
    expect(pages.field("Page")).to_have_value(str(len(spans)))


def test_the_legend_explains_and_counts_every_word(pages, model):
    text = "The courier lost 42 of my parcels near Zanzibar, see https://example.com/help"
    pages.read(model, text)
    expect(pages.all(".sheet .facts")).to_contain_text(f"{len(text.split())} words")
    counts = [int(count) for count in pages.all(".legend b").all_text_contents()]
    assert sum(counts) == len(text.split())
    look = "word => ['color', 'textDecoration', 'background'].map(p => getComputedStyle(word)[p])"
    looks = set()
    for label, word in {
        "slab": "courier",
        "unknown": "Zanzibar",
        "stop": "of",
        "ignored": "42",
    }.items():
        marked = pages.all(f".text .{label}").get_by_text(word, exact=True)
        looks.add(tuple(marked.evaluate(look)))
        expect(pages.all(f".legend .{label}")).to_have_text(label.title())
    assert len(looks) == 4


def test_a_topic_that_marks_a_word_is_in_the_mix_however_small(pages, model):
    pages.read(
        model,
        "The courier left the parcel at the depot. " * 150 + "Password, login, username. " * 2,
    )
    expect(pages.all(".text mark").last).to_have_attribute("data-topic", "1")
    expect(pages.all(".mix button").filter(has_text="login")).to_contain_text(
        re.compile(r" [01]\.\d%")
    )


def test_on_a_phone_the_result_starts_on_the_screen(pages, model):
    pages.page.set_viewport_size(PHONE)
    pages.read(model, TEXT)
    expect(pages.all(".gist")).to_be_in_viewport(ratio=1)
    expect(pages.all(".text mark").first).to_be_in_viewport(ratio=1)


def test_back_finds_each_text_that_was_read(pages, model):
    pages.read(model, "A late parcel")
    pages.link("Change").click()
    pages.field("Text").fill("A wrong invoice")
    pages.reload()
    pages.button("Read").click()
    expect(pages.all(".text")).to_have_text("A wrong invoice")
    pages.page.evaluate("history.go(-2)")
    expect(pages.all(".text")).to_have_text("A late parcel")


def test_a_document_opens_by_any_id(pages, sqlite_api):
    pages.expect_status(404)
    ids = ["a/b #1?x=%20&é", ".", ".."]
    rows = [{"tokens": ["credit card", f"Fee{n}"], "id": odd} for n, odd in enumerate(ids)]
    model = sqlite_api.train(sqlite_api.upload(rows), 1, spike_share=0)
    for number, odd in enumerate(ids):
        pages.open(f"models/{model}/read")
        pages.field("Document id").fill(odd)
        pages.button("Open").click()
        expect(pages.all(".text")).to_have_text(f"credit card Fee{number}")

    pages.link("Read another").click()
    pages.field("Document id").fill("missing")
    pages.button("Open").click()
    expect(pages.card("Or open a document").get_by_role("alert")).to_contain_text("missing")
    pages.open(f"models/{model}/read?document=missing")
    expect(pages.page.get_by_role("alert")).to_contain_text("missing")
    expect(pages.field("Text")).to_be_visible()
