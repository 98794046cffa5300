"""The stock lines of chats: what a bot or an agent says whatever the customer's subject.

A row may be one message or a whole transcript, so a sample of rows is first cut into turns.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from app.core.documents import Document
from app.text.arrays import Ints
from app.text.clean.speakers import Side, is_transcript, side_of, turns_of
from app.text.count.passages import MAX_NAME_WORDS, Forms, Mark, StockText
from app.text.language.non_answers import SERVICE_TALK
from app.text.learn.stock.similarity import go_with_any_subject
from app.text.learn.terms import Terms
from app.text.split.forms import storable
from app.text.split.splitting import Kind

_RUN_ROWS = 100  # rows are sampled in runs, which keeps most conversations whole
_MAX_ROWS, _MAX_CHARS, _ROW_CHARS = 20_000, 1_500_000, 3_000
_MIN_ROWS, _MIN_CHAT_SHARE = 5, 0.05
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

_MIN_CONVERSATIONS = 5
_MIN_SHARE = 0.05  # of the conversations, for a line that nothing else gives away
_MIN_SCRIPT_SHARE = 1 / 3  # of the commonest stock line's count
_MIN_NAMES = 3
_MIN_FIXED_WORDS = 3
_MAX_WORDS = 40
_MAX_LINES = 2_000
_COMPARED = 200
_NAME = "…"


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
        return n_chats >= max(_MIN_ROWS, _MIN_CHAT_SHARE * len(texts))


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


class _Sentence(NamedTuple):
    forms: Forms
    written: tuple[str, ...]  # each word with the punctuation that follows it


@dataclass
class _Line:
    """A sentence with its copies. `_NAME` stands for a name that varies between them."""

    text: str
    conversations: set[Hashable] = field(default_factory=set)
    sides: Counter[Side | None] = field(default_factory=Counter)

    def is_from(self, *sides: Side) -> bool:
        return sum(self.sides[side] for side in sides) >= _MOSTLY * self.sides.total()


def find_stock_lines(messages: Sequence[Turn], terms: Terms) -> list[StockText]:
    """Return the stock lines of these chats, the most widespread first."""
    sentences = cache(lambda text: list(_sentences(text, terms)))
    patterns = _with_names({each for turn in messages for each in sentences(turn.text)})
    lines: dict[Forms, _Line] = {}
    conversations = defaultdict[Hashable, list[Forms]](list)
    for turn in messages:
        said = [patterns.get(each, each) for each in sentences(turn.text)]
        conversations[turn.conversation] += (each.forms for each in said)
        for forms, written in said:
            line = lines.setdefault(forms, _Line(storable(" ".join(written))))
            line.conversations.add(turn.conversation)
            line.sides[turn.side] += 1
    terms.tick()
    stock = _LineClassifier(lines, conversations, terms).stock_lines()
    found = [each for forms in stock for each in _parts(forms, lines[forms].text, terms)]
    # A sentence of one word, such as "Welcome!", can be matched only together with a neighbour.
    pairs = Counter(pair for said in conversations.values() for pair in pairwise(said))
    for (first, second), count in pairs.items():
        is_stock = count >= _MIN_CONVERSATIONS and first in stock and second in stock
        if is_stock and 1 in (len(first), len(second)):
            found += _parts(first + second, "", terms)
    return found


class _LineClassifier:
    def __init__(
        self, lines: dict[Forms, _Line], said: Mapping[Hashable, list[Forms]], terms: Terms
    ) -> None:
        self._lines, self._said, self._terms = lines, said, terms
        self._non_answers = set(terms.non_answers)

    def stock_lines(self) -> dict[Forms, None]:
        repeated = [f for f in self._lines if self._count(f) >= _MIN_CONVERSATIONS]
        repeated = sorted(repeated, key=self._count, reverse=True)[:_MAX_LINES]
        stock = set(filter(self._is_stock, repeated))
        stock |= self._scripted(stock)
        return dict.fromkeys(filter(stock.__contains__, repeated))

    def _scripted(self, stock: set[Forms]) -> set[Forms]:
        """Add the common lines that nearly always adjoin a stock line, as in a bot's script."""
        found = {forms for forms in stock if not self._is_filler(forms)}
        needed = max(map(self._count, found), default=0) * _MIN_SCRIPT_SHARE
        said = [forms for its in self._said.values() for forms in its]
        times = Counter(said)
        links = [
            {first, second}
            for (first, second), count in Counter(pairwise(said)).items()
            if count >= max(needed, _MIN_CONVERSATIONS, _MOSTLY * max(times[first], times[second]))
            and not any(self._lines[forms].is_from(Side.CUSTOMER) for forms in (first, second))
        ]
        while more := {forms for link in links if link & found for forms in link} - found:
            found |= more
        return found

    def _count(self, forms: Forms) -> int:
        return len(self._lines[forms].conversations)

    def _is_stock(self, forms: Forms) -> bool:
        line = self._lines[forms]
        if self._is_filler(forms) or line.is_from(Side.BOT, Side.AGENT):
            return True
        if line.is_from(Side.CUSTOMER):
            return False
        return bool(SERVICE_TALK.search(line.text)) or self._goes_with_any_subject(forms)

    def _is_filler(self, forms: Forms) -> bool:
        """Whether the line consists only of non-answers."""
        return not forms or any(
            " ".join(forms[:n]) in self._non_answers and self._is_filler(forms[n:])
            for n in range(min(len(forms), 4), 0, -1)
            if len(forms) <= 8
        )

    def _goes_with_any_subject(self, forms: Forms) -> bool:
        """Whether the conversations that have this line are otherwise like those that lack it."""
        its, limit = self._lines[forms].conversations, self._count(forms) / 2
        if len(its) < _MIN_SHARE * len(self._said):
            return False
        self._terms.tick()
        having, others = (
            [self._words(conversation, limit) for conversation in some[:_COMPARED]]
            for some in ([c for c in self._said if (c in its) == has] for has in (True, False))
        )
        has_own_words = np.mean([len(words) > MAX_NAME_WORDS for words in having]) > 1 / 2
        return bool(has_own_words) and go_with_any_subject(having, others)

    def _words(self, conversation: Hashable, limit: float) -> Ints:
        """Return the content words of its lines that are in at most `limit` conversations."""
        terms = self._terms
        rarer = (forms for forms in self._said[conversation] if self._count(forms) <= limit)
        content = {form for forms in rarer for form in forms} - terms.stop_forms
        return np.unique(np.array([n for form in content for n in terms.find(form)], np.int32))


def _sentences(text: str, terms: Terms) -> Iterator[_Sentence]:
    splitter = terms.corpus.splitter
    for line in splitter.prose(text).splitlines():
        forms: list[str] = []
        written: list[str] = []
        for chunk in line.split():
            for start, end, kind in splitter.split(chunk):
                if kind is Kind.WORD:
                    forms.append(terms.speller.form(chunk[start:end]))
                    written.append(chunk[start:end])
                elif written:
                    shown = " …" if kind is Kind.IGNORED else chunk[start:end]
                    written[-1] += shown.replace("<>", "")
                if kind is Kind.FULL_STOP and forms:
                    yield _Sentence(tuple(forms), tuple(written))
                    forms, written = [], []
        if forms:
            yield _Sentence(tuple(forms), tuple(written))


def _with_names(sentences: set[_Sentence]) -> dict[_Sentence, _Sentence]:
    """Map sentences that differ only in a name to their pattern, which has `_NAME` in its place."""
    ways = {sentence: list(_without_a_name(sentence)) for sentence in sentences}
    names = defaultdict[Forms, set[Forms]](set)
    for sentence, patterns in ways.items():
        for pattern in patterns:
            names[pattern.forms].add(sentence.forms)
    best = {s: max(p, key=lambda way: len(names[way.forms])) for s, p in ways.items() if p}
    return {s: pattern for s, pattern in best.items() if len(names[pattern.forms]) >= _MIN_NAMES}


def _without_a_name(sentence: _Sentence) -> Iterator[_Sentence]:
    forms, written = sentence
    for start in range(len(forms) if len(forms) <= _MAX_WORDS else 0):
        for end in range(start + 1, min(start + MAX_NAME_WORDS, len(forms)) + 1):
            if not written[end - 1][0].isupper() or len(forms) - (end - start) < _MIN_FIXED_WORDS:
                break
            yield _Sentence(
                (*forms[:start], *[_NAME] * (end - start), *forms[end:]),
                (*written[:start], _NAME, *written[end:]),
            )


def _parts(forms: Forms, text: str, terms: Terms) -> Iterator[StockText]:
    """Yield the runs of a line between its names. A run of stop words alone marks no name."""
    start = 0
    for is_name, run in groupby(forms, _NAME.__eq__):
        part = tuple(run)
        marks = [Mark.ANYWHERE] if len(part) >= _MIN_FIXED_WORDS else []
        if has_content := not terms.stop_forms.issuperset(part):
            marks += [Mark.AFTER_NAME] if start else []
            marks += [Mark.BEFORE_NAME] if start + len(part) < len(forms) else []
            marks += [Mark.LONG_NAME] if forms.count(_NAME) > 1 else []
        if not is_name and len(part) >= (2 if has_content or part == forms else _MIN_FIXED_WORDS):
            yield StockText(part, text, marks if has_content else ())
        start += len(part)
