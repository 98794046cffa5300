"""Guessing which columns hold the text, from their cells as well as their names."""

import re

from app.core.errors import Problem, quoted
from app.readers.context import ReadContext
from app.readers.documents.markup import cell_text
from app.readers.tables import names
from app.readers.tables.cells import is_choice, is_phrases, is_prose, is_value, n_words

_PLAINLY_LONGER = 2
_CELLS_SHOWN = 200
_SENTENCE_WORDS = 5
_MANY_CELLS = 12  # enough to tell a few labels from a few short texts
_FEW_LABELS = 5


class TextGuess:
    def __init__(
        self, free: dict[str, list[str]], columns: list[str], label: str, context: ReadContext
    ) -> None:
        """`free` has the filled cells of each column that is not the id or the date."""
        self._columns, self._label, self._context = columns, label, context
        self._replies = _replies(free)
        free = {name: cells for name, cells in free.items() if name not in self._replies}
        self._n_filled = {name: len(cells) for name, cells in free.items()}
        self._lengths = {
            name: sum(len(cell) for cell in cells if re.search(r"[^\W\d_]", cell))
            for name, cells in free.items()
        }
        self._ranked = sorted(free, key=lambda name: -self._lengths[name])
        self._shown = shown = {
            name: [cell_text(cell[:4000]) for cell in free[name][:_CELLS_SHOWN]]
            for name in self._ranked
            if self._lengths[name]
        }
        said = {name: c for name, c in shown.items() if names.plain(name) not in names.CREDITS}
        self._n_words = {name: n_words(shown.get(name, [])) for name in free}
        self._prose = [name for name, cells in said.items() if is_prose(cells)]
        self._phrases = [name for name, cells in said.items() if is_phrases(cells)]
        self._choices = {name for name, cells in shown.items() if is_choice(cells)}
        self._distinct = {name for name, cells in shown.items() if 2 * len(set(cells)) > len(cells)}
        self._written = [name for name in self._prose if name not in self._choices]

    def columns(self, *, may_take_several: bool) -> list[str]:
        exact = [name for name in self._ranked if names.plain(name) in names.TEXT]
        if exact:
            body = "text" if "text" in exact else exact[0]
            self._note_longer(body)
            return [*self._headings(body)[:1], body]
        answers = self._answers()
        if len(answers) > 1 and any(map(names.is_question, answers)):
            if not may_take_several:
                self._context.notes.say(
                    "answers_joined",
                    "The answers to {columns!r} were joined. Set `text_columns` to "
                    "choose among them, or turn on `split_answers`.",
                    columns=answers,
                )
            return answers
        found = (
            answers
            if len(answers) > 1
            else self._candidates_by_name() or self._candidates_by_cells()
        )
        if len(found) > 1 and may_take_several:
            return self._in_order(found)
        if len(found) > 1:
            raise self._question(f"The text of {self._label} could be in {names.listed(found)}")
        return [*self._headings(found[0])[:1], found[0]]

    def _answers(self) -> list[str]:
        """A survey's open questions, with any column such as `Comments` beside them."""
        asked = [
            name
            for name in self._ranked
            if names.is_open_answer(name)
            if name in self._written or (name in self._phrases and not names.asks_a_fact(name))
            # A question may be multiple choice, but `Likes` and `Dislikes` are not.
            if name not in self._choices or not names.is_question(name)
        ]
        named = [name for name in self._written if names.is_likely_text(name)]
        return self._in_order(asked + named) if asked else []

    def _candidates_by_name(self) -> list[str]:
        """Return the likeliest column by its name, then others whose cells give cause for doubt."""
        named = [name for name in self._ranked if self._is_text_as_named(name)]
        if ticket := next(filter(self._is_under_a_subject, named), None):
            return [ticket]
        if not named:
            return []
        # `Product description` may be the longest, but the same few come again and again.
        body = next((name for name in named if name in self._distinct), named[0])
        if self._is_a_few_labels(body):
            return []
        return [body] + [
            name
            for name in self._other_writing(body)
            if self._lengths[name] > _PLAINLY_LONGER * self._lengths[body]
            or (name in named and _PLAINLY_LONGER * self._lengths[name] > self._lengths[body])
        ]

    def _is_text_as_named(self, name: str) -> bool:
        """Whether it is named as text, and is not mostly empty or categories beside real prose."""
        if not (names.is_likely_text(name) and self._lengths[name]):
            return False
        is_label = name in self._choices and name not in self._prose
        return not any(
            self._lengths[other] > _PLAINLY_LONGER * self._lengths[name]
            and (is_label or self._n_filled[other] > 2 * self._n_filled[name])
            for other in self._written
            if names.plain(other) not in names.HEADING
        )

    def _is_under_a_subject(self, name: str) -> bool:
        """Whether it is a ticket's description, which is the text however long the comments are."""
        is_own = names.plain(name) in ("description", "body") and name in self._distinct
        return is_own and name in self._prose and bool(self._headings(name))

    def _candidates_by_cells(self) -> list[str]:
        """Return the longest column of the likeliest sort, then the others that people wrote."""
        unfilled = [name for name in self._ranked if not self._n_filled[name]]
        empty = [name for name in unfilled if names.is_likely_text(name)]
        missed = empty or [name for name in unfilled if names.is_question(name)]
        texts = list(filter(self._may_be_text, self._ranked))
        # A title, or a column that people wrote, can stand in for an empty `Comment`.
        has_stand_in = any(
            name in self._written or names.plain(name) in names.HEADING for name in self._prose
        )
        if missed and not has_stand_in and len(self._columns) > 1:
            raise self._question(f"The column {quoted(missed[0])} of {self._label} is empty")
        if not texts:
            raise self._question(self._lack_of_text())
        bodies = [name for name in texts if names.plain(name) not in names.HEADING]
        if self._answers():  # then the other questions were multiple choice
            bodies = [name for name in bodies if name not in self._choices] or bodies
        body, *others = [name for name in bodies if name in self._prose] or bodies or texts
        if empty:
            self._context.notes.say(
                "empty_text_column",
                "{empty!r} is empty, so {column!r} was read as the text.",
                empty=empty[0],
                column=body,
            )
        close = [n for n in others if _PLAINLY_LONGER * self._lengths[n] > self._lengths[body]]
        # An open question that few people answered is short in all, but not in each cell.
        written = [
            name
            for name in bodies
            if name in self._phrases
            and 2 * _PLAINLY_LONGER * self._n_words[name] > self._n_words[body]
            if name not in self._choices or self._n_words[name] >= _SENTENCE_WORDS
        ]
        return list(dict.fromkeys([body, *close, *written]))

    def _may_be_text(self, name: str) -> bool:
        """Whether it is more than categories, names, codes or numbers."""
        if self._n_words[name] >= _SENTENCE_WORDS and name in self._prose:
            return True
        if not self._lengths[name] or self._is_a_few_labels(name):
            return False
        is_titled = names.plain(name) in names.HEADING or names.is_open_answer(name)
        is_worded = name in self._phrases or (
            is_titled and not all(map(is_value, self._shown[name]))
        )
        return len(self._columns) == 1 or (is_worded and name not in self._choices)

    def _is_a_few_labels(self, name: str) -> bool:
        cells = self._shown.get(name, [])
        is_short = self._n_words[name] < 2
        return is_short and len(cells) >= _MANY_CELLS and len(set(cells)) <= _FEW_LABELS

    def _lack_of_text(self) -> str:
        cause = f"No column of {self._label} looks like text"
        if self._replies:
            return f"{cause}, apart from the replies in {names.listed(self._replies)}"
        if longest := next(iter(self._shown), None):
            examples = names.listed(list(dict.fromkeys(self._shown[longest]))[:2])
            return f"{cause}: {quoted(longest)} holds only labels or names, such as {examples}"
        return cause

    def _other_writing(self, body: str) -> list[str]:
        return [
            name
            for name in self._written
            if name != body and name in self._phrases and name in self._distinct
            if names.plain(name) not in names.HEADING
        ]

    def _headings(self, body: str) -> list[str]:
        """Return the subjects or titles that go with the text.

        A school subject is a mere category.
        """
        if body == "tokens":
            return []
        return [
            name
            for name in self._ranked
            if name != body and names.plain(name) in names.HEADING and self._lengths[name]
            if name in self._prose or name not in self._choices
            # Whoever calls a column `text` has chosen, unless that would leave rows empty.
            if body != "text" or self._n_filled[name] > self._n_filled[body]
        ]

    def _note_longer(self, body: str) -> None:
        for other in self._other_writing(body)[:1]:
            if self._lengths[other] > _PLAINLY_LONGER * self._lengths[body]:
                self._context.notes.say(
                    "longer_column",
                    "{column!r} was read as the text, though {longer!r} is longer. "
                    "Set `text_columns` to change that.",
                    column=body,
                    longer=other,
                )

    def _question(self, cause: str) -> Problem:
        return ask_for_text(cause, self._columns)

    def _in_order(self, chosen: list[str]) -> list[str]:
        return [name for name in self._columns if name in chosen]


def ask_for_text(cause: str, columns: list[str]) -> Problem:
    remedy = f"Set `text_columns` to one or more of {names.listed(columns)}."
    return Problem(
        "ambiguous_file", f"{cause}.", remedy=remedy, field="text_columns", choices=columns
    )


def _replies(free: dict[str, list[str]]) -> list[str]:
    """Return the columns of replies, which are often longer than the reviews that they answer."""
    has_original = any(
        names.is_likely_text(name) and is_prose(cells)
        for name, cells in free.items()
        if not (names.is_reply(name) or names.is_response(name))
    )
    return [
        name
        for name, cells in free.items()
        if (names.is_reply(name) or (has_original and names.is_response(name))) and is_prose(cells)
    ]
