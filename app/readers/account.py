"""What became of each file of an upload: read, empty or skipped."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from app.core.errors import Problem
from app.readers.archive import refusing_damage
from app.readers.context import Notes, ReadContext, unreadable
from app.readers.foreign import ForeignFile
from app.readers.options import FileRead, ReadAs, UnreadFile
from app.readers.source import Source
from app.readers.tables.records import storable

MAX_FILES_LISTED = 100  # of each kind, so that a thousand pictures do not hide one locked PDF
_MAX_NAME_CHARS = 512
_MAX_REASONS_TOLD = 10
_OWN_FIELDS = {"n_files", "files", "n_empty_files", "n_skipped_files", "unread_files"}

_EMPTY = "Empty files added nothing"
_HIDDEN = "Hidden and system files were skipped"
_COMPANIONS = "The records and attachments of a chat export were skipped"
_FOREIGN = "Files of a kind that we do not read were skipped"
_FAULTY = "Files that could not be read were skipped"


class Account:
    def __init__(self, context: ReadContext) -> None:
        self.read_as = ReadAs(format=context.options.format or "text")
        self._context = context
        self._n_unread: Counter[str] = Counter()
        self._faults: list[Problem] = []

    def read(self, source: Source, how: ReadAs) -> FileRead:
        if self.read_as.n_files == 0:
            first = storable(how.model_dump(exclude=_OWN_FIELDS), source.label, Notes())
            for field, value in (first | {"compression": source.compression}).items():
                setattr(self.read_as, field, value)
        summary = FileRead(name=_name(source), format=how.format, encoding=how.encoding)
        self.read_as.n_files += 1
        if self.read_as.n_files <= MAX_FILES_LISTED:
            self.read_as.files.append(summary)
        return summary

    def empty(self, source: Source, reason: str) -> None:
        self._list(_EMPTY, source, unreadable(f"{source.label} {reason}."))

    def hidden(self, source: Source) -> None:
        self._list(_HIDDEN, source, unreadable(f"{source.label} is a hidden or system file."))

    def companion(self, source: Source) -> None:
        reason = f"{source.label} came with a chat export. To read it too, send it alone."
        self._list(_COMPANIONS, source, unreadable(reason))

    @contextmanager
    def skipping_if_odd(self, source: Source) -> Iterator[None]:
        """A fault of this file alone ends the block, and the upload goes on."""
        try:
            with self._context.notes.undone_on_failure(), refusing_damage(source):
                yield
        except ForeignFile as problem:
            self._list(_FOREIGN, source, problem)
        except Problem as problem:
            if self._concerns_the_upload(problem):
                raise
            if self._list(_FAULTY, source, problem):
                self._faults.append(problem.with_traceback(None))

    def close(self) -> None:
        """Refuses an upload of which no file could be read, with a question if there is one."""
        unread = self.read_as.unread_files
        if self.read_as.n_files or not unread:
            return
        for fault in self._faults:
            if fault.choices or fault.status != 422 or len(unread) == 1:
                raise fault
        reasons = " ".join(file.reason for file in unread[:_MAX_REASONS_TOLD])
        n_more = self._n_unread.total() - _MAX_REASONS_TOLD
        more = f" Nor could {n_more:,} more be read." if n_more > 0 else ""
        raise unreadable(f"The upload holds no documents. {reasons}{more}", field="file")

    def _concerns_the_upload(self, problem: Problem) -> bool:
        """One answer about dates serves every file, and some limits are on all files together."""
        shared = ("SLDA_MAX_UNPACKED_BYTES", "SLDA_MAX_ARCHIVE_FILES", "SLDA_MAX_UPLOAD_DOCUMENTS")
        is_shared_limit = problem.status == 413 and problem.detail.rstrip(".").endswith(shared)
        return is_shared_limit or problem.field == "date_order"

    def _list(self, kind: str, source: Source, cause: Problem) -> bool:
        """False if the file is only counted."""
        self._context.notes.count(kind, source.label)
        self._n_unread[kind] += 1
        self.read_as.n_empty_files += kind == _EMPTY
        self.read_as.n_skipped_files += kind != _EMPTY
        if self._n_unread[kind] > MAX_FILES_LISTED:
            return False
        self.read_as.unread_files.append(
            UnreadFile(
                name=_name(source),
                status="empty" if kind == _EMPTY else "skipped",
                reason=cause.detail,
                field=cause.field if cause.choices else None,
                choices=cause.choices,
            )
        )
        return True


def _name(source: Source) -> str:
    return str(storable(source.name[:_MAX_NAME_CHARS], source.label, Notes()))
