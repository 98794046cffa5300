"""Finding the messages in a JSON export, one at a time, and telling which app wrote them."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import groupby
from typing import Any, NamedTuple

from app.core.errors import Problem
from app.readers.context import unreadable
from app.readers.decoding import Text
from app.readers.tables.json_stream import JsonStream

_LISTS_OF_CHATS = ("chats", "left_chats", "list")  # in the export of a whole Telegram account
_MAY_BE_ONE = re.compile(r'"(?:messages|ts|about|personal_information)"\s*:')
_SLACK_TIME = re.compile(r"\d{9,10}\.\d+")


class Entry(NamedTuple):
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


def entries(text: Text, name: str) -> Iterator[Entry]:
    """Refuses a file whose first message is not as the app `name` writes them."""
    for index, entry in enumerate(_all_entries(text)):
        if index == 0 and _app_of(entry.message) != name:
            detail = f"{entry.place} is no {name} message. Set `format` to what the file is."
            raise unreadable(detail, field="format")
        yield entry


def whole_chats(text: Text, name: str) -> Callable[[], Iterator[Entry]]:
    """Entries with all of their chat's fields, even those that come after its messages."""
    chats = [next(own).chat for _, own in groupby(entries(text, name), key=_chat_of)]

    def completed() -> Iterator[Entry]:
        for chat, (_, own) in zip(chats, groupby(entries(text, name), key=_chat_of), strict=True):
            yield from (entry._replace(chat=chat) for entry in own)

    return completed


def string(holder: Any, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = map(holder.get, keys) if isinstance(holder, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _chat_of(entry: Entry) -> int:
    return id(entry.chat)


def _app_of(message: dict[str, Any]) -> str | None:
    kind, keys = message.get("type"), message.keys()
    if kind == "message" and _SLACK_TIME.fullmatch(string(message, "ts")):
        return "slack"
    is_telegrams = keys & {"text_entities", "date_unixtime", "from_id", "actor_id", "actor"}
    if kind in ("message", "service") and "date" in keys and is_telegrams:
        return "telegram"
    if keys >= {"sender_name", "timestamp_ms"} or keys >= {"senderName", "timestamp", "isUnsent"}:
        return "messenger"
    return None


def _all_entries(text: Text) -> Generator[Entry, None, None]:
    with text.open(newline=None) as stream:
        values = JsonStream(stream, text.source.label, text.limits, is_lenient=True)
        yield from _messages(values, {}) if values.peek() == "[" else _chats(values)
        values.expect_end()


def _chats(values: JsonStream) -> Iterator[Entry]:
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


def _messages(values: JsonStream, chat: dict[str, Any]) -> Iterator[Entry]:
    for _ in values.items():
        place = values.place()
        if not isinstance(message := values.value(), dict):
            raise unreadable(f"{place} holds no message.", field="format")
        yield Entry(place, chat, message)
