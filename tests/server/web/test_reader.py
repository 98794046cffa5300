import pytest
from playwright.sync_api import expect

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
        sqlite_api.upload(texts), 3, preprocessing={"strip_boilerplate": False}
    )
    pages.read(model, "The violinist rehearsed sonatas beside glaciers, tulips and a parcel.")
    expect(pages.all(".notice strong")).to_have_text("No topic fits this text well")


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


def test_a_document_opens_by_an_id_that_needs_escaping(pages, sqlite_api):
    pages.expect_status(404)
    odd = "a/b #1?x=%20&é"
    rows = [{"tokens": ["credit card", "Fee"], "id": odd}, {"tokens": ["Fee", "box"]}]
    model = sqlite_api.train(sqlite_api.upload(rows), 1, spike_share=0)
    pages.open(f"models/{model}/read")
    pages.field("Document id").fill(odd)
    pages.button("Open").click()
    expect(pages.all(".text mark")).to_have_text(["credit card", "Fee"])
    pages.open(f"models/{model}/read?document=missing")
    expect(pages.page.get_by_role("alert")).to_contain_text("missing")
