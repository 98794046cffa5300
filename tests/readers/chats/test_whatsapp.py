import pytest

from tests.readers.support import as_pdf, as_zip, read, refusal

STARTS = [
    "3/13/24, 9:05\u202fPM - ",
    "13/03/2024, 21:05 - ",
    "13.03.24, 21:05 - ",
    "13.03.24,\xa021:05\xa0-\xa0",
    "13/3/2024, 9:05 p.\xa0m. - ",
    "13/03/2024 à 21:05 - ",
    "13-03-2024 21:05 - ",
    "13/03/24 21.05 - ",
    "13.3.2024 klo 21.05 - ",
    "2024-03-13, 9:05 p.m. - ",
    "2024-03-13 21 h 05 - ",
    "[2024-03-13, 21 h 05 min 00 s] ",
    "13/03/2024, 9:05 in the evening - ",
    "13/03/24, 9:05 da noite - ",
    "13/3/24, 9:05 de la noche - ",
    "13.03.24, 9:05 abends - ",
    "13/03/24 9.05 malam - ",
    "2024/3/13 晚上9:05 - ",
    "2024. 3. 13. 오후 9:05 - ",
    "2024년 3월 13일 오후 9:05 - ",
    "١٣\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
    "[3/13/24, 9:05:00\u202fPM] ",
    "[13.03.24, 21:05:00] ",
    "[13/03/2024 21.05.00] ",
    "[2024/3/13 下午9:05:00] ",
    "[21:05, 13/03/2024] ",
    "13/03/2024 21:05:00: ",
]


def chat(start, *rests):
    return "".join(f"{start}{rest}\r\n" for rest in rests)


@pytest.mark.parametrize("start", STARTS)
def test_each_message_is_a_document_in_any_locale(start):
    long = "Note: it is late\n\n12/03/2024 - ordered\n10:30 - called"
    data = chat(start, "Ann added Bo", f"Ann Lee: {long}", "\u202a+44 7700 900123\u202c: Sorry")
    result = read("team.txt", data)
    assert result.each("text") == [long, "Sorry"]
    assert result.each("date") == ["2024-03-13T21:05:00Z"] * 2
    assert result.each("metadata") == [
        {"sender": sender, "chat": "team"} for sender in ("Ann Lee", "+44 7700 900123")
    ]


@pytest.mark.parametrize(
    ("clock", "hour"),
    [("12:05 at night", 0), ("2:05 nachts", 2), ("12:05 da tarde", 12), ("9:05 da manhã", 9)],
)
def test_the_part_of_the_day_settles_the_hour(clock, hour):
    data = chat(f"13/03/2024, {clock} - ", "Ann: late")
    assert read("a.txt", data).each("date") == [f"2024-03-13T{hour:02}:05:00Z"]


def test_what_android_wrote_itself_is_left_out():
    notices = [
        'Ann changed the subject from "Shop" to "Shop: help"',
        *("Ann: <Media omitted>", "Ann: <Medien ausgeschlossen>", "Ann: <Без медиафайлов>"),
        *("Ann: This message was deleted", "Ann: Se eliminó este mensaje.", "Ann: null", "Ann:"),
        "Ann: IMG-20240313-WA0001.jpg (archivo adjunto)",
        "Ann: location: https://maps.google.com/?q=51.5,-0.1",
    ]
    kept = {
        "IMG-20240313-WA0002.jpg (file attached)\nThe torn box": "The torn box",
        "It is late <This message was edited>": "It is late",
        "POLL:\nWhich day?\nOPTION: Monday (2 votes)": "Which day?\nMonday",
        **{said: said for said in ("Mail <ann@example.com>", "Try shop.com (it is cheaper)")},
    }
    data = chat(STARTS[1], *notices, *(f"Bo: {written}" for written in kept))
    assert read("a.txt", data).each("text") == list(kept.values())


def test_an_iphones_zip_gives_its_messages_and_not_its_attachments():
    start = "[13.03.24, 21:05:00] "
    data = chat(start, "Shop: \u200eNachrichten sind verschlüsselt.", "~\u202fAnn: Zu spät")
    data += chat(
        f"\u200e{start}",
        "Bo: \u200eBild weggelassen",
        "Bo: Der Karton \u200eBild weggelassen",
        "Bo: Plan.pdf • \u200e3 Seiten \u200eDokument weggelassen",
        "Bo: Rechnung.pdf • \u200e1 Seite \u200e<Anhang: 0007-Rechnung.pdf>",
    )
    files = {"_chat.txt": data, "0007-Rechnung.pdf": as_pdf("Total"), "notes.txt": "Mine"}
    result = read("Shop.zip", as_zip(files))
    assert result.each("text") == ["Zu spät", "Der Karton", "Mine"]
    assert result.documents[0].metadata == {"sender": "Ann", "chat": "Shop"}
    assert [file.name for file in result.read_as.unread_files] == ["0007-Rechnung.pdf"]


def days(*written):
    return "".join(chat(f"{day}, 09:05 - ", "Ann: Hi") for day in written)


@pytest.mark.parametrize(
    "written", [("11/03/24", "02/04/24"), ("03/11/24", "04/02/24"), ("24/03/11", "24/04/02")]
)
def test_the_order_of_the_messages_settles_that_of_their_dates(written):
    dates = read("a.txt", days(*written)).each("date")
    assert dates == ["2024-03-11T09:05:00Z", "2024-04-02T09:05:00Z"]


def test_dates_that_follow_each_other_in_both_orders_ask():
    data = days("01/03/24", "02/03/24")
    assert refusal("a.txt", data).field == "date_order"
    assert read("a.txt", data, date_order="mdy").documents[1].date == "2024-02-03T09:05:00Z"


@pytest.mark.parametrize("rest", ["The customer called about a parcel", "ERROR: no disk"])
def test_a_diary_or_a_log_is_no_chat(rest):
    assert read("a.txt", chat(STARTS[1], rest, rest)).read_as.format == "lines"


def test_a_chat_and_plain_lines_can_be_appended_to_each_other():
    lines, messages = read("a.txt", "late\nlost\n"), read("b.txt", days("13/03/24"))
    assert read("b.txt", days("13/03/24"), earlier=lines.read_as).documents == messages.documents
    assert read("a.txt", "late\nlost\n", earlier=messages.read_as).documents == lines.documents
