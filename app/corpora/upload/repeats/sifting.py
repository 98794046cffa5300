"""Doing with an upload's repeated rows what the caller asked for, and saying what was done."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.core.storage.database import Database
from app.corpora.schemas import UploadFields
from app.corpora.upload.ids import GENERATED_PREFIX
from app.corpora.upload.repeats.known import KnownRows
from app.corpora.upload.repeats.likeness import FILE, ComparedRow, Match, likeness
from app.corpora.upload.repeats.runs import Verdict
from app.corpora.upload.repeats.sent import SentRows, passages_of
from app.corpora.upload.repeats.verdicts import Overlap
from app.readers.options import NO_COLUMN, ReadAs
from app.readers.tables.records import FoundRow

_COLUMNS_TOLD = 3


class Tally:
    """A number of rows and the place of the first, for a message."""

    def __init__(self) -> None:
        self.n_rows, self.first_place = 0, ""

    def count(self, found: FoundRow) -> None:
        self.n_rows += 1
        self.first_place = self.first_place or found.place

    def told(self, one: str, several: str) -> str:
        if self.n_rows == 1:
            return f"1 row, at {self.first_place}, {one}"
        return f"{self.n_rows:,} rows {several}, starting at {self.first_place}"


class Repeats:
    """Filters an upload's repeats. It works in a temporary SQLite database, to bound its memory."""

    def __init__(
        self, db: Database, corpus_id: str | None, n_stored: int, fields: UploadFields
    ) -> None:
        self._fields, self._on_repeat = fields, fields.on_repeated_row
        self._scratch = sqlite3.connect("")
        self._known = KnownRows(db, self._scratch, corpus_id, n_stored)
        self._repeated, self._unclear = Tally(), Tally()
        self._changes: dict[str, None] = {}  # what differs in the unclear rows
        self._all_have_their_id = True
        self.n_skipped = 0

    @property
    def n_repeated(self) -> int:
        return self._repeated.n_rows

    def sift(
        self, documents: Iterable[FoundRow], read_as: ReadAs, split_words: int | None
    ) -> Iterator[Iterator[tuple[FoundRow, bool]]]:
        """For each file, the rows to go on with, and whether each replaces the one with its id."""
        # Files that are one document each are judged together, as the rows of one file.
        for _, of_file in groupby(documents, lambda f: -1 if is_whole_file(f) else read_as.n_files):
            if self._known.n_rows:
                yield self._sifted(of_file, split_words)
            else:
                yield ((found, False) for found in of_file)
            self._known.end_file()

    def remember(self, found: FoundRow, split_words: int | None) -> None:
        """Note a row that was kept, since a later file of the upload may repeat it."""
        for passage in () if is_whole_file(found) else passages_of(found, split_words):
            self._known.add(likeness(passage.content), ComparedRow.of(passage))

    def finish(self) -> list[Notice]:
        """Return the warning or raise the refusal, now that the counts are known."""
        if self._unclear.n_rows:
            raise self._question()
        if not self.n_repeated:
            return []
        told = self._repeated.told("is already here", "are already here")
        if self._on_repeat == "error":
            remedy = "Set `on_repeated_row` to `skip`, or to `add` to store them again."
            raise Problem(
                "repeated_rows",
                f"{told}.",
                remedy=remedy,
                field="on_repeated_row",
                choices=["skip", "add"],
            )
        outcome = "added again" if self._on_repeat == "add" else "skipped"
        values = {
            "n_rows": self.n_repeated,
            "first": self._repeated.first_place,
            "outcome": outcome,
        }
        if self.n_repeated == 1:
            return [
                notice(
                    "repeated_rows",
                    "1 row, at {first}, is already here, and is {outcome}.",
                    **values,
                )
            ]
        return [
            notice(
                "repeated_rows",
                "{n_rows:,} rows are already here, starting at {first}. They are {outcome}.",
                **values,
            )
        ]

    def close(self) -> None:
        self._scratch.close()

    def _sifted(
        self, documents: Iterable[FoundRow], split_words: int | None
    ) -> Iterator[tuple[FoundRow, bool]]:
        sent, fields = SentRows(self._scratch, split_words), self._fields
        for found in documents:
            sent.add(found)
        trusts_ids = fields.on_duplicate_id != "add" and fields.id_column != NO_COLUMN
        is_strict = self._on_repeat in ("skip", "add", "error")
        overlap = Overlap(sent, self._known, trusts_ids=trusts_ids, is_strict=is_strict)
        for found, rows in sent.documents():
            verdict = Verdict(overlap.verdicts[rows].min())  # a document needs all its passages
            if verdict == Verdict.NEW:
                yield found, False
                continue
            match, partner = overlap.pairs.partner(rows.start)
            partners_id = _whole_id(partner, is_passage=rows.stop - rows.start > 1)
            if self._goes_by_id(found, match, partners_id):
                found.document.id = partners_id
                yield found, False
            elif self._on_repeat == "replace" and not match.is_same:
                found.document.id = partners_id
                yield found, True
            elif self._keeps(found, verdict, match):
                yield found, False

    def _goes_by_id(self, found: FoundRow, match: Match, partners_id: str) -> bool:
        """Whether the caller's `on_duplicate_id` decides this row, whatever else it holds."""
        is_its_id = partners_id == found.document.id or not partners_id.startswith(GENERATED_PREFIX)
        has_said = self._fields.on_duplicate_id in ("error", "skip", "replace")
        return has_said and match.has_same_id and is_its_id

    def _keeps(self, found: FoundRow, verdict: Verdict, match: Match) -> bool:
        if verdict == Verdict.UNCLEAR and self._on_repeat == "add_unclear":
            return True
        if verdict == Verdict.UNCLEAR and self._on_repeat in ("auto", "replace"):
            self._unclear.count(found)
            changes = [*["id"] * match.has_other_id, *["date"] * match.is_redated]
            self._changes.update(dict.fromkeys([*changes, *map(quoted, match.changed)]))
            self._all_have_their_id &= match.has_same_id
            return False
        self._repeated.count(found)
        self.n_skipped += self._on_repeat != "add"
        return self._on_repeat == "add"

    def _question(self) -> Problem:
        changes = " or ".join(list(self._changes)[:_COLUMNS_TOLD])
        if self._all_have_their_id:
            what = f"the id and text of a row that is already here, but another {changes}"
            return Problem(
                "duplicate_id",
                f"{self._unclear.told(f'has {what}', f'have {what}')}.",
                remedy="Set `on_duplicate_id` to `replace` to update the stored rows, "
                "or to `skip` to leave them as they are.",
                field="on_duplicate_id",
                choices=["skip", "replace"],
            )
        what = "the text of a row that is already here"
        if changes:
            what += f", but another {changes}"
            cause = "It may be the same row after a change, or a new one."
        else:
            cause = "Nothing tells whether it is the same row, or a new one that looks alike."
        keep = "add_unclear" if self.n_repeated else "add"
        update = ", to `replace` to update the stored rows" * bool(changes)
        return Problem(
            "repeated_rows",
            f"{self._unclear.told(f'has {what}', f'have {what}')}. {cause}",
            remedy=f"Set `on_repeated_row` to `skip` to leave them out{update}, "
            f"or to `{keep}` to keep both.",
            field="on_repeated_row",
            choices=["skip", *["replace"] * bool(changes), keep],
        )


def is_whole_file(found: FoundRow) -> bool:
    return found.document.id is not None and found.document.id == found.document.cells.get(FILE)


def _whole_id(row: ComparedRow, *, is_passage: bool) -> str:
    own = row.id or ""
    return own.rpartition("#")[0] or own if is_passage else own
