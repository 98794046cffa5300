"""A Slack export: a folder for each channel, with a file for each day, beside `users.json`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from app.readers.chats.json_exports import entries, string
from app.readers.chats.messages import Message, chat_table
from app.readers.context import ReadContext, Table
from app.readers.dates.spellings import parse_date
from app.readers.decoding import Text
from app.readers.documents.markup import unescaped
from app.readers.tables.json_stream import JsonStream

# The other subtypes are notices, or the records of edits to a message that is there too.
_WRITTEN = ("", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share")
_REFERENCE = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")


def read_slack(text: Text, context: ReadContext) -> Table:
    channel, names = PurePosixPath(text.source.name).parent.name, context.slack_names

    def messages() -> Iterator[Message]:
        for place, _, message in entries(text, "slack"):
            time, user = string(message, "ts"), string(message, "user", "bot_id")
            sender = (
                names.get(user)
                or string(message.get("user_profile"), "real_name", "name")
                or string(message, "username")
                or string(message.get("bot_profile"), "name")
            )
            said = _plain(_said(message), names) if string(message, "subtype") in _WRITTEN else ""
            date, own_id = parse_date(time) or time, f"{channel}/{time}".lstrip("/")
            yield Message(place, date, sender or user, channel, said, own_id)

    return chat_table("slack", text, messages)


def listed_names(text: Text) -> Iterator[tuple[str, str]]:
    """The ids and names in a list of users or of channels."""
    with text.open(newline=None) as stream:
        values = JsonStream(stream, text.source.label, text.limits, is_lenient=True)
        for _ in values.items():
            if own_id := string(item := values.value(), "id"):
                name = string(item.get("profile"), "real_name") or string(item, "real_name", "name")
                yield own_id, name


def _said(message: dict[str, Any]) -> str:
    """Apps that post reviews or tickets put them in attachments."""
    attachments = message.get("attachments")
    quoted = attachments if isinstance(attachments, list) else []
    return string(message, "text") or "\n".join(string(each, "text", "fallback") for each in quoted)


def _plain(said: str, names: Mapping[str, str]) -> str:
    def shown(reference: re.Match[str]) -> str:
        sign, target, label = reference.groups()
        if sign == "!":
            return label or f"@{target}"
        return sign + (names.get(target) or label or target)

    return unescaped(_REFERENCE.sub(shown, said))
