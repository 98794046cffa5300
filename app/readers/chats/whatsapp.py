"""WhatsApp's "Export chat", whose dates and notices follow the phone's language.

Android writes `13/03/2024, 09:05 - Ann: text`, and iOS `[13/03/2024, 09:05:07] Ann: text`.
"""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, groupby, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from app.readers.chats.messages import ChatMessage, chat_table
from app.readers.context import ReadContext, Table, unreadable
from app.readers.dates.order import find_date_order
from app.readers.dates.spellings import needs_order, parse_date
from app.readers.decoding import Text
from app.readers.options import DateOrder
from app.readers.source import Source

_MARKS = "\u200e\u200f"  # iOS puts one before whatever the app wrote itself
_DIRECTIONS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_STAMP = r"((?=[^\]]{0,40}\d(?:[:.]|\s?h\s?)\d\d)(?=[^\]]{0,24}\d\D{1,2}\d+\D{1,2}\d)[^\]]{10,40}?)"
_STYLES = (
    re.compile(rf"[{_MARKS}]*\[{_STAMP}\]:?\s"),
    re.compile(rf"(?=[{_MARKS}]*\d){_STAMP}\s[-–]\s"),
    re.compile(rf"(?=[{_MARKS}]*\d){_STAMP}: "),  # iOS, before 2018
)
_SENDER = re.compile(r"(.{1,100}?)(?::\s|:$|：)")
_FILE = (
    r"[^<>\n]{1,250}\.(?i:jpe?g|png|webp|gif|mp[34]|opus|m4a|vcf|pdf|(?:doc|xls|ppt)x?|txt|csv|zip)"
)
_ATTACHED = re.compile(  # `<attached: a.jpg>` on iOS, and `a.jpg (file attached)` on Android
    rf"[{_MARKS}]?<[^<>:]{{1,30}}: ?({_FILE})>|^({_FILE}) \([^\W\d]+(?: [^\W\d]+)?\)(?:\n|$)"
)
_FILE_NAME = re.compile(rf"{_FILE}(?: • [^\n]*)?\s*")
_ASIDE = re.compile(  # such as <Media omitted>, or <This message was edited> after a text
    rf"^<[^<>@/=\n]{{2,50}}>$|[{_MARKS}]?<[^\W\d]+(?: [^\W\d]+){{1,6}}\.?>$", re.MULTILINE
)
# These have no mark on Android.
_NOTICE = re.compile(
    r"null|(?:image|video|audio|sticker|gif|document|contact card) omitted"
    r"|missed (?:group )?(?:voice|video) call|waiting for this message|live location shared"
    r"|[^:\n]{2,20}: https://maps\.google\.com/\S+|messages and calls are end-to-end encrypted\..*"
    r"|this message was deleted|you deleted this message"
    r"|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    r"|se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje"
    r"|ce message a été supprimé|vous avez supprimé ce message"
    r"|(?:essa |esta )?mensagem (?:foi )?apagada|você apagou es[st]a mensagem"
    r"|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    r"|dit bericht is verwijderd|(?:u|je) hebt dit bericht verwijderd"
    r"|данное сообщение удалено|вы удалили данное сообщение"
    r"|bu mesaj silindi|bu mesajı sildiniz|pesan ini (?:telah )?dihapus|anda menghapus pesan ini"
)
_POLL = re.compile(r"^OPTION: (.*) \(\d+ votes?\)$", re.MULTILINE)
_MAX_DAYS_BACK = 2  # as after a flight, or when a message waited to be sent
_CLOSER = 4


class _Entry(NamedTuple):
    place: str
    stamp: str
    rest: str  # the sender, if there is one, and the message
    is_marked: bool


def is_whatsapp(source: Source, lines: list[str]) -> bool:
    """Whether the lines have dates and senders. A log's have dates too, but few senders."""
    if not lines or (style := _style(lines[0])) is None:
        return False
    rests = [line[found.end() :] for line in lines if (found := _start(style, line))]
    senders = [sender for rest in rests if (sender := _parted(rest)[0])]
    if re.search(r"whatsapp|(?:^|/)_chat\b", f"{source.name} {lines[0]}", re.IGNORECASE):
        return bool(senders)
    is_log = 2 * sum(bool(re.search(r"ERROR|WARN|INFO|DEBUG", s)) for s in senders) > len(senders)
    return 2 * len(senders) >= len(rests) and not is_log


def read_whatsapp(text: Text, context: ReadContext) -> Table:
    source = text.source
    chat = PurePosixPath(source.name).stem
    if chat == "_chat":  # iOS names the zip instead
        chat = PurePosixPath(source.name).parent.name or PurePosixPath(source.archive).stem

    def messages() -> Iterator[ChatMessage]:
        for entry in _entries(text):
            sender, body = _parted(entry.rest)
            said = _said(body, is_marked=entry.is_marked) if sender else ""
            yield ChatMessage(entry.place, entry.stamp, sender, chat, said)

    table = chat_table("whatsapp", text, messages)
    stamps = ((entry.place, entry.stamp) for entry in _entries(text))
    table.read_as.date_order = (
        context.options.date_order
        or _chronological_order(text)
        or (None if context.options.date_column else find_date_order("date", stamps, context))
    )
    return table


def attached_names(text: Text) -> set[str]:
    """Return the names of the files that were sent in the chat."""
    found = (_ATTACHED.search(_parted(entry.rest)[1]) for entry in _entries(text))
    return {_DIRECTIONS.sub("", each[1] or each[2]) for each in found if each}


def _style(line: str) -> re.Pattern[str] | None:
    return next((style for style in _STYLES if _start(style, line)), None)


def _start(style: re.Pattern[str], line: str) -> re.Match[str] | None:
    found = style.match(line)
    return found if found and (parse_date(found[1], "dmy") or parse_date(found[1], "mdy")) else None


def _entries(text: Text) -> Iterator[_Entry]:
    """Yield the messages. Each runs to the next line that starts as the file's first does."""
    style, start, first, lines, n_chars = None, None, 0, list[str](), 0
    for number, line in enumerate(chain(text.lines(), [""]), 1):
        if style is None and line.strip() and (style := _style(line)) is None:
            detail = f"{text.place(number)} does not start with a date, as WhatsApp's lines do."
            raise unreadable(detail, field="format")
        found = _start(style, line) if style else None
        if found or not line:
            if start:
                stamp = " ".join(_DIRECTIONS.sub("", start[1]).split())
                is_marked = start[0][0] in _MARKS and "[" in start[0]
                yield _Entry(text.place(first), stamp, "\n".join(lines).rstrip(), is_marked)
            start, first, lines, n_chars = found, number, [], 0
        lines.append(line[found.end() if found else 0 :].rstrip("\r\n"))
        if (n_chars := n_chars + len(line)) > text.limits.max_row_chars:
            raise text.limits.exceeded("max_row_chars", f"The message at {text.place(first)}")


def _parted(rest: str) -> tuple[str, str]:
    """Split off the sender. The app's own notices have none, though they may quote a colon."""
    named = _SENDER.match(rest.partition("\n")[0])
    if not named or len(re.findall('["“”„«»]', named[1])) % 2:
        return "", rest
    return " ".join(_DIRECTIONS.sub("", named[1]).lstrip("~").split()), rest[named.end() :]


def _said(body: str, *, is_marked: bool) -> str:
    """Return what the sender wrote, including a caption, without what the app added."""
    if attached := _ATTACHED.search(body):
        caption = (body[: attached.start()] + body[attached.end() :]).strip()
        body = "" if _FILE_NAME.fullmatch(caption) else caption
    elif is_marked and (cut := max(map(body.rfind, _MARKS))) >= 0:
        body = "" if _FILE_NAME.fullmatch(body[:cut]) else body[:cut]
    body = _ASIDE.sub("", body).strip()
    if body.lstrip(_MARKS).startswith("POLL:\n"):
        return _POLL.sub(r"\1", _DIRECTIONS.sub("", body).removeprefix("POLL:\n"))
    is_notice = len(body) < 300 and _NOTICE.fullmatch(body.lower().strip(". "))
    return "" if is_notice or body.startswith("\u200e") else body


def _chronological_order(text: Text) -> DateOrder | None:
    """Return the date order in which the days follow each other, if only one does."""
    days = (re.search(r"\d+([-/.]) ?\d+\1 ?\d{2,4}", entry.stamp) for entry in _entries(text))
    written = [day for day, _ in groupby(day[0] for day in days if day)]
    if not written or not needs_order(written[0]):
        return None
    spans: dict[DateOrder, int] = {}
    for order in ("dmy", "mdy", "ymd"):
        read = [date.fromisoformat(iso) for day in written if (iso := parse_date(day, order))]
        is_steady = all((a - b).days <= _MAX_DAYS_BACK for a, b in pairwise(read))
        if len(read) == len(written) and is_steady:
            spans[order] = (read[-1] - read[0]).days
    # Few phones put a short year first, so that takes days which would otherwise be years apart.
    year_first = spans.pop("ymd", None)
    if year_first is not None and all(_CLOSER * year_first < span for span in spans.values()):
        return "ymd"
    return next(iter(spans)) if len(spans) == 1 else None
