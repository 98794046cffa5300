from datetime import timedelta

import pytest

from app.readers.dates.spellings import parse_date, written_zone
from tests.readers.support import as_csv, read, refusal

LONG = "the parcel has still not arrived at my address"


def dated(*dates, header="date"):
    return as_csv([["text", header], *(["late", date] for date in dates)])


def test_the_text_is_found_by_name_unless_other_writing_is_far_longer():
    said = "it came late and was torn"
    assert read("a.csv", as_csv([["Notes", "Body"], [LONG, said]])).each("text") == [said]
    problem = refusal("a.csv", as_csv([["Notes", "Body"], [LONG, "late"]]))
    assert "could be in 'Body', 'Notes'" in problem.detail


def test_the_plainly_longest_column_is_the_text():
    data = as_csv([["who", "complaint", "card"], ["Ann", LONG, "1234" * 20]])
    assert read("a.csv", data).each("text") == [LONG]


def test_two_long_columns_are_ambiguous_until_the_caller_chooses():
    data = as_csv([["n", "Pros", "Cons"], [1, "quick and friendly", "costly and late"]])
    problem = refusal("a.csv", data)
    assert (problem.code, problem.field) == ("ambiguous_file", "text_columns")
    assert problem.choices == ["n", "Pros", "Cons"]
    for asked in (["cons", "pros"], ["Cons,Pros"]):
        [document] = read("a.csv", data, text_columns=asked).documents
        assert document.text == "costly and late\n\nquick and friendly"
        assert document.metadata == {"n": "1"}


@pytest.mark.parametrize(
    "options", [{"text_columns": ["x"]}, {"id_column": "x"}, {"date_column": "x"}]
)
def test_an_unknown_column_is_refused_with_the_real_ones(options):
    problem = refusal("a.csv", "id,text\n1,late\n", **options)
    assert problem.field in options
    assert "'id', 'text'" in problem.detail


@pytest.mark.parametrize(
    ("data", "options", "column"),
    [
        ("text,ID\na,1\nb,2\n", {}, "ID"),
        ("text,ID\na,1\nb,2\n", {"id_column": "none"}, None),
        ("text,Ticket No\na,1\nb,2\n", {}, "Ticket No"),
        ("order_id,text\n1,a\n2,b\n", {}, "order_id"),
        ("order_id,text\n1,a\n1,b\n", {}, None),
        ("text,customer_id\na,1\nb,2\n", {}, None),
    ],
)
def test_the_id_column(data, options, column):
    result = read("a.csv", data, **options)
    assert result.read_as.id_column == column
    assert result.each("id") == (["1", "2"] if column else [None, None])


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-31", "31/03/2024", "3/31/24", "31.03.2024", "2024/3/31", "20240331", "45382"),
        *("Mar 31, 2024", "31-MAR-24", "Sunday, March 31st 2024", "31. März 2024"),
        *("31 de marzo de 2024", "2024年3月31日", "2024-03-31 00:00:00", " 2024-03-31 "),
        *("Sonntag, 31. März 2024", "domingo, 31 de marzo de 2024", "dim. 31 mars 2024"),
        *("31. maaliskuuta 2024", "2024. március 31.", "2024年3月31日(日)", "٣١/٣/٢٠٢٤"),
    ],
)
def test_spellings_of_one_day(written):
    assert read("a.csv", dated(written)).each("date") == ["2024-03-31"]


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-31T14:05:00Z", "2024-03-31T16:05:00.123+02:00", "3/31/2024 2:05 PM"),
        *("Sun, 31 Mar 2024 09:05:00 -0500", "Sun Mar 31 14:05:00 +0000 2024"),
        *("1711893900", "1711893900000", "Mar 31, 2024 at 10:05am EDT"),
        *("31 Mar 2024 15:05 BST", "1 kwietnia 2024 01:05 AEDT"),
        *(
            "2024-03-31 06:05:00 PST-08:00",
            "2024-03-31 16:05:00 +0200 CEST",
            "2024-03-31 23:05 JST",
        ),
        *("202403311405", "20240331140500", "20240331T140500Z", "20240331T1605+0200"),
        *("20240331_140500", "1711893900000000", "1711893900.000100", "/Date(1711893900000)/"),
        *("31. März 2024 um 14:05", "31.03.2024, 16:05 Uhr MESZ", "31.03.2024 14.05 Uhr"),
        *("31 mars 2024 à 14h05", "31 de marzo de 2024 a las 2:05 p. m.", "31.3.2024 klo 14.05.00"),
        *("31 maart 2024 om 14:05", "31 марта 2024 г. в 14:05", "31/03/2024 - 14:05"),
        *("2024年3月31日 14時05分", "2024년 3월 31일 오후 2시 5분", "31/3/2024، 2:05 م"),
        *("31/Mar/2024:16:05:00 +0200", "31MAR2024:14:05:00", "31-MAR-24 02.05.00.000000 PM"),
        *("2024-03-31 16:05 Europe/Berlin", "2024-03-31T16:05+02:00[Europe/Paris]"),
        *("2024-03-31T09:05:00−05:00", "2024-03-31 10:05 (EDT)", "2024-03-31 19:35 UTC+5:30"),
        "Sun Mar 31 2024 16:05:00 GMT+0200 (Central European Summer Time)",
    ],
)
def test_spellings_of_one_moment(written):
    assert parse_date(written) == "2024-03-31T14:05:00Z"


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("mar 5 2024", "2024-03-05"),
        ("mar, 5 mar 2024", "2024-03-05"),
        ("March 5, 2024 3 PM", "2024-03-05T15:00:00Z"),
        ("2024030510", "2024-03-05T10:00:00Z"),
        ("03/2024", "2024-03-01"),
        ("2024-03-05 10:00 Mars/Base", None),
        ("2024-03-05 10:00 XYZ", None),
    ],
)
def test_spellings_that_look_like_others(written, date):
    assert parse_date(written) == date


@pytest.mark.parametrize(
    ("written", "hours"),
    [("2024-03-05 10:00 PST-08:00", -8), ("20240305T100000Z", 0), ("1711893900", 0)],
)
def test_the_zone_that_a_date_states(written, hours):
    assert written_zone(written).utcoffset(None) == timedelta(hours=hours)
    assert written_zone("202403051000") is None


@pytest.mark.parametrize("written", ["2024-02-30", "soon", "31/31/2024", "12", "2024-03-31 25:00"])
def test_what_is_no_date_is_kept_and_reported(written):
    result = read("a.csv", dated("1790-01-08", written))
    assert result.each("date") == ["1790-01-08", None]
    assert result.documents[1].metadata == {"date": written}
    assert "line 3" in result.warnings


def test_a_date_column_of_mostly_other_things_keeps_its_dates():
    result = read("a.csv", dated("2024-03-31", "n/a", "TBD"))
    assert result.each("date") == ["2024-03-31", None, None]


def test_dates_that_could_be_either_way_round_ask_for_the_order():
    data = dated("01/02/2024", "03/04/2024")
    problem = refusal("a.csv", data)
    assert (problem.code, problem.field) == ("ambiguous_file", "date_order")
    assert "day-first or month-first" in problem.detail
    assert read("a.csv", data, date_order="dmy").each("date") == ["2024-02-01", "2024-04-03"]
    assert read("a.csv", data, date_order="mdy").each("date") == ["2024-01-02", "2024-03-04"]
    assert read("a.csv", data, date_column="none").each("date") == [None, None]


def test_one_late_date_settles_the_column():
    result = read("a.csv", dated(*["01/02/2024"] * 1200, "13/02/2024"))
    assert (result.read_as.date_order, result.documents[0].date) == ("dmy", "2024-02-01")


def test_a_column_of_both_orders_is_refused():
    assert "mixes" in refusal("a.csv", dated("13/02/2024", "02/13/2024")).detail


def test_dates_that_read_alike_both_ways_need_no_order():
    assert read("a.csv", dated("01/01/2024")).each("date") == ["2024-01-01"]


@pytest.mark.parametrize(
    ("header", "value", "is_date"),
    [
        ("createdAt", "1711893900", True),
        ("when", "2024-03-31", True),
        ("amount", "45382", False),
        ("sent", "2024", False),
        ("version", "1.2.10", False),
    ],
)
def test_the_date_column(header, value, is_date):
    result = read("a.csv", dated(value, header=header))
    assert result.read_as.date_column == (header if is_date else None)


def test_an_append_follows_the_first_upload():
    header = ["key", "a", "b", "when"]
    first = as_csv([header, [1, "late", "lost", "13/02/2024"]], ";")
    earlier = read("a.csv", first, text_columns=["b", "a"]).read_as
    second = as_csv([[name.upper() for name in header], [2, "torn", "wet", "01/02/2024"]])
    [document] = read("b.csv", second, earlier=earlier).documents
    assert (document.id, document.text, document.date) == ("2", "wet\n\ntorn", "2024-02-01")


def test_an_append_without_the_text_column_says_so():
    earlier = read("a.csv", "text\nlate\n").read_as
    assert "'body' was read as the text" in read("b.csv", "body\nlost\n", earlier=earlier).warnings


JUNE = [f"0{day}/06/2024" for day in range(1, 7)]


def test_a_stray_date_does_not_flip_its_column():
    data = dated(*JUNE, "06/13/2024")
    problem = refusal("a.csv", data)
    assert problem.field == "date_order"
    assert "looks day-first, but '06/13/2024' at line 8" in problem.detail
    earlier = read("a.csv", dated("31/05/2024")).read_as
    result = read("b.csv", data, earlier=earlier)
    assert result.each("date") == [*(f"2024-06-0{day}" for day in range(1, 7)), None]
    assert "'06/13/2024' at line 8" in result.warnings


@pytest.mark.parametrize("n_doubtful", [0, 1200])
def test_a_stray_date_is_outvoted(n_doubtful):
    result = read("a.csv", dated("06/13/2024", *JUNE[:1] * n_doubtful, *["14/06/2024"] * 10))
    assert (result.read_as.date_order, result.documents[0].date) == ("dmy", None)


def test_an_append_that_is_plainly_in_the_other_order_is_read_in_it():
    earlier = read("a.csv", dated("31/05/2024")).read_as
    data = dated(*(f"06/{day}/2024" for day in range(1, 14)))
    assert read("b.csv", data, earlier=earlier).documents[1].date == "2024-06-02"
