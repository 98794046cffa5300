"""From a dropped file to tagged rows."""

import csv
import io

from playwright.sync_api import expect

from tests.server.web.pages import file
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


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_a_spreadsheet_comes_back_with_named_topics(pages, sqlite_api, get):
    pages.expect_status(422)
    pages.open()
    pages.page.evaluate(DROP, ["march.csv", spreadsheet()])
    pages.shows("Which way round are the dates?")
    pages.button("Day first").click()
    pages.shows("read as 2024-03-02")
    pages.shows("split at each semicolon")

    pages.field("Topic line").check()
    expect(pages.all("th").filter(has_text="Topic line")).to_contain_text("Text")
    assert "march.csv" not in [corpus["name"] for corpus in get("corpora")["items"]]
    pages.button("Upload 60 documents").click()

    expect(pages.field("Number of topics")).to_have_value("3")
    assert get("corpora")["items"][0]["read_as"]["text_columns"] == ["Topic line", "Body"]
    pages.page.get_by_text("Seed words").click()
    pages.button("Add a seeded topic").click()
    pages.field("Topic name").fill("Money")
    pages.field("Words, with commas").fill("invoice, refund")
    pages.page.get_by_text("More settings").click()
    pages.field("Words to leave out").fill("help, week")
    pages.button("Train").click()
    pages.shows("Waiting for a worker")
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


def test_it_asks_which_column_holds_the_text_and_what_to_do_with_repeats(pages):
    pages.expect_status(422)
    lines = [f'{n // 2},"{TICKETS[n]["text"]}","{TICKETS[n + 1]["text"]}"' for n in range(20)]
    pages.open("upload")
    pages.choose(file("pairs.csv", "\n".join(["id,left,right", *lines])))
    pages.shows("Which columns hold the text?")
    pages.field("right").check()
    pages.button("Use these columns").click()
    pages.button("Keep the first").click()
    pages.shows("10 skipped")
    expect(pages.button("Upload 10 documents")).to_be_visible()


def test_a_broken_file_is_explained_and_can_be_replaced(pages):
    pages.expect_status(422)
    pages.open("upload")
    pages.choose(file("rows.jsonl", '{"text": "fine"}\n{"text": '))
    expect(pages.page.get_by_role("alert")).to_contain_text("line 2", ignore_case=True)
    pages.choose(file("a.md", "A late parcel."), file("b.md", "A wrong invoice."))
    expect(pages.button("Upload 2 documents")).to_be_visible()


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
    pages.shows("Waiting for a worker")
    sqlite_api.run_jobs()
    expect(pages.card("First documents")).to_contain_text("A late parcel.")


def test_a_new_file_is_tagged_by_an_existing_model(pages, sqlite_api, model):
    pages.open(f"models/{model}/downloads")
    pages.link("Upload a file to tag").click()
    pages.choose(
        file("may.csv", "text,desk\nThe courier lost my parcel,north\nPassword reset,south")
    )
    pages.button("Tag 2 documents").click()
    pages.shows("Waiting for a worker")
    sqlite_api.run_jobs()
    tagged = pages.card("Tag another corpus")
    _, data = pages.download(tagged.get_by_role("button", name="CSV", exact=True))
    assert [row["slda_name"] for row in rows_of(data)] == ["delivery", "login"]
    pages.link("Its trends").click()
    expect(pages.all("th")).to_contain_text(["north", "south"])
