"""A corpus of chats as turns, whether a row is one message or a whole transcript."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from app.core.documents import Document
from app.text.clean.speakers import Side, is_transcript, side_of, turns_of
from app.text.language.non_answers import SERVICE_TALK

_RUN_ROWS = 100  # rows are sampled in runs, which keeps most conversations whole
_MAX_ROWS, _MAX_CHARS, _ROW_CHARS = 20_000, 1_500_000, 3_000
_MIN_ROWS, _MIN_SHARE = 5, 0.05
_GLANCE_CHARS = 50_000
_MOSTLY = 0.8
_CONVERSATION = re.compile(
    r"(?i)conv(?:ersa|o|[\W_])|chat|dialog|thread|ticket|interaction|gespräch|(?:case|call|session).?id"
)
_SESSION = re.compile("(?i)session")  # a course has these too, and their feedback is no chat
_SPEAKER = re.compile(
    r"(?i)author|sender|speaker|role|actor|from|who|by$|user|participant|party|direction"
    r"|message.?type|absender|rolle|autor|auteur|remitente"
)
_BOT = re.compile(r"(?i)(?<!ro)bot\b")


class Turn(NamedTuple):
    conversation: Hashable
    side: Side | None
    text: str


class RowSample:
    """Rows from all through a corpus, with their copies, in bounded memory."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self._runs: list[list[Document]] = []
        self._n_seen, self._stride, self._n_chars = 0, 1, 0
        for document in documents:
            self.add(document)

    def add(self, document: Document) -> None:
        run, place = divmod(self._n_seen, _RUN_ROWS)
        self._n_seen += 1
        if place == 0 and run % self._stride == 0:
            if self._n_chars > _MAX_CHARS or len(self._runs) * _RUN_ROWS >= _MAX_ROWS:
                self._runs, self._stride = self._runs[::2], 2 * self._stride
                self._n_chars = sum(len(row.text) for row in self.rows)
            self._runs += [[]] if run % self._stride == 0 else []
        if run % self._stride == 0 and document.tokens is None:
            cells = {
                name: str(value)[:100]
                for name, value in document.metadata.items()
                if value not in (None, "") and (_CONVERSATION.search(name) or _SPEAKER.search(name))
            }
            self._runs[-1].append(Document(text=document.text[:_ROW_CHARS], metadata=cells))
            self._n_chars += len(self._runs[-1][-1].text)

    @property
    def rows(self) -> list[Document]:
        return [row for run in self._runs for row in run]

    def messages(self) -> list[Turn]:
        """Return the rows as turns, or nothing unless columns, prefixes or phrases show chats."""
        rows = self.rows
        columns = defaultdict[str, Counter[str]](Counter)
        for row in rows:
            for name, value in row.metadata.items():
                columns[name][value] += 1
        conversation = _conversation_column(columns)
        speaker = _speaker_column(columns, in_conversations=conversation is not None)
        is_grouped = conversation and not _SESSION.search(conversation)
        if not (is_grouped or speaker or self._read_like_chats(rows)):
            return []
        return [
            Turn(row.metadata.get(conversation or "", n), side, text)
            for n, row in enumerate(rows)
            for side, text in turns_of(row.text, side_of(row.metadata.get(speaker or "", "")))
        ]

    def _read_like_chats(self, rows: list[Document]) -> bool:
        stride = self._n_chars // _GLANCE_CHARS + 1 | 1
        texts = [row.text for row in rows[::stride]]
        n_chats = sum(bool(SERVICE_TALK.search(text)) or is_transcript(text) for text in texts)
        return n_chats >= max(_MIN_ROWS, _MIN_SHARE * len(texts))


def _conversation_column(columns: dict[str, Counter[str]]) -> str | None:
    """Find a column with many values, each in a few rows, unlike a ticket's type."""
    sizes = {
        name: len(values)
        for name, values in columns.items()
        if _CONVERSATION.search(name) and 2 * len(values) <= values.total() <= len(values) ** 2
    }
    return max(sizes, key=sizes.__getitem__, default=None)


def _speaker_column(columns: dict[str, Counter[str]], *, in_conversations: bool) -> str | None:
    """Find the column of speakers. One role is no proof: a respondent may be an "agent"."""
    found = {}
    for name, values in columns.items():
        rows = Counter[Side | None]()
        for value, count in values.items() if _SPEAKER.search(name) else ():
            rows[side_of(value)] += count
        n_known = rows.total() - rows[None]
        has_both = rows[Side.CUSTOMER] and (
            rows[Side.BOT] or (in_conversations and rows[Side.AGENT])
        )
        has_bot = 0 < rows[Side.BOT] < rows.total() and any(map(_BOT.search, values))
        if has_bot or (has_both and (in_conversations or n_known >= _MOSTLY * rows.total())):
            found[name] = n_known
    return max(found, key=found.__getitem__, default=None)
