"""The table that every chat export becomes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from app.readers.context import Notes, Row, Table
from app.readers.decoding import Text


class ChatMessage(NamedTuple):
    place: str
    date: str
    sender: str
    chat: str
    text: str  # empty if nobody wrote anything, as for a picture or the app's own notice
    id: str | None = None


def chat_table(name: str, text: Text, messages: Callable[[], Iterator[ChatMessage]]) -> Table:
    has_ids = any(message.id for message in islice(messages(), 1))

    def rows(notes: Notes) -> Iterator[Row]:
        for place, date, sender, chat, said, own_id in messages():
            if not said.strip():
                notes.count(
                    "chat_notices",
                    "The app's notices, and messages without text, are skipped",
                    place,
                )
                continue
            cells = {"date": date, "sender": sender, "chat": chat, "text": said.strip()}
            yield Row(place, {"id": own_id} | cells if has_ids else cells)

    id_column = "id" if has_ids else None
    return Table.fixed(name, rows, encoding=text.encoding, id_column=id_column, date_column="date")
