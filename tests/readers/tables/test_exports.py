"""Tables as survey tools, help desks and libraries export them."""

import pytest

from tests.readers.support import as_csv, as_xlsx, read, read_files, refusal

GOOD = ["The driver was kind to me", "The refund came at once", "I could log in easily"]
BAD = ["The parcel came late and wet.", "I was charged twice again.", "My password never works."]
DAYS = ["2024-04-13", "2024-04-14", "2024-04-15"]
IDS = ["R_1a", "R_2b", "R_3c"]
WHY = "Please tell us in your own words what we could do better."


def table(*header, columns):
    return [*header, *map(list, zip(*columns, strict=True))]


CODES = ["StartDate", "Progress", "ResponseId", "Q1", "Q2"]
WORDING = ["Start Date", "Progress", "Response ID", "How satisfied are you?", WHY]
IMPORT_IDS = [f'{{"ImportId":"{code}"}}' for code in CODES]
ANSWERS = [DAYS, ["100"] * 3, IDS, ["Satisfied", "Satisfied", "Unhappy"], BAD]
SURVEYS = {
    "Qualtrics": table(CODES, WORDING, IMPORT_IDS, columns=ANSWERS),
    "Qualtrics for Excel": table(CODES, WORDING, columns=ANSWERS),
    "under a title": table(["Spring survey", "", "", "", "final"], CODES, WORDING, columns=ANSWERS),
    "reworded": table(
        ["id", "date", "q1"], ["Response ID", "Sent on", WHY], columns=[IDS, DAYS, BAD]
    ),
    "SurveyMonkey": table(
        ["Respondent ID", "Start Date", "End Date", "Which did you use?", "", WHY],
        ["", "", "", "Shop", "App", "Open-Ended Response"],
        columns=[IDS, DAYS, DAYS[::-1], ["Shop", "", ""], ["", "App", "App"], BAD],
    ),
    "Microsoft Forms": table(
        ["ID", "Start time", "Completion time", "Email", "Name", WHY],
        columns=[IDS, DAYS, DAYS[::-1], ["anonymous"] * 3, [""] * 3, BAD],
    ),
}


@pytest.mark.parametrize("tool", SURVEYS)
def test_a_survey_reads_with_no_settings(tool):
    rows = SURVEYS[tool]
    for result in (read("a.csv", as_csv(rows)), read("a.xlsx", as_xlsx(Sheet=rows))):
        assert (result.each("id"), result.each("date"), result.each("text")) == (IDS, DAYS, BAD)
        assert result.read_as.text_columns == [WHY]


def test_answer_options_are_named_with_their_question():
    columns = read("a.csv", as_csv(SURVEYS["SurveyMonkey"])).read_as.columns
    assert columns[3:5] == ["Which did you use?: Shop", "Which did you use?: App"]


def test_a_stacked_header_can_be_overruled_and_its_codes_still_name_columns():
    data = as_csv(SURVEYS["Qualtrics"])
    assert read("a.csv", data).read_as.header_rows == 3
    assert read("a.csv", data, header_row=2).each("text") == BAD
    assert read("a.csv", data, text_columns=["Q2"]).each("text") == BAD
    flat = read("a.csv", data, header_row=1, header_rows=1, text_columns=["Q2"])
    assert len(flat.documents) == 5
    assert read("b.csv", data, earlier=flat.read_as).read_as.columns == CODES


@pytest.mark.parametrize(
    "first", [["", "", "late"], ["n/a", "unknown", "late"], ["T-0", "soon", "late"]]
)
def test_a_first_row_with_gaps_is_no_second_header(first):
    rows = table(["id", "date", "text"], first, columns=[IDS, DAYS, BAD])
    assert read("a.csv", as_csv(rows)).each("text") == ["late", *BAD]


def test_a_long_question_over_one_answer_is_a_header():
    result = read("a.csv", as_csv(table(["Horodateur", WHY], columns=[DAYS, BAD])))
    assert (result.each("date"), result.each("text")) == (DAYS, BAD)


@pytest.mark.parametrize(
    "header", [["Team", "Body", "Date", "Area"], ["Wer", "Anliegen", "Wann", "Wo"]]
)
@pytest.mark.parametrize(
    "title",
    [
        [["Feedback", "", "", "Q2 2024"]],
        [["Description", "Support tickets export"]],
        [["Comments", "Exported by", "Ann", "for the board"]],
        [["Report", "Tickets", "Spring"], [], ["Text", "All"]],
        [[f"Filter {letter}", f"any {letter}"] for letter in "abcdefghijklmnopqrstuvwxyzäöü"],
        [["Exported", "2024-05-01", "Rows", "3"], ["Owner", "Ann", "Unit", "Sales"]],
    ],
)
def test_a_title_of_any_shape_is_passed_over(title, header):
    rows = table(*title, header, columns=[["a", "b", "a"], BAD, DAYS, ["North"] * 3])
    padded = [row + [""] * (4 - len(row)) for row in rows]
    for result in (read("a.csv", as_csv(padded)), read("a.xlsx", as_xlsx(Sheet=rows))):
        assert (result.each("text"), result.each("date")) == (BAD, DAYS)


TWO_QUESTIONS = as_csv(
    table(
        ["id", "What did you like?", "What should we improve?", "Comments"],
        columns=[IDS, [GOOD[0], "", ""], [*BAD[:2], ""], ["", "", "no"]],
    )
)


def test_open_answers_are_joined_and_a_sparse_comment_is_not_the_text():
    result = read("a.csv", TWO_QUESTIONS)
    assert result.each("text") == [f"{GOOD[0]}\n\n{BAD[0]}", BAD[1], ""]
    assert "`split_answers`" in result.warnings


def test_each_answer_can_be_a_document():
    result = read("a.csv", TWO_QUESTIONS, split_answers=True)
    assert [(each.id, each.text, each.metadata["question"]) for each in result.documents] == [
        ("R_1a:1", GOOD[0], "What did you like?"),
        ("R_1a:2", BAD[0], "What should we improve?"),
        ("R_2b:2", BAD[1], "What should we improve?"),
    ]
    assert "no answer are skipped: line 4" in result.warnings
    assert read("b.csv", TWO_QUESTIONS, earlier=result.read_as).documents == result.documents


def test_picks_from_a_list_are_no_open_answer():
    picks = ["By phone or mail;In the shop", "In the shop", "By phone or mail;In the shop"]
    data = as_csv(table(["How did you reach us?", WHY], columns=[picks, BAD]))
    assert read("a.csv", data, header_row=1).each("text") == BAD


def test_an_empty_text_column_is_named():
    data = as_csv(
        table(["id", "Channel", "Message"], columns=[IDS, ["phone", "chat", "web"], [""] * 3])
    )
    problem = refusal("a.csv", data)
    assert "'Message' of 'a.csv' is empty" in problem.detail
    assert (problem.field, problem.choices) == ("text_columns", ["id", "Channel", "Message"])


def test_a_subject_is_text_unless_it_is_a_category():
    data = as_csv([["Subject", "Body"], ["Late parcel", BAD[0]], ["Refund me", ""]])
    assert read("a.csv", data).each("text") == [f"Late parcel\n\n{BAD[0]}", "Refund me"]
    data = as_csv(table(["Subject", "Comment"], columns=[["Maths"] * 3, BAD]))
    assert read("a.csv", data).each("text") == BAD


def test_the_day_of_creation_is_the_date():
    data = as_csv(table(["Due date", "Created Time", "text"], columns=[DAYS[::-1], DAYS, BAD]))
    assert read("a.csv", data).each("date") == DAYS


def test_html_in_cells_is_taken_out_of_the_text_only():
    cells = ["<style>p {}</style><p>Late &amp; <b>torn</b></p><p>Ann</p>", "Ask <bo@example.com>"]
    data = as_csv(table(["id", "Description"], columns=[IDS[:2], cells]))
    result = read("a.csv", data)
    assert result.each("text") == ["Late & torn\nAnn", cells[1]]
    assert [row["Description"] for row in result.each("cells")] == cells
    assert read("a.csv", data, strip_html=False).each("text") == cells


def test_a_rare_mention_of_a_tag_stays():
    texts = ["Why does <b>this</b> show?", *BAD * 4]
    assert read("a.csv", as_csv([["text"], *zip(texts)])).each("text") == texts


REFERENCES = ["; ".join(f"Lee C, 2001, J SAMP, V{n}, P{k}" for k in range(9)) for n in range(3)]


def test_web_of_science_files_give_their_papers():
    rows = zip(GOOD, ["CARE; COST", "", "CARE; COST"], BAD, REFERENCES, "789", IDS, strict=True)
    lines = [
        f'J\t"{ti}" we say\t{kw}\t{ab}\t{cr}\t201{y}\t{ut}\t\n' for ti, kw, ab, cr, y, ut in rows
    ]
    header = "PT\tTI\tID\tAB\tCR\tPY\tUT\n"
    result = read_files({"1.txt": header + lines[0], "2.txt": header + "".join(lines[1:])})
    assert (result.each("id"), result.each("date")[0]) == (IDS, "2017-01-01")
    assert result.documents[0].text == f'"{GOOD[0]}" we say\n\n{BAD[0]}'


def test_keywords_are_no_ids_and_references_no_text():
    columns = [["CARE; COST"] * 3, BAD, REFERENCES, ["2017"] * 3]
    result = read("a.csv", as_csv(table(["ID", "Gist", "Cited", "Year"], columns=columns)))
    assert (result.each("id"), result.each("text")) == ([None] * 3, BAD)
    assert result.read_as.date_column == "Year"


def test_a_survey_with_spaces_after_its_commas_is_still_a_table():
    data = "".join(", ".join(row) + "\n" for row in SURVEYS["SurveyMonkey"])
    assert read("a.csv", data).each("text") == BAD


def test_a_first_row_without_its_date_does_not_hide_the_header():
    result = read("a.csv", as_csv(table(["Horodateur", WHY], columns=[["", *DAYS[1:]], BAD])))
    assert result.each("text") == BAD


def test_a_question_that_nobody_answered_is_named():
    data = as_csv(table(["id", "Channel", WHY], columns=[IDS, ["web"] * 3, [""] * 3]))
    assert f"'{WHY}' of 'a.csv' is empty" in refusal("a.csv", data).detail


def test_distinct_titles_can_be_ids():
    assert read("a.csv", as_csv(table(["id", "text"], columns=[GOOD, BAD]))).each("id") == GOOD


@pytest.mark.parametrize(
    "rows",
    [
        table(["", "story"], columns=["012", BAD]),
        table(["Q1", "Q2"], ["What went wrong?", "Your score?"], columns=[BAD, "345"]),
        table(["Description", "An export"], ["Name", "Comment"], columns=["abc", BAD]),
    ],
)
def test_the_header_of_two_columns_is_found(rows):
    assert read("a.csv", as_csv(rows)).each("text") == BAD


def test_a_tickets_description_outranks_the_comments_on_it():
    columns = [GOOD, BAD, [f"{bad} {good}" for bad, good in zip(BAD, GOOD, strict=True)]]
    data = as_csv(table(["Summary", "Description", "Comment"], columns=columns))
    assert read("a.csv", data).read_as.text_columns == ["Summary", "Description"]


def test_a_time_zone_in_the_header_is_obeyed_and_inherited():
    times = ["2024-01-31 20:00:00", "2024-07-31 20:00:00", "2024-07-31 20:00:00Z"]
    in_utc = ["2024-02-01T03:00:00Z", "2024-08-01T02:00:00Z", "2024-07-31T20:00:00Z"]
    notes = ['{"ImportId":"startDate","timeZone":"America/Denver"}', *IMPORT_IDS[1:]]
    columns = [times, *ANSWERS[1:]]
    zoned = as_csv(table(CODES, WORDING, notes, columns=columns))
    bare = as_csv(table(CODES, WORDING, columns=columns))
    named = as_csv(table(["Created at (America/Denver)", "text"], columns=[times, BAD]))
    first, unzoned = read("a.csv", zoned), read("a.csv", bare)
    assert first.each("date") == read("a.csv", named).each("date") == in_utc
    assert read("b.csv", bare, earlier=first.read_as).each("date") == in_utc
    assert read("b.csv", zoned, earlier=unzoned.read_as).each("date") == unzoned.each("date")


@pytest.mark.parametrize(
    "written",
    [
        "2024/03/01 2:15:00 p.\xa0m. GMT+9",
        "2024/03/01 2:15:00 午後 GMT+9",
        "2024. 3. 1 오전 5:15:00",
    ],
)
def test_a_forms_timestamp_in_another_language(written):
    result = read("a.csv", as_csv([["Marca temporal", "text"], [written, BAD[0]]]))
    assert result.each("date") == ["2024-03-01T05:15:00Z"]


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        (WHY, True),
        ("What is the one thing that we could have done better this year?", True),
        ("Was hätten wir bei Ihrer letzten Bestellung besser machen können?", True),
        ("Why has my parcel not arrived after three weeks?", False),
        ("Please send a copy of the invoice for last month.", False),
    ],
)
def test_a_question_may_head_a_single_column(first, is_header):
    result = read("a.csv", as_csv([text] for text in [first, *BAD]))
    assert result.each("text") == (BAD if is_header else [first, *BAD])


@pytest.mark.parametrize("name", ["#", "PMID", "N° de ticket", "Ticketnummer", "チケットID"])
def test_ids_as_other_tools_name_them(name):
    assert read("a.csv", as_csv(table([name, "text"], columns=[IDS, BAD]))).each("id") == IDS


def test_authors_are_not_a_papers_text():
    authors = [f"Lee {letter}, Ek {letter}, Do {letter}, Fu {letter}." for letter in "ABC"]
    result = read("a.csv", as_csv(table(["Title", "Authors"], columns=[BAD, authors])))
    assert result.each("text") == BAD


def test_a_sheets_serial_days_under_opened_at_are_dates():
    rows = table(["opened_at", "text"], columns=[["45395", "45396", "45397"], BAD])
    assert read("a.csv", as_csv(rows)).each("date") == DAYS
