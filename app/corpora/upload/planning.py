"""From an upload's documents to batches of changes: ids, duplicates, passages and limits.

Nothing here writes, so a dry run meets every refusal that the real upload would.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from more_itertools import constrained_batches

from app.core.documents import Document, n_chars
from app.core.errors import Problem, quoted
from app.corpora.schemas import OnDuplicate
from app.corpora.upload.ids import GENERATED_PREFIX, Ids, Slot
from app.corpora.upload.repeats.likeness import likeness
from app.corpora.upload.repeats.sent import passages_of
from app.corpora.upload.repeats.sifting import Repeats, is_whole_file
from app.readers.context import ReadContext
from app.readers.documents.passages import split
from app.readers.options import ReadAs
from app.readers.tables.records import FoundRow

_BATCH_ROWS = 1_000
_BATCH_CHARS = 2_000_000
_PASSAGES_PER_FETCH = 100


@dataclass
class RowChanges:
    """Applied in this order, since a row may be added and then replaced within one batch."""

    added: list[tuple[Slot, Document]] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)  # serials
    renamed: dict[int, str] = field(default_factory=dict)  # serial to id
    n_chars: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.added) + len(self.removed) >= _BATCH_ROWS or self.n_chars >= _BATCH_CHARS


class Plan:
    """The counts and `columns` are complete once `batches` has run out."""

    def __init__(
        self,
        ids: Ids,
        repeats: Repeats,
        first_serial: int,
        on_duplicate: OnDuplicate,
        context: ReadContext,
    ) -> None:
        self._ids, self._on_duplicate, self._context = ids, on_duplicate, context
        self._repeats = repeats
        self._first_serial = self._serial = self._last_number = first_serial
        self._batch = RowChanges()
        self._n_chars = self._n_chars_read = 0
        inherited = context.earlier.split_words if context.earlier else None
        self.split_words = context.options.split_words or inherited
        self.columns: dict[str, None] = {}
        self.n_read = self.n_added = self.n_replaced = self.n_skipped = self.n_removed = 0
        self.n_redated = self.n_repeated = 0

    def batches(
        self, documents: Iterable[FoundRow], read_as: ReadAs, has_more_files: Callable[[], bool]
    ) -> Iterator[RowChanges]:
        for of_file in self._repeats.sift(map(self._read, documents), read_as, self.split_words):
            # As many at a time as one query can look up.
            for group in constrained_batches(
                of_file, _BATCH_CHARS, _BATCH_ROWS, lambda row: _row_chars(row[0].document), False
            ):
                wanted = [
                    found.document.id or f"{GENERATED_PREFIX}{number}"
                    for number, (found, _) in enumerate(group, self._last_number + 1)
                ]
                self._fetch(wanted)
                self._last_number += len(group)
                for (found, replaces), document_id in zip(group, wanted, strict=True):
                    serial = self._serial
                    yield from self._place(found, document_id, replaces)
                    if self._serial > serial and has_more_files():
                        self._repeats.remember(found, self.split_words)
        yield self._batch

    def _read(self, found: FoundRow) -> FoundRow:
        """Check the limits as rows are read, since a whole file is put aside first."""
        self.n_read += 1
        self._n_chars_read += _row_chars(found.document)
        self._check_totals(self.n_read, self._n_chars_read)
        return found

    def _place(self, found: FoundRow, document_id: str, replaces: bool) -> Iterator[RowChanges]:
        is_generated = found.document.id is None
        cells = hash(repr(found.document.cells))
        taken = [] if is_generated else self._rows_with_id(document_id)
        if taken and taken[0].is_generated and not replaces:
            self._free_generated_id(document_id, taken)
            taken = []
        policy = "replace" if replaces else self._on_duplicate
        if taken and policy == "auto" and taken[0].cells == cells:
            self.n_repeated += 1
            policy = "skip"
        if taken and (other := self._other_id(found, taken[0], policy)):
            document_id, is_generated, taken = other, True, []
        found.document.id = self._unused(document_id) if is_generated else document_id
        if taken and not self._replaces(found, taken, policy):
            return
        positions = deque(slot.position for slot in taken)
        is_redated = bool(taken) and self._redates(found, taken[0])
        for document in self._passages(found):
            self.n_replaced += bool(positions)
            self.n_redated += bool(positions) and is_redated
            self.n_added += not positions
            position = positions.popleft() if positions else self._serial
            where = document.id or "", self._serial, position
            key = likeness(document.content)
            self._add(Slot(*where, document.date, key, found.place, is_generated, cells), document)
            if self._batch.is_full:
                yield self._batch
                self._batch = RowChanges()
        self.n_removed += len(positions)

    def _other_id(self, found: FoundRow, holder: Slot, policy: OnDuplicate) -> str | None:
        """Return a new id if the row is to stay beside the one that has its id."""
        are_files_of_one_name = (
            policy == "auto" and holder.place is not None and is_whole_file(found)
        )
        if policy != "add" and not are_files_of_one_name:
            return None
        where = f"{quoted(found.document.id)} at {found.place}"
        self._context.notes.count(
            "taken_ids", "Documents whose id was taken are given a new one", where
        )
        self._fetch([other := f"{GENERATED_PREFIX}{self._serial + 1}"])
        return other

    def _replaces(self, found: FoundRow, taken: list[Slot], policy: OnDuplicate) -> bool:
        """Apply the policy for a repeated id. Return False if the document is to be left out."""
        where = f"{quoted(found.document.id)} at {found.place}"
        if policy in ("auto", "error"):
            first = next(passages_of(found, self.split_words))
            raise _duplicate(where, taken[0], likeness(first.content) != taken[0].likeness)
        if policy == "skip":
            self.n_skipped += 1
            self._context.notes.count(
                "repeated_ids_skipped", "Documents with a repeated id are skipped", where
            )
            return False
        self._context.notes.count(
            "rows_replaced", "Documents replace an earlier one with their id", where
        )
        for slot in taken:
            self._ids.free(slot.id)
            self._batch.removed.append(slot.serial)
        return True

    def _redates(self, found: FoundRow, old: Slot) -> bool:
        if (date := found.document.date) == old.date:
            return False
        change = f"{quoted(found.document.id)} from {old.date or 'none'} to {date or 'none'}"
        self._context.notes.count("dates_replaced", "Replacements change a document's date", change)
        return True

    def _passages(self, found: FoundRow) -> Iterator[Document]:
        if self.split_words is None:
            yield found.document
            return
        for number, passage in enumerate(
            split(found.document, self.split_words, found.text_columns)
        ):
            if number % _PASSAGES_PER_FETCH == 1:
                self._fetch_passages(found.document.id or "", number + 1)
            if (holder := self._ids.get(passage.id or "")) is not None:
                raise _duplicate(f"{quoted(passage.id)} of a passage of {found.place}", holder)
            yield passage

    def _add(self, slot: Slot, document: Document) -> None:
        self.columns.update(dict.fromkeys(document.cells))
        size = _row_chars(document)
        self._n_chars += size
        self._serial += 1
        self._check_limits(document, slot.place)
        self._ids.put(slot)
        self._batch.added.append((slot, document))
        self._batch.n_chars += size

    def _check_limits(self, document: Document, place: str | None) -> None:
        limits, length = self._context.limits, n_chars(document.content)
        what = f"The document at {place}, of {length:,} characters (`split_words` can cut it),"
        limits.check("max_document_chars", length, what, field="split_words")
        limits.check("max_columns", len(self.columns), f"At {place}, the number of columns")
        self._check_totals(self._serial - self._first_serial, self._n_chars)

    def _check_totals(self, n_documents: int, size: int) -> None:
        limits = self._context.limits
        limits.check("max_upload_documents", n_documents, "The number of documents")
        # Column names and a passage's metadata are stored with every row, so rows outgrow files.
        limits.check("max_unpacked_bytes", size, "The size of the rows")

    def _rows_with_id(self, document_id: str) -> list[Slot]:
        """The row with this id, or the passages that were cut from a document with it."""
        slots = [slot] if (slot := self._ids.get(document_id)) else []
        for number in count(1) if self.split_words else ():
            if number % _PASSAGES_PER_FETCH == 2:
                self._fetch_passages(document_id, number)
            if (slot := self._ids.get(f"{document_id}#{number}")) is None:
                break
            slots.append(slot)
        return slots

    def _unused(self, document_id: str) -> str:
        candidate = document_id
        for copy in count(2):
            if not self._rows_with_id(candidate) and candidate not in self._ids.erased:
                break
            candidate = f"{document_id}-{copy}"
            self._fetch([candidate])
        return candidate

    def _free_generated_id(self, document_id: str, generated: list[Slot]) -> None:
        """Rename rows whose generated id the caller now uses, since the caller's id comes first."""
        other = self._unused(document_id)
        for slot in generated:
            moved = slot._replace(id=other + slot.id.removeprefix(document_id))
            self._ids.free(slot.id)
            self._ids.put(moved)
            self._batch.renamed[slot.serial] = moved.id

    def _fetch(self, ids: list[str]) -> None:
        self._ids.fetch([*ids, *(f"{each}#1" for each in ids if self.split_words)])

    def _fetch_passages(self, document_id: str, first: int) -> None:
        self._ids.fetch(f"{document_id}#{n}" for n in range(first, first + _PASSAGES_PER_FETCH))


def _row_chars(document: Document) -> int:
    return sum(len(name) + len(str(cell)) for name, cell in document.cells.items())


def _duplicate(where: str, holder: Slot, has_other_text: bool = False) -> Problem:
    there = f"at {holder.place}" if holder.place else "in the corpus"
    cause = ": the ids match, but the texts differ" * has_other_text
    return Problem(
        "duplicate_id",
        f"The id {where} is already {there}{cause}.",
        remedy="Set `on_duplicate_id` to `add` to keep both rows, as for numbers that start again "
        "in each file, to `replace` to keep the later row, or to `skip` to keep the earlier one.",
        field="on_duplicate_id",
        choices=["add", "replace", "skip"],
    )
