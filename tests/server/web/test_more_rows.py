"""Rows that come later: appended to a corpus, or tagged by a model."""

from random import Random

from playwright.sync_api import expect

from tests.corpora.exports import as_csv, feedback, only
from tests.corpora.support import send
from tests.server.web.pages import file, rows_of, text_heads, two_texts
from tests.support.api import ok


def test_a_new_file_is_tagged_by_an_existing_model(pages, sqlite_api, model):
    pages.open(f"models/{model}/downloads")
    pages.link("Upload a file to tag").click()
    rows = "The courier lost my parcel,north\nPassword reset,south\n" * 2
    pages.choose(file("may.csv", f"text,desk\n{rows}"))
    pages.button("Tag 4 documents").click()
    pages.shows("Waiting for its turn")
    sqlite_api.run_jobs()
    expect(pages.card("What changed")).to_contain_text("too few rows")
    pages.link("Downloads").click()
    tagged = pages.card("Tag another corpus")
    _, data = pages.download(tagged.get_by_role("button", name="CSV", exact=True))
    assert [row["slda_name"] for row in rows_of(data)] == ["delivery", "login"] * 2
    pages.link("Its trends").click()
    expect(pages.all("th")).to_contain_text(["north", "south"])


def test_a_file_to_tag_is_read_as_the_models_corpus_was(pages, sqlite_api):
    content = two_texts(header="Aside,Text")
    upload = {"files": {"file": ("a.csv", content)}, "data": {"text_columns": "Aside"}}
    model = sqlite_api.train(ok(sqlite_api.post("/v1/corpora", **upload))["id"], 2)
    pages.open(f"upload?model={model}")
    pages.choose(file("b.csv", content))
    expect(text_heads(pages)).to_have_text(["Aside"])


def test_an_append_leaves_out_rows_that_are_here_and_a_retry_adds_once(pages, sqlite_api, get):
    first = {"file": ("a.csv", two_texts(6, "Aside,Text"))}
    corpus = ok(sqlite_api.post("/v1/corpora", files=first))["id"]
    pages.open(f"upload?corpus={corpus}")
    pages.choose(file("year.csv", two_texts(6, "Aside,Text")))
    pages.shows("The corpus already has every one of these rows")
    expect(pages.all("main form")).to_have_count(0)

    pages.choose(file("year.csv", two_texts(10, "Aside,Text")))
    pages.button("Use the new copy").click()
    pages.shows("6 repeated rows will be left out")
    pages.lose_next_reply("**/documents")
    pages.button("Add 4 documents").click()
    pages.button("Try again").click()
    pages.shows("4 documents added.")
    assert get(f"corpora/{corpus}")["n_documents"] == 10


def test_an_append_asks_about_rows_whose_status_has_changed(pages, sqlite_api):
    pages.expect_status(422)
    rows = only(feedback(Random(0), 30), "date", "status", "text")
    corpus = ok(send(sqlite_api, as_csv(rows[:20])))["id"]
    rows[3]["status"] = rows[4]["status"] = "solved"
    pages.open(f"upload?corpus={corpus}")
    pages.choose(file("later.csv", as_csv(rows)))
    expect(pages.page.get_by_role("alert")).to_contain_text("but another 'status'")
    pages.button("Update the stored rows").click()
    pages.button("Add 10 documents and replace 2").click()
    pages.shows("10 documents added, and 2 replaced.")


def test_numbers_that_start_again_are_not_taken_for_rows_that_are_here(pages, sqlite_api):
    pages.expect_status(422)
    corpus = ok(send(sqlite_api, "No,text\n1,Late parcel\n2,Wrong bill", id_column="No"))["id"]
    pages.open(f"upload?corpus={corpus}")
    pages.choose(file("feb.csv", "No,text\n1,Lost password\n2,Broken lamp"))
    pages.shows("the ids match, but the texts differ")
    pages.button("Keep the earlier row").click()
    pages.shows("2 rows will be left out only because the id is taken")
    pages.field("Repeated ids").select_option("Keep all, under new ids")
    expect(pages.button("Add 2 documents")).to_be_visible()


def test_files_of_one_name_from_two_folders_are_both_kept(pages):
    pages.open("upload")
    pages.choose(file("notes.txt", "January's notes"))
    pages.choose(file("notes.txt", "February's notes"))
    pages.button("Keep both").click()
    expect(pages.button("Upload 2 documents")).to_be_visible()
    expect(pages.all("td")).to_contain_text(["January's notes", "February's notes"])


def test_an_append_says_what_it_will_overwrite(pages, sqlite_api):
    pages.expect_status(422)
    rows = [{"id": name, "text": "A late parcel", "date": "2024-03-01"} for name in "ab"]
    pages.open(f"upload?corpus={sqlite_api.upload(rows)}")
    pages.choose(file("b.csv", "id,text,date\na,Found it,2024-03-01\nb,Still lost,2024-04-01"))
    pages.button("Keep the later row").click()
    pages.shows("1 of those will change its date")
    pages.button("Replace 2 documents").click()
    pages.shows("2 documents replaced.")
    expect(pages.card("Documents")).to_contain_text("Still lost")


def test_tagging_another_language_gets_a_warning(pages, sqlite_api, model):
    text = "Das Paket {} ist nicht angekommen, und ich habe die Rechnung schon bezahlt."
    german = sqlite_api.upload([text.format(number) for number in range(30)])
    ok(sqlite_api.post(f"/v1/models/{model}/batches", json={"corpus_id": german}))
    sqlite_api.run_jobs()
    pages.open(f"models/{model}/downloads")
    expect(pages.card("Tag another corpus")).to_contain_text("are in German")
