import base64
from email.message import EmailMessage

import pytest

from tests.readers.support import as_zip, read

BODY = "Das Paket für Müller kam spät. " * 4 + "Danke"


@pytest.mark.parametrize(
    ("content", "how"),
    [
        (BODY, {"cte": "quoted-printable", "charset": "iso-8859-1"}),
        (BODY, {"cte": "8bit"}),
        (f"<p>{BODY}</p>", {"cte": "base64", "subtype": "html"}),
    ],
)
def test_a_saved_mail_is_its_subject_and_body(content, how):
    message = EmailMessage()
    message["Subject"], message["From"] = "Verspätung", "ann@example.com"
    message["Date"] = "Mon, 4 Mar 2024 10:00:00 +0100"
    message.set_content(content, **how)
    message.add_attachment(b"\0\1" * 99, "image", "png", filename="box.png")
    result = read("a.eml", bytes(message))
    [document] = result.documents
    assert (document.text, document.date) == (f"Verspätung\n\n{BODY}", "2024-03-04T09:00:00Z")
    assert (document.id, document.metadata) == ("a.eml", {"from": "ann@example.com"})
    assert "Attachments are left out" in result.warnings


def test_a_mail_without_a_date_or_a_charset():
    assert read("a.eml", f"Subject: Hallo\n\n{BODY}").each("text") == [f"Hallo\n\n{BODY}"]


def mail(body, charset="utf-8", subject=b"Hi", more=b""):
    kind = f"Content-Type: text/plain; charset={charset}\n".encode()
    return (
        b"From: ann@example.com\nSubject: " + subject + b"\n" + more + kind + b"\n" + body + b"\n"
    )


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "พัสดุยังไม่มา…"),
        ("gb2312", "gb18030", "朱镕基的包裹 𠀀"),
        ("ks_c_5601-1987", "cp949", "똠방각하 소포"),
        ("iso-8859-1", "cp1252", "It’s “late” – €5"),
        ("shift_jis", "cp932", "①荷物が届かない"),
        ("iso-2022-jp", "iso2022_jp", "荷物が届かない"),
        ("utf-8", "cp1252", "Größe für März"),
        ("us-ascii", "utf-8", "Größe für März"),
        ("unknown-8bit", "cp1251", "Посылка не пришла, я хочу вернуть деньги"),
    ],
)
def test_a_label_means_what_mail_programs_mean_by_it(label, codec, text):
    data = text.encode(codec)
    for subject in (b"=?%b?B?%b?=" % (label.encode(), base64.b64encode(data)), data):
        assert read("a.eml", mail(data, label, subject)).each("text") == [f"{text}\n\n{text}"]


def test_a_body_in_several_parts_is_read_whole():
    message = EmailMessage()
    message.set_content("Above the pic \nture", params={"format": "flowed", "delsp": "yes"})
    message.add_attachment(b"\0\1", "image", "png", disposition="inline")
    message.add_attachment("Below it", disposition="inline")
    message.add_attachment("A log", filename="log.txt")
    assert read("a.eml", bytes(message)).each("text") == ["Above the picture\n\nBelow it"]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "takeout.zip"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailbox_gives_each_mail_once_in_its_own_encoding(name, line_end):
    dated = b"Message-ID: <1@example.com>\nDate: Mon, 4 Mar 2024 10:00:00 +0100\n"
    first = mail("Спасибо\n\n>From Ann\n\nFrom now on, call".encode("cp1251"), "cp1251", more=dated)
    mails = [first, mail("Café".encode(), more=b"Message-ID: <2@example.com>\n"), first]
    data = b"".join(b"From 17@xxx Wed Mar 13 09:05:07 +0000 2024\n%b\n" % each for each in mails)
    data = data.replace(b"\n", line_end)
    result = read(name, as_zip({"Mail/All.mbox": data}) if name.endswith("zip") else data)
    assert [(each.id, each.date, each.text) for each in result.documents] == [
        ("1@example.com", "2024-03-04T09:00:00Z", "Hi\n\nСпасибо\n\nFrom Ann\n\nFrom now on, call"),
        ("2@example.com", "2024-03-13T09:05:07Z", "Hi\n\nCafé"),
    ]
    assert result.each("metadata") == [{"from": "ann@example.com"}] * 2


def test_a_space_after_a_header_does_not_leave_the_body_packed():
    data = mail(base64.b64encode(b"late"), more=b"Content-Transfer-Encoding: base64 \n")
    assert read("a.eml", data).each("text") == ["Hi\n\nlate"]
