"""Under the default settings, rows that are sent again are stored once, and new rows all stay."""

import io
import zipfile
from random import Random

import pytest
from sqlalchemy import update

from app.corpora.tables import DocumentRow
from app.corpora.upload.repeats.known import KnownRows
from app.corpora.upload.repeats.likeness import likeness, same_cell
from tests.corpora.exports import SHORT, as_csv, feedback, only, resaved, stored_texts, texts
from tests.corpora.support import ASYNC, append, documents_of, path_of, send, stored, texts_of
from tests.support.api import ok, problem

ROWS = feedback(Random(0), 90)
LONG = "The courier left my parcel in the rain, and the lamp inside it no longer works."
SHAPES = {
    "ids": ("id", "date", "status", "amount", "text"),
    "ids only": ("id", "text"),
    "times": ("date", "status", "amount", "text"),
    "days": ("day", "amount", "text"),
    "undated": ("status", "amount", "text"),
}


@pytest.fixture
def start(sqlite_api):
    return lambda rows, **fields: ok(send(sqlite_api, as_csv(rows), **fields))["id"]


def added(response):
    return ok(response)["n_added"]


def send_files(api, files, corpus_id=None, **fields):
    return api.post(path_of(corpus_id), files=[("file", file) for file in files], data=fields)


def check_a_history_of_exports(api, shape, seed):
    """Each export is a period that may overlap earlier ones, sorted or saved in any way."""
    random = Random(f"{shape} {seed}")
    rows = only(feedback(random, 200, short_share=random.choice([0.2, 0.6, 1])), *SHAPES[shape])
    step, end = random.choice([1, -1]), 40
    corpus_id = ok(send(api, as_csv(rows[:end][::step]), text_columns="text"))["id"]
    for _ in range(4):
        first = random.choice([0, end, end - random.randrange(15, 40)])
        new_end = end + random.choice([0, 20, 40] if first < end else [30])
        export = rows[first:new_end][::step]
        if shape != "undated" and random.random() < 0.3:
            random.shuffle(export)
        data = resaved(export) if random.random() < 0.5 else as_csv(export)
        reply = ok(send(api, data, corpus_id))
        assert (reply["n_added"], reply["n_repeated"]) == (new_end - end, end - first)
        end = new_end
    assert stored_texts(api, corpus_id) == texts(rows[:end])


@pytest.mark.parametrize("shape", SHAPES)
def test_any_history_of_exports_stores_each_row_once(api, shape):
    check_a_history_of_exports(api, shape, 0)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_many_histories_of_exports(sqlite_api, shape):
    for seed in range(1, 13):
        check_a_history_of_exports(sqlite_api, shape, seed)


def test_a_dry_run_a_job_and_a_request_agree(sqlite_api, start):
    rows = only(ROWS, "date", "text")
    corpus_id, other_id = start(rows[:60]), start(rows[:60])
    tried = ok(send(sqlite_api, as_csv(rows[30:]), corpus_id, dry_run=True))
    reply = ok(send(sqlite_api, as_csv(rows[30:]), corpus_id))
    ok(send(sqlite_api, as_csv(rows[30:]), other_id, headers=ASYNC), 202)
    sqlite_api.run_jobs()
    of_job = ok(sqlite_api.get(f"/v1/corpora/{other_id}"))["last_counts"]
    assert tried["n_documents"] == reply["n_added"] == of_job["n_added"] == 30
    for name in ("n_skipped", "n_repeated"):
        assert tried[name] == reply[name] == of_job[name] == 30
    assert tried["warnings"] == reply["warnings"]
    assert reply["warnings"][0].startswith("30 rows are already here, starting at line 2")


@pytest.mark.parametrize("documents", [[LONG], SHORT[:3], [{"id": "a", "text": "ok"}]])
def test_the_same_body_twice_changes_nothing(sqlite_api, documents):
    reply = ok(append(sqlite_api, sqlite_api.upload(documents), documents))
    assert (reply["version"], reply["n_repeated"]) == (1, len(documents))


@pytest.mark.parametrize("ids_come_first", [True, False])
def test_rows_are_known_with_or_without_their_ids(sqlite_api, start, ids_come_first):
    shapes = [("id", "day", "text"), ("day", "text")][:: 1 if ids_come_first else -1]
    corpus_id = start(only(ROWS[:60], *shapes[0]))
    for n_new in (30, 0):
        assert added(send(sqlite_api, as_csv(only(ROWS, *shapes[1])), corpus_id)) == n_new


@pytest.mark.parametrize("answer", [{"on_duplicate_id": "add"}, {"id_column": "none"}])
def test_ids_that_start_again_each_month(sqlite_api, start, answer):
    months = [only(feedback(Random(seed), 40), "id", "text") for seed in (1, 2)]
    corpus_id, february = start(months[0]), as_csv(months[1])
    asked = problem(send(sqlite_api, february, corpus_id), 422, "duplicate_id")
    assert "the ids match, but the texts differ" in asked["detail"]
    assert asked["choices"] == ["add", "replace", "skip"]
    assert added(send(sqlite_api, february, corpus_id, **answer)) == 40
    for fields in ({}, answer, {"on_duplicate_id": "replace"}):
        assert added(send(sqlite_api, february, corpus_id, **fields)) == 0
    assert stored_texts(sqlite_api, corpus_id) == texts(months[0] + months[1])


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["ids", "times", "undated"])
def test_a_changed_status_gets_a_question(sqlite_api, start, shape):
    rows = only(ROWS, *SHAPES[shape])
    later = [row | {"status": "solved"} if n % 3 else row for n, row in enumerate(rows)]
    corpus_id = start(rows[:60], text_columns="text")
    before = stored(sqlite_api.context.db)
    asked = problem(send(sqlite_api, as_csv(later), corpus_id), 422)
    assert asked["detail"].startswith("40 rows have") and "another 'status'" in asked["detail"]
    assert stored(sqlite_api.context.db) == before

    def tried(choice):
        fields = {asked["field"]: choice, "dry_run": True}
        return ok(send(sqlite_api, as_csv(later), corpus_id, **fields))["n_documents"]

    expected = {"skip": 30, "replace": 30} | ({} if shape == "ids" else {"add_unclear": 70})
    assert {choice: tried(choice) for choice in asked["choices"]} == expected
    ok(send(sqlite_api, as_csv(later), corpus_id, **{asked["field"]: "replace"}))
    statuses = [each["metadata"]["status"] for each in documents_of(sqlite_api, corpus_id)]
    assert statuses == [row["status"] for row in later]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row | {"id": f"T{row['id']}"}, "another id"),
        (lambda row: row | {"id": "", "date": f"{row['date']}+02:00"}, "another date"),
    ],
)
def test_an_export_with_other_ids_or_in_another_zone_gets_a_question(
    sqlite_api, start, change, cause
):
    response = send(sqlite_api, as_csv([*map(change, ROWS)]), start(ROWS))
    assert cause in problem(response, 422, "repeated_rows")["detail"]


def test_one_long_text_among_new_rows_gets_a_question(sqlite_api):
    own = [row["text"] for row in ROWS if len(row["text"]) > 20]
    corpus_id = sqlite_api.upload([*own[:10], LONG, *own[10:20]])
    asked = problem(append(sqlite_api, corpus_id, [*own[20:30], LONG, *own[30:40]]), 422)
    assert asked["detail"].startswith("1 row, at documents[10], has the text of a row")
    assert (asked["field"], asked["choices"]) == ("on_repeated_row", ["skip", "add"])


def test_a_form_letter_from_other_people_is_new(sqlite_api):
    letters = [{"text": LONG, "date": "2025-03-01", "metadata": {"from": n}} for n in range(20)]
    assert added(append(sqlite_api, sqlite_api.upload(letters[:12]), letters[12:])) == 8


@pytest.mark.parametrize("short_share", [0.5, 1])
def test_a_second_months_short_answers_are_new(sqlite_api, short_share):
    months = [
        [row["text"] for row in feedback(Random(seed), 50, short_share=short_share)]
        for seed in range(4)
    ]
    corpus_id = sqlite_api.upload(months[0])
    assert [added(append(sqlite_api, corpus_id, month)) for month in months[1:]] == [50] * 3
    assert added(append(sqlite_api, corpus_id, months[1])) == 0


def test_a_sorted_copy_of_short_answers_gets_a_question(sqlite_api):
    answers = Random(0).choices(SHORT, k=40)
    response = append(sqlite_api, sqlite_api.upload(answers), sorted(answers))
    problem(response, 422, "repeated_rows")


def test_a_program_may_post_one_short_answer_at_a_time(sqlite_api):
    timed = {"text": "Great service", "date": "2025-03-02T09:00:40Z"}
    dated = {"text": "Great service", "date": "2025-03-01", "metadata": {"desk": "north"}}
    corpus_id = sqlite_api.upload([timed])
    posts = [timed, dated, dated, "Great service", "Great service"]
    assert [added(append(sqlite_api, corpus_id, [post])) for post in posts] == [0, 1, 1, 1, 1]


def test_two_branches_keep_their_short_answers_of_one_day(sqlite_api):
    branches = [only(feedback(Random(n), 80, short_share=0.8), "day", "text") for n in (1, 2)]
    files = [(f"{n}.csv", as_csv(rows)) for n, rows in enumerate(branches)]
    assert added(send_files(sqlite_api, files)) == 160


@pytest.mark.parametrize("shape", SHAPES)
def test_files_of_one_upload_may_overlap(sqlite_api, shape):
    rows, packed = only(ROWS, *SHAPES[shape]), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for n, part in enumerate([rows[:50], rows[30:], rows]):
            archive.writestr(f"{n}.csv", as_csv(part))
    reply = ok(send(sqlite_api, packed.getvalue(), filename="all.zip", text_columns="text"))
    assert reply["n_repeated"] == 110
    assert stored_texts(sqlite_api, reply["id"]) == texts(rows)


def test_a_row_that_one_file_has_twice_under_its_id_is_stored_once(sqlite_api):
    reply = ok(send(sqlite_api, as_csv(ROWS[:20] + ROWS[10:30])))
    assert (reply["n_added"], reply["n_repeated"]) == (30, 10)


def test_files_of_one_name_all_stay_and_are_known_in_any_folder(sqlite_api):
    files = [("notes.txt", "January's"), ("notes.txt", "February's"), ("copy.txt", "January's")]
    corpus_id = ok(send_files(sqlite_api, files))["id"]
    assert [text for _, text in texts_of(sqlite_api, corpus_id)] == [text for _, text in files]
    moved = [(f"all/{name}", text) for name, text in files]
    assert [added(send_files(sqlite_api, each, corpus_id)) for each in (files, moved)] == [0, 0]


@pytest.mark.parametrize("shape", ["ids only", "undated"])
@pytest.mark.parametrize("fields", [{"split_words": 3}, {"split_answers": True}])
def test_passages_and_answers_are_known_again(sqlite_api, start, shape, fields):
    rows = [row | {"more": SHORT[n % 7]} for n, row in enumerate(only(ROWS, *SHAPES[shape]))]
    fields = fields | {"text_columns": ["text", "more"]}
    corpus_id = start(rows[:60], **fields)
    ok(send(sqlite_api, resaved(rows[30:]), corpus_id))
    assert stored_texts(sqlite_api, corpus_id) == stored_texts(sqlite_api, start(rows, **fields))


def test_a_text_is_known_after_an_encoding_has_lost_some_characters(sqlite_api, start):
    rows = [{"id": "1", "text": "Przesyłka z Łodzi nie dotarła do mnie na czas 😞"}]
    data = as_csv(rows).encode("ascii", "replace")
    assert added(send(sqlite_api, data, start(rows))) == 0


def test_a_text_is_known_with_straight_or_curly_quotes(sqlite_api, start):
    curly, straight = (
        [{"date": "2025-03-27 09:00:40", "text": text}]
        for text in (
            "It’s “on its way” – still… no parcel",
            'It\'s "on its way" - still... no parcel',
        )
    )
    assert added(send(sqlite_api, as_csv(straight), start(curly))) == 0


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("1234.50", "1.234,5", True),
        ("$1,200.00", "1200", True),
        ("0.5", "50%", True),
        ("3.14159", "3.14", True),
        ("+447911123456", "4.47911E+11", True),
        ("12345678901234567890", "12345678901234500000", True),
        ("true", "TRUE", True),
        ("2025-03-27 09:00:40", "3/27/25 9:00", True),
        ("12345678901234567890", "12345678901234567891", False),
        ("4", "5", False),
        ("1,5", "15", False),
        ("2025-03-27", "28/03/2025", False),
        ("север", "юг", False),
        ("open", "", False),
    ],
)
def test_cells_are_compared_by_what_they_say(one, other, is_same):
    assert same_cell(one, other) == same_cell(other, one) == is_same


def test_the_stored_key_of_a_text_never_changes():
    assert [likeness(text) for text in (LONG, "很好", "")] == [
        3964681869382771856,
        7440115528939355183,
        8238016292129134938,
    ]


def test_rows_of_an_earlier_release_are_known(api):
    corpus_id = api.upload([LONG])
    with api.context.db.write() as session:
        session.execute(update(DocumentRow).filter_by(corpus_id=corpus_id).values(likeness=None))
    assert added(append(api, corpus_id, [LONG])) == 0


@pytest.mark.parametrize("shape", ["days", "undated"])
def test_an_append_reads_few_of_the_corpuss_rows(sqlite_api, start, monkeypatch, shape):
    rows = only(feedback(Random(3), 1_030), *SHAPES[shape])
    corpus_id, read, load = start(rows[:1_000], text_columns="text"), set(), KnownRows.load

    def counting(known, serials):
        read.update(serials := list(serials))
        load(known, serials)

    monkeypatch.setattr(KnownRows, "load", counting)
    assert added(send(sqlite_api, as_csv(rows[1_000:]), corpus_id)) == 30
    assert len(read) < 30
    assert added(send(sqlite_api, as_csv(rows[1_000:]), corpus_id)) == 0
    assert 30 <= len(read) < 60
