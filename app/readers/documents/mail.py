"""E-mails, one in a file or a mailbox of them: the subject and body are the text."""

import email
import email.header
import email.utils
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.message import Message
from email.policy import Compat32
from itertools import chain

from app.core.documents import MAX_ID_CHARS, digest
from app.readers.context import Notes, ReadContext, Row, Table, library_faults, unreadable
from app.readers.dates.spellings import parse_date
from app.readers.decoding import decode_labelled
from app.readers.documents.markup import page_text
from app.readers.source import Source

# Not every program escapes a body's "From ", so the line must have the envelope's time too.
_ENVELOPE = re.compile(rb"From \S* +(\w{3},? .{0,40}\d:\d\d.{0,40}\d{4}.{0,40}?)\r?\n|From \r?\n")
_HEADER = re.compile(rb"[\w-]+:")
_HEADERS = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
_BOM = b"\xef\xbb\xbf"
_MAX_HEADER_CHARS = 10_000


class _ShortHeaders(Compat32):
    """Cuts long headers, since Python takes quadratic time over their parameters."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_MAX_HEADER_CHARS]


def mail_format(source: Source) -> str | None:
    head = source.head(2**15).removeprefix(_BOM).lstrip()
    if (envelope := _ENVELOPE.match(head)) and _HEADER.match(head, envelope.end()):
        return "mbox"
    headers = _HEADERS.match(head)
    is_mail = headers and re.search(rb"(?im)^(?:message-id|mime-version):", headers[0])
    return "eml" if is_mail and re.search(rb"(?im)^from:", head) else None


def read_mail(source: Source, context: ReadContext) -> Table:
    context.check_whole(source.size, source.label)
    mail = _parsed(source.head(source.size).removeprefix(_BOM).lstrip(), source.label)

    def rows(notes: Notes) -> Iterator[Row]:
        if source.size:
            cells = _cells(mail, source.label, context, notes)
            yield Row(source.label, {"file": source.name} | cells)

    return Table.fixed("eml", rows, id_column="file", date_column="date")


def read_mailbox(source: Source, context: ReadContext) -> Table:
    def rows(notes: Notes) -> Iterator[Row]:
        seen: dict[int, int] = {}  # the digest of each id, to that of its text
        for place, received, data in _mails(source, context):
            mail = _parsed(data, place)
            cells = _cells(mail, place, context, notes)
            cells["date"] = cells["date"] or parse_date(received) or ""
            own_id = _header(mail, "message-id", context).strip("<> ")[:MAX_ID_CHARS]
            earlier = seen.get(digest(own_id)) if own_id else None
            if earlier == digest(cells["text"]):
                notes.count("mail_copies", "Second copies of a mail are skipped", place)
                continue
            seen.setdefault(digest(own_id), digest(cells["text"]))
            if labels := _header(mail, "x-gmail-labels", context):
                cells["folders"] = labels
            yield Row(place, {"message_id": own_id if earlier is None else ""} | cells)

    return Table.fixed("mbox", rows, id_column="message_id", date_column="date")


def _mails(source: Source, context: ReadContext) -> Iterator[tuple[str, str, bytes]]:
    """Yield each mail's place, envelope time and bytes. The `mailbox` module would need a path."""
    place, received, data = "", "", bytearray()
    longest = context.limits.max_whole_file_bytes
    with source.open() as stream:
        lines = iter(lambda: stream.readline(longest + 1), b"")
        for number, line in enumerate(chain(lines, [b""]), 1):
            envelope = _ENVELOPE.fullmatch(line.removeprefix(_BOM))
            if envelope or not line:
                if data:
                    yield place, received, bytes(data)
                place, data = f"the mail at line {number} of {source.label}", bytearray()
                received = (envelope[1] or b"").decode("ascii", "ignore") if envelope else ""
            elif place:
                data += line[1:] if line[:1] == b">" and re.match(rb">+From ", line) else line
                if len(data) > longest:
                    context.check_whole(len(data), place)
            elif line.strip():
                detail = f"{source.label} does not start with `From `, as a mailbox does."
                raise unreadable(detail, field="format")


def _parsed(data: bytes, place: str) -> Message:
    with library_faults(place, "an e-mail"):
        return email.message_from_bytes(data, policy=_ShortHeaders())


def _cells(mail: Message, place: str, context: ReadContext, notes: Notes) -> dict[str, str]:
    with library_faults(place, "an e-mail"):
        if any(map(_is_attached, mail.walk())):
            notes.count("attachments", "Attachments are left out", place)
        sent = _header(mail, "date", context)
        with suppress(ValueError, OverflowError):
            sent = email.utils.parsedate_to_datetime(sent).isoformat()
        text = f"{_header(mail, 'subject', context)}\n\n{_body(mail, context)}".strip()
        return {"date": sent, "from": _header(mail, "from", context), "text": text}


def _header(mail: Message, name: str, context: ReadContext) -> str:
    raw = next((value for key, value in mail.raw_items() if key.lower() == name), "")
    data = raw.encode("ascii", "surrogateescape")
    # Latin-1 carries raw bytes through `decode_header` unchanged.
    written = re.sub(r"\r?\n", "", data.decode("latin-1"))
    words = [(written, None)]
    with suppress(HeaderParseError):
        words = email.header.decode_header(written)
    label = next(filter(None, mail.get_charsets()), None)
    pieces = []
    for word, own in words:
        data = word.encode("latin-1") if isinstance(word, str) else word
        is_plain = own is None and data.isascii() and b"\x1b" not in data
        pieces.append(data.decode() if is_plain else decode_labelled(data, own or label, context))
    return "".join(pieces).strip()


def _body(part: Message, context: ReadContext) -> str:
    if _is_attached(part):
        return ""
    if part.is_multipart():
        parts = [each for each in part.get_payload() if isinstance(each, Message)]
        if part.get_content_subtype() != "alternative":
            return "\n\n".join(filter(None, (_body(each, context) for each in parts)))
        parts.sort(key=lambda each: each.get_content_type() != "text/plain")
        return next(filter(None, (_body(each, context) for each in parts)), "")
    if packing := part["content-transfer-encoding"]:  # a space after it would leave it packed
        part.replace_header("content-transfer-encoding", str(packing).strip())
    data = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(data, bytes):
        return ""
    written = decode_labelled(data, part.get_content_charset(), context).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":  # RFC 3676: a last space joins lines
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        written = re.sub(r"(?<!\n--) \n(?!>)", joint, written)
    return page_text(written) if part.get_content_subtype() == "html" else written.strip()


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"
