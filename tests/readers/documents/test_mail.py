from email.message import EmailMessage

import pytest

from tests.readers.support import read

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
    assert "Attachments were left out" in result.warnings


def test_a_mail_without_a_date_or_a_charset():
    assert read("a.eml", f"Subject: Hallo\n\n{BODY}").each("text") == [f"Hallo\n\n{BODY}"]
