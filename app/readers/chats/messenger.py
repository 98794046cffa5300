"""Meta's JSON downloads of Messenger and Instagram, and Messenger's own of encrypted chats."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from app.readers.chats.json_exports import string, whole_chats
from app.readers.chats.messages import Message, chat_table
from app.readers.context import ReadContext, Table
from app.readers.dates.spellings import parse_date
from app.readers.decoding import Text

_NOT_WRITTEN = ("is_unsent", "isUnsent", "users")
# Meta puts these where a message's text would be, with nothing else to tell them by.
_NOTICE = re.compile(
    r"(?:sent|shared) (?:an? |\d+ )(?:attachment|link|photo|video|voice message|GIF|sticker|story"
    r"|live location|location)s?\.|[Rr]eacted \S+ to your message|[Ll]iked a message"
    r"|unsent a message\.?|(?:joined|left|created) the (?:group|call|video chat)\."
    r"|(?:added|removed) .+ (?:to|from) the group\.|named the group .+\."
    r"|changed the (?:group photo|chat theme|theme to .+)\.|set the (?:nickname for|emoji to) .+\."
    r"|started an? (?:call|audio call|video chat)\.?|(?:Audio call|Video chat) ended"
    r"|are now connected on Messenger\.?"
)


def read_messenger(text: Text, context: ReadContext) -> Table:
    entries = whole_chats(text, "messenger")

    def messages() -> Iterator[Message]:
        for place, chat, message in entries():
            title = _decoded(string(chat, "title", "threadName"))
            sender = _decoded(string(message, "sender_name", "senderName"))
            moment = str(message.get("timestamp_ms") or message.get("timestamp") or "")
            yield Message(
                place, parse_date(moment) or moment, sender, title, _said(message, sender)
            )

    return chat_table("messenger", text, messages)


def _said(message: dict[str, Any], sender: str) -> str:
    said = _decoded(string(message, "content", "text"))
    subjects = (f"{name} " for name in (sender, sender.partition(" ")[0], "You"))
    rest = said.removeprefix(next(filter(said.startswith, subjects), "")).strip()
    if "share" in message:  # Instagram names its sender in another way than `sender_name`
        rest = re.sub(r"^.{0,80} (?=sent an attachment\.$)", "", rest)
    is_notice = len(rest) < 300 and _NOTICE.fullmatch(rest)
    is_call = "call_duration" in message
    return "" if is_notice or is_call or any(map(message.get, _NOT_WRITTEN)) else said


def _decoded(written: str) -> str:
    """The downloads write each byte of UTF-8 as a character."""
    with suppress(UnicodeError):
        return written.encode("latin-1").decode()
    return written
