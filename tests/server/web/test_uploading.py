"""From a dropped file to tagged rows."""

import re
from typing import get_args

import openpyxl
import pytest
from playwright.sync_api import expect

from app.readers.options import Format, ReadOptions
from tests.server.web.pages import file, rows_of, text_heads, two_texts
from tests.support.tickets import TICKETS

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def spreadsheet():
    lines = [
        f'{row["id"]};0{1 + index % 9}/03/2024;Help;"{row["text"]}"'
        for index, row in enumerate(TICKETS)
    ]
    return "\n".join(["Id;Date;Topic line;Body", *lines])


@pytest.mark.quick
def test_a_spreadsheet_comes_back_with_named_topics(pages, sqlite_api, get):
    pages.expect_status(422)
    pages.open()
    pages.page.evaluate(DROP, ["march.csv", spreadsheet()])
    pages.shows("Which way round are the dates?")
    assert not re.search("date_order|dmy", pages.all("main").inner_text())
    pages.button("Day first").click()
    pages.shows("read as 2024-03-02")
    pages.shows("split at each semicolon")

    pages.field("Topic line").check()
    expect(pages.all("th").filter(has_text="Topic line")).to_contain_text("Text")
    assert "march.csv" not in [corpus["name"] for corpus in get("corpora")["items"]]
    pages.button("Upload 60 documents").click()

    pages.field("Number of topics").fill("3")
    assert get("corpora")["items"][0]["read_as"]["text_columns"] == ["Topic line", "Body"]
    pages.page.get_by_text("Seed words", exact=True).click()
    pages.button("Add a seeded topic").click()
    pages.field("Topic name").fill("Money")
    pages.field("Words, with commas").fill("invoice, refund")
    pages.page.get_by_text("More settings").click()
    pages.field("Words to leave out").fill("help, week")
    pages.button("Train").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()

    expect(pages.all(".topic-list li")).to_have_count(3)
    assert get("models")["items"][0]["preprocessing"]["extra_stop_words"] == ["help", "week"]
    pages.card("Topics").get_by_role("link", name="0 Money").click()
    pages.field("Name").fill("Billing")
    pages.button("Save").click()
    pages.shows("Saved.")

    pages.link("Downloads").click()
    name, data = pages.download(pages.button("CSV"))
    rows = rows_of(data)
    assert name == "march with topics.csv"
    assert [row["Id"] for row in rows] == [ticket["id"] for ticket in TICKETS]
    assert rows[1]["slda_name"] == "Billing"


@pytest.mark.quick
def test_it_asks_which_column_holds_the_text_and_what_to_do_with_repeats(pages):
    pages.expect_status(422)
    lines = [f'{n // 2},"{TICKETS[n]["text"]}","{TICKETS[n + 1]["text"]}"' for n in range(20)]
    pages.open("upload")
    pages.choose(file("pairs.csv", "\n".join(["id,left,right", *lines])))
    pages.shows("Which columns hold the text?")
    pages.field("right").check()
    pages.button("Use these columns").click()
    pages.button("Keep the earlier row").click()
    pages.shows("10 rows will be left out only because the id is taken")
    expect(pages.button("Upload 10 documents")).to_be_visible()


def test_a_broken_file_is_explained_and_can_be_replaced(pages):
    pages.expect_status(422)
    pages.open("upload")
    pages.choose(file("rows.jsonl", '{"text": "fine"}\n{"text": '))
    expect(pages.page.get_by_role("alert")).to_contain_text("line 2", ignore_case=True)
    pages.choose(file("a.md", "A late parcel."), file("b.md", "A wrong invoice."))
    pages.agree("Replace")
    expect(pages.button("Upload 2 documents")).to_be_visible()
    pages.choose(file("c.md", "A lost password."))
    pages.agree("Add")
    expect(pages.button("Upload 3 documents")).to_be_visible()


def test_long_documents_can_be_cut_into_passages(pages):
    pages.open("upload")
    pages.choose(file("report.md", "The parcel is late again. " * 600))
    pages.button("Cut into passages of 200 words").click()
    expect(pages.button("Upload 15 documents")).to_be_visible()


def test_counts_ask_for_their_vocabulary(pages):
    pages.expect_status(422)
    pages.open("upload")
    pages.choose(file("counts.ldac", "2 0:1 1:2\n1 1:3\n"))
    pages.field("Vocabulary file").set_input_files(file("words.txt", "parcel\ninvoice\n"))
    expect(pages.all("tbody")).to_contain_text("parcel")


def test_a_large_upload_is_stored_by_a_job(pages, sqlite_api, tmp_path):
    path = tmp_path / "large.jsonl"
    path.write_text(f'{{"text": "A late parcel."{" " * 10**6}}}\n' * 21)
    pages.open("upload")
    pages.choose(path)
    pages.button("Upload 21 documents").click()
    pages.button("Cancel").click()
    pages.shows("Nothing was stored.")
    pages.button("Upload 21 documents").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    expect(pages.card("Documents")).to_contain_text("A late parcel.")


def test_chosen_columns_outlast_other_settings_and_leaving_the_page(pages):
    pages.expect_status(422)
    pages.open("upload")
    pages.choose(file("notes.csv", two_texts(header="Aside,Text")))
    pages.field("Text").uncheck()
    pages.shows("No column is the text")
    expect(pages.all("main form")).to_have_count(0)
    pages.field("Aside").check()
    pages.page.get_by_text("File settings").click()
    pages.field("Encoding").select_option("windows-1252")
    expect(pages.all(".facts").last).to_contain_text("1252")
    expect(text_heads(pages)).to_have_text(["Aside"])

    pages.field("Header row").fill("0")
    pages.field("Header row").blur()
    pages.shows("the file lacks “Aside”")
    pages.field("Header row").fill("1")
    pages.field("Header row").blur()
    pages.field("Corpus name").fill("Asides")
    pages.link("Library").click()
    pages.shows("Find out what")
    pages.page.go_back()
    expect(text_heads(pages)).to_have_text(["Aside"])
    expect(pages.field("Corpus name")).to_have_value("Asides")


def test_a_dropped_folder_is_read_with_its_subfolders(pages, get, tmp_path):
    (tmp_path / "notes/may").mkdir(parents=True)
    for number in range(101):  # a browser lists a folder 100 entries at a time
        (tmp_path / f"notes/may/{number}.md").write_text(f"Parcel {number} is late.")
    (tmp_path / "notes/a.md").write_text("A wrong invoice.")
    pages.open()
    pages.drop(tmp_path / "notes")
    pages.button("Upload 102 documents").click()
    expect(pages.all("h1")).to_have_text("notes")
    expect(pages.card("Documents")).to_contain_text("notes/may/0.md")


def test_a_dropped_model_file_is_imported(pages, sqlite_api, model, tmp_path):
    (tmp_path / "m.slda").write_bytes(sqlite_api.get(f"/v1/models/{model}/export").content)
    pages.open()
    pages.drop(tmp_path / "m.slda")
    pages.agree("Import")
    expect(pages.all(".topic-list li")).to_have_count(3)


def test_every_file_is_accounted_for_before_and_after_the_upload(pages):
    picture = {"name": "logo.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n\0\0\0\r"}
    pages.open("upload")
    pages.choose(file("a.md", "A late parcel."), file("blank.txt", ""), picture)
    for is_stored in (False, True):
        pages.shows("1 file read, 1 empty, 1 skipped")
        for name, fate in {"a.md": "Read", "blank.txt": "is empty", "logo.png": "Skipped"}.items():
            expect(pages.all(".files li").filter(has_text=name)).to_contain_text(fate)
        if not is_stored:
            pages.button("Upload 1 document").click()
            pages.card("Documents").wait_for()

    pages.link("Add documents").click()
    pages.shows("Add to")
    pages.choose(file("b.md", "A wrong invoice."), picture)
    pages.button("Add 1 document").click()
    pages.shows("The latest addition: 1 file read, 1 skipped")


def test_a_chosen_column_follows_to_another_sheet(pages, tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("June")):
        sheet.append(["Aside", "Text"])
        sheet.append([f"A note from {sheet.title}", "The courier lost my parcel"])
    book.save(tmp_path / "months.xlsx")
    pages.expect_status(422)
    pages.open("upload")
    pages.choose(tmp_path / "months.xlsx")
    pages.button("Sheet").click()
    pages.field("Aside").check()
    expect(text_heads(pages)).to_have_text(["Aside", "Text"])
    pages.field("Sheet").select_option("June")
    pages.shows("A note from June")
    expect(text_heads(pages)).to_have_text(["Aside", "Text"])
    pages.field("Sheet").select_option("All with these columns")
    expect(pages.button("Upload 2 documents")).to_be_visible()


def test_a_surveys_answers_can_each_be_a_document(pages):
    pages.open("upload")
    pages.choose(file("survey.csv", two_texts(header="What went wrong?,What else happened?")))
    expect(pages.button("Upload 10 documents")).to_be_visible()
    pages.field("Make each answer a document").check()
    expect(pages.button("Upload 20 documents")).to_be_visible()


def test_every_format_and_reading_option_has_a_label(pages):
    pages.open("upload")
    labels = pages.page.evaluate(
        "import('./static/core/labels.js').then(m => [m.FIELDS, m.VALUES])"
    )
    assert set(ReadOptions.model_fields) <= set(labels[0])
    assert set(get_args(Format)) == set(labels[1]["format"])


def test_a_warning_for_programmers_gets_other_words_by_its_code(pages):
    pages.open()
    rows = '{"text": "A late parcel", "score": NaN}\n{"text": "A refund", "score": NaN}\n'
    pages.page.evaluate(DROP, ["a.jsonl", rows])
    pages.shows("infinite or undefined are left blank: line 1 of 'a.jsonl' and 1 more.")
