from playwright.sync_api import expect

from tests.support.tickets import TICKETS


def test_rows_are_erased_after_a_question_and_the_models_to_retrain_are_shown(pages, sqlite_api):
    corpus = sqlite_api.upload(TICKETS)
    sqlite_api.train(corpus, 3, name="<b>Old</b>")
    pages.open(f"corpora/{corpus}")
    pages.field("Ids to erase").fill("billing-0\n typo \n")
    pages.button("Erase…").click()
    pages.agree("Cancel")
    expect(pages.card("Documents")).to_contain_text("charged twice")
    pages.button("Erase…").click()
    pages.agree("Erase")
    card = pages.card("Erase documents")
    expect(card).to_contain_text("No document has these ids")
    expect(pages.field("Ids to erase")).to_have_value("typo")
    expect(pages.card("Documents")).to_contain_text("1 to 10 of 59")
    expect(pages.card("Documents")).not_to_contain_text("charged twice")
    pages.reload()
    expect(card).to_contain_text("words, phrases")
    card.get_by_role("link", name="<b>Old</b>").click()
    expect(pages.card("Retrain")).to_be_visible()
