import pytest
from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.tickets import TICKETS


@pytest.mark.quick
def test_rows_are_found_by_a_cell_ticked_shown_and_erased(pages, sqlite_api):
    corpus = sqlite_api.upload(TICKETS)
    pages.open(f"corpora/{corpus}")
    documents, dialog = pages.card("Documents"), pages.page.get_by_role("dialog")
    pages.field("Tick billing-0").check()
    pages.field("Column").select_option("theme")
    pages.field("Value").fill("Login")
    pages.button("Find").click()
    expect(documents).to_contain_text("1 to 10 of 20")
    pages.button("Tick all 20 found").click()
    expect(pages.field("Tick login-0")).to_be_checked()
    pages.field("Tick login-0").uncheck()
    pages.button("Erase 20 ticked…").click()
    expect(dialog).to_contain_text("Erase 20 documents?")
    expect(dialog).to_contain_text("charged twice")
    for part in dialog.get_by_role("heading"), dialog.get_by_role("button", name="Erase"):
        expect(part).to_be_in_viewport()
    pages.agree("Cancel")
    assert ok(sqlite_api.get(f"/v1/corpora/{corpus}"))["n_documents"] == 60
    pages.button("Erase 20 ticked…").click()
    pages.agree("Erase")
    expect(documents).to_contain_text("1 to 10 of 40")
    expect(documents).not_to_contain_text("charged twice")
    ok(sqlite_api.get(f"/v1/corpora/{corpus}/documents/login-0"))


def test_a_typed_id_counts_its_passages_and_the_loss_of_the_file_list_is_told(pages, sqlite_api):
    texts = {"a.txt": "One two. Three four. Five six.", "b.txt": "Seven eight."}
    files = [("file", each) for each in texts.items()]
    corpus = ok(sqlite_api.post("/v1/corpora", files=files, data={"split_words": 2}))["id"]
    pages.open(f"corpora/{corpus}")
    pages.field("Ids to erase").fill("a.txt\n typo \n")
    pages.button("Erase…").click()
    dialog = pages.page.get_by_role("dialog")
    for text in "Erase 3 documents?", "Three four.", "these ids: typo", "list of uploaded files":
        expect(dialog).to_contain_text(text)
    pages.agree("Erase")
    pages.shows("Erased 3 documents.")
    expect(pages.field("Ids to erase")).to_have_value("typo")
    expect(pages.card("Documents")).to_contain_text("An erasure removes the names of the files")
