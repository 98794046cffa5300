"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timezone
from typing import Any

from app.readers.chats.json_exports import string, whole_chats
from app.readers.chats.messages import Message, chat_table
from app.readers.context import ReadContext, Table
from app.readers.decoding import Text


def read_telegram(text: Text, context: ReadContext) -> Table:
    entries = whole_chats(text, "telegram")

    def messages() -> Iterator[Message]:
        for place, chat, message in entries():
            said = _said(message) if message.get("type") == "message" else ""
            # A message's number is its own only within its chat.
            own_id = f"{chat['id']}/{message['id']}" if "id" in chat and "id" in message else None
            sender = string(message, "from", "from_id")
            yield Message(place, _date(message), sender, string(chat, "name"), said, own_id)

    return chat_table("telegram", text, messages)


def _said(message: dict[str, Any]) -> str:
    """A text with links or styles is a list of pieces."""
    pieces = message.get("text")
    if not isinstance(pieces, list):
        return string(message, "text") or string(message.get("poll"), "question")
    return "".join(piece if isinstance(piece, str) else string(piece, "text") for piece in pieces)


def _date(message: dict[str, Any]) -> str:
    """`date` is the exporting computer's clock, and the Unix time beside it shows its zone."""
    written = string(message, "date")
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        moment = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        clock, written = written, moment.isoformat()
        offset = datetime.fromisoformat(clock).replace(tzinfo=UTC) - moment
        if offset.seconds % 60 == 0:
            return moment.astimezone(timezone(offset)).isoformat()
    return written
