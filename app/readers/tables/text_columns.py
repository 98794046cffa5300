"""Guessing which columns hold the text, from their cells as well as their names."""

import re

from app.core.errors import Problem, quoted
from app.readers.context import ReadContext
from app.readers.documents.markup import cell_text
from app.readers.tables import names
from app.readers.tables.cells import is_choice, is_prose

_PLAINLY_LONGER = 2
_CELLS_SHOWN = 200


class TextGuess:
    def __init__(
        self, free: dict[str, list[str]], columns: list[str], label: str, context: ReadContext
    ) -> None:
        """`free` has the filled cells of each column that is not the id or the date."""
        self._columns, self._label, self._context = columns, label, context
        self._n_filled = {name: len(cells) for name, cells in free.items()}
        self._lengths = {
            name: sum(len(cell) for cell in cells if re.search(r"[^\W\d_]", cell))
            for name, cells in free.items()
        }
        self._ranked = sorted(free, key=lambda name: -self._lengths[name])
        shown = {
            name: [cell_text(cell[:4000]) for cell in free[name][:_CELLS_SHOWN]]
            for name in self._ranked
            if self._lengths[name]
        }
        self._prose = [
            name
            for name, cells in shown.items()
            if is_prose(cells) and names.plain(name) not in names.CREDITS
        ]
        self._choices = {name for name, cells in shown.items() if is_choice(cells)}
        self._distinct = {name for name, cells in shown.items() if 2 * len(set(cells)) > len(cells)}
        self._written = [name for name in self._prose if name not in self._choices]

    def columns(self, *, may_take_several: bool) -> list[str]:
        exact = [name for name in self._ranked if names.plain(name) in names.TEXT]
        if exact:
            body = "text" if "text" in exact else exact[0]
        elif len(answers := self._answers()) > 1:
            if not may_take_several:
                self._context.notes.say(
                    f"The answers to {names.listed(answers)} were joined. Set `text_columns` to "
                    "choose among them, or `split_answers` to make each a document."
                )
            return answers
        elif named := [name for name in self._ranked if self._lives_up_to_its_name(name)]:
            body = next(filter(self._is_under_a_subject, named), named[0])
        else:
            rivals = self._rivals()
            if len(rivals) > 1 and may_take_several:
                return self._in_order(rivals)
            body = self._only(rivals)
        chosen = [*self._headings(body)[:1], body]
        self._note_doubts(chosen)
        return chosen

    def _answers(self) -> list[str]:
        """A survey's open questions, with any column such as `Comments` beside them."""
        asked = [name for name in self._written if names.is_question(name)]
        named = [name for name in self._written if names.is_likely_text(name)]
        return self._in_order(asked + named) if asked else []

    def _lives_up_to_its_name(self, name: str) -> bool:
        """It does not if it is mostly empty, or a few labels, beside a column of prose."""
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
        """A ticket is its subject and description, however long the comments on it are."""
        is_own = names.plain(name) in ("description", "body") and name in self._distinct
        return is_own and name in self._prose and bool(self._headings(name))

    def _rivals(self) -> list[str]:
        """The longest column of the likeliest sort, and those that come close to it."""
        unfilled = [name for name in self._ranked if not self._n_filled[name]]
        empty = [name for name in unfilled if names.is_likely_text(name)]
        missed = empty or [name for name in unfilled if names.is_question(name)]
        bodies = [name for name in self._prose if names.plain(name) not in names.HEADING]
        if missed and not self._prose and len(self._ranked) > 1:
            raise self._question(f"The column {quoted(missed[0])} of {self._label} is empty")
        if self._answers():  # then the other questions were multiple choice
            bodies = [name for name in bodies if name not in self._choices]
        likeliest = bodies or self._prose or self._ranked
        longest = max((self._lengths[name] for name in likeliest), default=0)
        rivals = [name for name in likeliest if _PLAINLY_LONGER * self._lengths[name] > longest]
        if empty and len(rivals) == 1:
            self._context.notes.say(
                f"{quoted(empty[0])} is empty, so {quoted(rivals[0])} was read as the text."
            )
        return rivals

    def _only(self, rivals: list[str]) -> str:
        if len(rivals) == 1 or len(self._ranked) == 1:
            return (rivals or self._ranked)[0]
        if rivals:
            raise self._question(f"The text of {self._label} could be in {names.listed(rivals)}")
        raise self._question(f"No column of {self._label} looks like text")

    def _headings(self, body: str) -> list[str]:
        """A subject is part of the text, unless it is a category, as a school subject is."""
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

    def _note_doubts(self, chosen: list[str]) -> None:
        body = chosen[-1]
        other = next((name for name in self._prose if name not in chosen), None)
        if other and self._lengths[other] > _PLAINLY_LONGER * self._lengths[body]:
            doubt = f"{quoted(other)} is longer"
        elif body in self._choices and body not in self._prose and not names.is_likely_text(body):
            doubt = "it holds only a few labels"
        else:
            return
        self._context.notes.say(
            f"{quoted(body)} was read as the text, though {doubt}. "
            "Set `text_columns` to change that."
        )

    def _in_order(self, chosen: list[str]) -> list[str]:
        return [name for name in self._columns if name in chosen]

    def _question(self, cause: str) -> Problem:
        return Problem(
            "ambiguous_file",
            f"{cause}. Set `text_columns` to one or more of {names.listed(self._columns)}.",
            field="text_columns",
            choices=self._columns,
        )
