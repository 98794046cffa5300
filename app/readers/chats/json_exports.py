"""The JSON exports of Slack, Telegram and Messenger, read one message at a time.

The first message of a file shows which of the three apps wrote it.
"""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime, timezone
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from app.core.errors import Problem
from app.readers.chats.messages import ChatMessage, chat_table
from app.readers.context import ReadContext, Table, unreadable
from app.readers.dates.spellings import parse_date
from app.readers.decoding import Text
from app.readers.documents.markup import unescaped
from app.readers.tables.json_stream import JsonStream, open_json

_LISTS_OF_CHATS = ("chats", "left_chats", "list")  # in the export of a whole Telegram account
_MAY_BE_ONE = re.compile(r'"(?:messages|ts|about|personal_information)"\s*:')
_SLACK_TIME = re.compile(r"\d{9,10}\.\d+")

# The other subtypes are notices, or the records of edits to a message that is there too.
_SLACK_WRITTEN = (
    "",
    "bot_message",
    "me_message",
    "thread_broadcast",
    "reply_broadcast",
    "file_share",
)
_SLACK_REFERENCE = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")

_MESSENGER_NOT_WRITTEN = ("is_unsent", "isUnsent", "users")
# Meta puts these where a message's text would be, with nothing else to tell them by.
_MESSENGER_NOTICE = re.compile(
    r"(?:sent|shared) (?:an? |\d+ )(?:attachment|link|photo|video|voice message|GIF|sticker|story"
    r"|live location|location)s?\.|[Rr]eacted \S+ to your message|[Ll]iked a message"
    r"|unsent a message\.?|(?:joined|left|created) the (?:group|call|video chat)\."
    r"|(?:added|removed) .+ (?:to|from) the group\.|named the group .+\."
    r"|changed the (?:group photo|chat theme|theme to .+)\.|set the (?:nickname for|emoji to) .+\."
    r"|started an? (?:call|audio call|video chat)\.?|(?:Audio call|Video chat) ended"
    r"|are now connected on Messenger\.?"
)


class _Entry(NamedTuple):
    place: str
    chat: dict[str, Any]  # the chat's own fields, as far as they have been read
    message: dict[str, Any]


def json_chat_format(text: Text, head: str) -> str | None:
    if not (head.lstrip().startswith(("{", "[")) and _MAY_BE_ONE.search(head)):
        return None
    with suppress(Problem), closing(_all_entries(text)) as found:  # the JSON reader reports faults
        for entry in found:
            return _app_of(entry.message)
    return None


def _entries(text: Text, name: str) -> Iterator[_Entry]:
    """Yield the messages, refusing a file whose first is not as the app `name` writes them."""
    for index, entry in enumerate(_all_entries(text)):
        if index == 0 and _app_of(entry.message) != name:
            detail = f"{entry.place} is no {name} message. Set `format` to what the file is."
            raise unreadable(detail, field="format")
        yield entry


def _whole_chats(text: Text, name: str) -> Callable[[], Iterator[_Entry]]:
    """Like `_entries`, but a first pass finds the chat's fields that follow its messages."""
    chats = [next(own).chat for _, own in groupby(_entries(text, name), lambda e: id(e.chat))]

    def completed() -> Iterator[_Entry]:
        for chat, (_, own) in zip(
            chats, groupby(_entries(text, name), lambda e: id(e.chat)), strict=True
        ):
            yield from (entry._replace(chat=chat) for entry in own)

    return completed


def _string(holder: Any, *keys: str) -> str:
    """Return the first of these fields that holds text."""
    values = map(holder.get, keys) if isinstance(holder, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _app_of(message: dict[str, Any]) -> str | None:
    kind, keys = message.get("type"), message.keys()
    if kind == "message" and _SLACK_TIME.fullmatch(_string(message, "ts")):
        return "slack"
    is_telegrams = keys & {"text_entities", "date_unixtime", "from_id", "actor_id", "actor"}
    if kind in ("message", "service") and "date" in keys and is_telegrams:
        return "telegram"
    if keys >= {"sender_name", "timestamp_ms"} or keys >= {"senderName", "timestamp", "isUnsent"}:
        return "messenger"
    return None


def _all_entries(text: Text) -> Generator[_Entry, None, None]:
    with open_json(text) as values:
        yield from _messages(values, {}) if values.peek() == "[" else _chats(values)
        values.expect_end()


def _chats(values: JsonStream) -> Iterator[_Entry]:
    if values.peek() == "[":
        for _ in values.items():
            yield from _chats(values)
        return
    chat: dict[str, Any] = {}
    for key in values.fields():
        if key == "messages":
            yield from _messages(values, chat)
        elif key in _LISTS_OF_CHATS:
            yield from _chats(values)
        elif values.peek() == "[":
            values.skip_array()
        elif (value := values.value()) and key in ("id", "name", "title", "threadName"):
            chat[key] = value


def _messages(values: JsonStream, chat: dict[str, Any]) -> Iterator[_Entry]:
    for _ in values.items():
        place = values.place()
        if not isinstance(message := values.value(), dict):
            raise unreadable(f"{place} holds no message.", field="format")
        yield _Entry(place, chat, message)


def read_slack(text: Text, context: ReadContext) -> Table:
    """Read one day of one channel. An export has a folder for each channel."""
    channel, names = PurePosixPath(text.source.name).parent.name, context.slack_names

    def messages() -> Iterator[ChatMessage]:
        for place, _, message in _entries(text, "slack"):
            time, user = _string(message, "ts"), _string(message, "user", "bot_id")
            sender = (
                names.get(user)
                or _string(message.get("user_profile"), "real_name", "name")
                or _string(message, "username")
                or _string(message.get("bot_profile"), "name")
            )
            said = (
                _without_slack_markup(_slack_text(message), names)
                if _string(message, "subtype") in _SLACK_WRITTEN
                else ""
            )
            date, own_id = parse_date(time) or time, f"{channel}/{time}".lstrip("/")
            yield ChatMessage(place, date, sender or user, channel, said, own_id)

    return chat_table("slack", text, messages)


def listed_names(text: Text) -> Iterator[tuple[str, str]]:
    """Yield the ids and names in Slack's list of users or of channels."""
    with open_json(text) as values:
        for _ in values.items():
            if own_id := _string(item := values.value(), "id"):
                name = _string(item.get("profile"), "real_name") or _string(
                    item, "real_name", "name"
                )
                yield own_id, name


def _slack_text(message: dict[str, Any]) -> str:
    """Return the text, or else the attachments, in which apps post reviews or tickets."""
    attachments = message.get("attachments")
    quoted = attachments if isinstance(attachments, list) else []
    return _string(message, "text") or "\n".join(
        _string(each, "text", "fallback") for each in quoted
    )


def _without_slack_markup(said: str, names: Mapping[str, str]) -> str:
    def shown(reference: re.Match[str]) -> str:
        sign, target, label = reference.groups()
        if sign == "!":
            return label or f"@{target}"
        return sign + (names.get(target) or label or target)

    return unescaped(_SLACK_REFERENCE.sub(shown, said))


def read_telegram(text: Text, context: ReadContext) -> Table:
    """Read Telegram Desktop's `result.json`, of one chat or of a whole account."""
    entries = _whole_chats(text, "telegram")

    def messages() -> Iterator[ChatMessage]:
        for place, chat, message in entries():
            said = _telegram_text(message) if message.get("type") == "message" else ""
            # A message's number is its own only within its chat.
            own_id = f"{chat['id']}/{message['id']}" if "id" in chat and "id" in message else None
            sender = _string(message, "from", "from_id")
            yield ChatMessage(
                place, _telegram_date(message), sender, _string(chat, "name"), said, own_id
            )

    return chat_table("telegram", text, messages)


def _telegram_text(message: dict[str, Any]) -> str:
    """Return the text, which is a list of pieces if it has links or styles."""
    pieces = message.get("text")
    if not isinstance(pieces, list):
        return _string(message, "text") or _string(message.get("poll"), "question")
    return "".join(piece if isinstance(piece, str) else _string(piece, "text") for piece in pieces)


def _telegram_date(message: dict[str, Any]) -> str:
    """Return `date`, the exporting computer's time, in the zone that the Unix time reveals."""
    written = _string(message, "date")
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        moment = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        clock, written = written, moment.isoformat()
        offset = datetime.fromisoformat(clock).replace(tzinfo=UTC) - moment
        if offset.seconds % 60 == 0:
            return moment.astimezone(timezone(offset)).isoformat()
    return written


def read_messenger(text: Text, context: ReadContext) -> Table:
    """Read Meta's download of Messenger or Instagram, or the app's own of encrypted chats."""
    entries = _whole_chats(text, "messenger")

    def messages() -> Iterator[ChatMessage]:
        for place, chat, message in entries():
            title = _decoded(_string(chat, "title", "threadName"))
            sender = _decoded(_string(message, "sender_name", "senderName"))
            moment = str(message.get("timestamp_ms") or message.get("timestamp") or "")
            yield ChatMessage(
                place, parse_date(moment) or moment, sender, title, _messenger_text(message, sender)
            )

    return chat_table("messenger", text, messages)


def _messenger_text(message: dict[str, Any], sender: str) -> str:
    said = _decoded(_string(message, "content", "text"))
    subjects = (f"{name} " for name in (sender, sender.partition(" ")[0], "You"))
    rest = said.removeprefix(next(filter(said.startswith, subjects), "")).strip()
    if "share" in message:  # Instagram names its sender in another way than `sender_name`
        rest = re.sub(r"^.{0,80} (?=sent an attachment\.$)", "", rest)
    is_notice = len(rest) < 300 and _MESSENGER_NOTICE.fullmatch(rest)
    is_call = "call_duration" in message
    return "" if is_notice or is_call or any(map(message.get, _MESSENGER_NOT_WRITTEN)) else said


def _decoded(written: str) -> str:
    """Undo Meta's encoding, which writes each byte of UTF-8 as a character."""
    with suppress(UnicodeError):
        return written.encode("latin-1").decode()
    return written
