"""The table that every chat export becomes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from app.readers.context import Notes, Row, Table
from app.readers.decoding import Text
from app.readers.options import ReadAs


class Message(NamedTuple):
    place: str
    date: str
    sender: str
    chat: str
    text: str  # empty if nobody wrote anything, as for a picture or the app's own notice
    id: str | None = None


def chat_table(name: str, text: Text, messages: Callable[[], Iterator[Message]]) -> Table:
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

    read_as = ReadAs(format=name, encoding=text.encoding, text_columns=["text"], date_column="date")
    read_as.id_column = "id" if has_ids else None
    return Table(read_as, rows, has_fixed_roles=True)
