"""An e-mail as mail programs save it: its subject and body are the text."""

import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage

from app.readers.context import Notes, ReadContext, Row, Table, library_faults
from app.readers.decoding import Text
from app.readers.documents.markup import page_text
from app.readers.options import ReadAs


def read_mail(text: Text, context: ReadContext) -> Table:
    source = text.source
    context.check_whole(source.size, source.label)
    with library_faults(source.label, "an e-mail"):
        message = email.message_from_bytes(source.head(source.size), policy=email.policy.default)
        sent = message["date"] and message["date"].datetime
        cells = {
            "file": source.name,
            "date": sent.isoformat() if sent else "",
            "from": str(message["from"] or ""),
            "text": f"{message['subject'] or ''}\n\n{_body(message, text.encoding)}".strip(),
        }
        has_attachments = any(True for _ in message.iter_attachments())

    def rows(notes: Notes) -> Iterator[Row]:
        if has_attachments:
            notes.count("Attachments were left out", source.label)
        yield Row(source.label, cells)

    read_as = ReadAs(format="eml", text_columns=["text"], id_column="file", date_column="date")
    return Table(read_as, rows, has_fixed_roles=True)


def _body(message: EmailMessage, encoding: str) -> str:
    if (part := message.get_body(("plain", "html"))) is None:
        return ""
    part.set_param("charset", part.get_content_charset(encoding))
    written = str(part.get_content()).replace("\r\n", "\n")
    return page_text(written) if part.get_content_subtype() == "html" else written
