"""An upload as one stream of documents, with an account of how it was read."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.readers import counts
from app.readers.archive import members, open_zip, refusing_damage
from app.readers.chats.companions import find_companions
from app.readers.chats.json_exports import read_messenger, read_slack, read_telegram
from app.readers.chats.whatsapp import read_whatsapp
from app.readers.context import Notes, ReadContext, Table, unreadable
from app.readers.decoding import Text, decode
from app.readers.detection import (
    BINARY_FORMATS,
    ForeignFile,
    binary_format,
    check_is_text,
    text_format,
)
from app.readers.documents.lines import read_lines, read_mallet
from app.readers.documents.mail import mail_format, read_mail, read_mailbox
from app.readers.documents.transcripts import read_captions, read_turns
from app.readers.documents.whole_files import read_whole_file, read_whole_text
from app.readers.options import EXTENSIONS, FileRead, ReadAs, UnreadFile
from app.readers.source import Source, without_gzip
from app.readers.tables.delimited import read_delimited
from app.readers.tables.json_files import read_json
from app.readers.tables.ods import read_ods
from app.readers.tables.parquet import read_parquet
from app.readers.tables.records import FoundRow, documents_of, storable
from app.readers.tables.roles import assign_roles
from app.readers.tables.spss import read_spss
from app.readers.tables.xls import read_xls
from app.readers.tables.xlsx import read_xlsx

_TEXT_READERS: dict[str, Callable[[Text, ReadContext], Table]] = {
    **{name: partial(read_whole_text, name) for name in ("text", "markdown", "html")},
    "csv": read_delimited,
    "tsv": partial(read_delimited, usual="\t"),
    "json": read_json,
    "jsonl": read_json,
    "lines": read_lines,
    "mallet": read_mallet,
    "vtt": partial(read_captions, "vtt"),
    "srt": partial(read_captions, "srt"),
    "transcript": read_turns,
    "whatsapp": read_whatsapp,
    "slack": read_slack,
    "telegram": read_telegram,
    "messenger": read_messenger,
}
_BINARY_READERS: dict[str, Callable[[Source, ReadContext], Table]] = {
    **{name: partial(read_whole_file, name) for name in ("docx", "pptx", "pdf")},
    "xls": read_xls,
    "ods": read_ods,
    "parquet": read_parquet,
}
_SPOOLING_READERS = {"xlsx": read_xlsx, "sav": read_spss}
# Each part of a mail names its own encoding.
_MAIL_READERS = {"eml": read_mail, "mbox": read_mailbox}
_COUNT_READERS = {
    "ldac": counts.read_ldac,
    "uci": counts.read_uci,
    "matrix_market": counts.read_matrix_market,
}
_SYSTEM_FILE = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)|\.msf$")

MAX_FILES_LISTED = 100  # of each kind, so that a thousand pictures do not hide one locked PDF
_MAX_NAME_CHARS = 512
_MAX_REASONS_TOLD = 10
_OWN_FIELDS = {"n_files", "files", "n_empty_files", "n_skipped_files", "unread_files"}

_EMPTY = notice("empty_files", "Empty files add nothing")
_HIDDEN = notice("hidden_files", "Hidden and system files are skipped")
_COMPANIONS = notice("chat_companions", "The records and attachments of a chat export are skipped")
_FOREIGN = notice("foreign_files", "Files of a kind that we do not read are skipped")
_FAULTY = notice("unreadable_files", "Files that could not be read are skipped")


class Reading:
    """Iterate over `documents()` once; `read_as` and `context.notes` are then complete."""

    def __init__(
        self, files: Sequence[Source], context: ReadContext, vocabulary: Source | None = None
    ) -> None:
        self.context = context
        self._log = _FileLog(context)
        self.read_as = self._log.read_as
        self._files, self._vocabulary = files, vocabulary
        self._words: list[str] | None = None
        self._is_lone = len(files) == 1  # and no zip, so that its fault is the upload's

    def documents(self) -> Generator[FoundRow, None, None]:
        with ExitStack() as archives:
            files = self._without_vocabulary(self._without_companions(self._unpacked(archives)))
            for source in files:
                is_one_of_many = len(files) > 1 or source.compression == "zip"
                with ExitStack() as resources:
                    table = None
                    with self._tolerating_faults(source):
                        table = self._checked_table(source, resources, is_one_of_many)
                    if table is not None:
                        yield from self._documents_of(source, table)
        if not self._is_lone:
            self._log.close()
        self._note_doubts()

    def only_table(self, resources: ExitStack) -> Table:
        """That of a lone file, with no roles given to its columns."""
        return self._table(self._files[0], resources, is_one_of_many=False)

    def _tolerating_faults(self, source: Source) -> AbstractContextManager[None]:
        return nullcontext() if self._is_lone else self._log.skipping_if_faulty(source)

    def _checked_table(
        self, source: Source, resources: ExitStack, is_one_of_many: bool
    ) -> Table | None:
        """Return a file's table, or None if it is empty.

        One of several files is first read to its end, so that it adds all of its rows or none.
        """
        if source.size == 0 and not self._is_lone:
            self._log.empty(source, "is empty")
            return None
        table = self._table(source, resources, is_one_of_many)
        assign_roles(table, source.label, self.context)
        found = documents_of(table, Notes())
        if self._is_lone:
            has_content = any(True for _ in islice(found, 1))
        else:
            has_content = sum(bool(each.tokens or each.text.strip()) for _, each, _ in found) > 0
        if not has_content:
            hint = ". A scan needs OCR first" if table.read_as.format == "pdf" else ""
            self._log.empty(source, f"has no text{hint}")
        return table if has_content else None

    def _documents_of(self, source: Source, table: Table) -> Iterator[FoundRow]:
        summary = self._log.read(source, table.read_as)
        self.context.date_order = table.read_as.date_order or self.context.date_order
        for found in documents_of(table, self.context.notes):
            summary.n_documents += 1
            yield found

    def _note_doubts(self) -> None:
        context, read_as = self.context, self.read_as
        if self._vocabulary is not None and self._words is None:
            context.notes.say(
                "unused_vocabulary", "`vocabulary` was not used, since no file holds word counts."
            )
        is_guess = context.options.format is None and context.earlier is None
        if is_guess and read_as.n_files == 1 and read_as.format == "text":
            context.notes.say(
                "one_document",
                "The file was read as one document. For one a line, set `format` to `lines`.",
            )

    def _unpacked(self, archives: ExitStack) -> list[Source]:
        context, files, n_members = self.context, list[Source](), 0
        for packed in self._files:
            with self._tolerating_faults(packed):
                source = without_gzip(packed, context)
                if _SYSTEM_FILE.search(source.name) or binary_format(source, context) != "zip":
                    files += [source] if self._is_lone else self._readable(source)
                    continue
                archive = archives.enter_context(open_zip(source, context.limits))
                found, self._is_lone = members(archive, source, context), False
                if (n_members := n_members + len(found)) > context.limits.max_archive_files:
                    raise context.limits.exceeded("max_archive_files", "The number of files")
                if not found:
                    self._log.empty(source, "holds no files")
                files += [file for member in found for file in self._readable(member)]
        return files

    def _readable(self, packed: Source) -> list[Source]:
        """Return the file in a list, or nothing if it is a picture or the system's own file."""
        if _SYSTEM_FILE.search(packed.name):
            self._log.hidden(packed)
            return []
        with self._log.skipping_if_faulty(packed):
            source = without_gzip(packed, self.context)
            if binary_format(source, self.context) is None and source.extension not in EXTENSIONS:
                check_is_text(source, by_name=True)
            return [source]
        return []

    def _without_companions(self, files: list[Source]) -> list[Source]:
        companions = find_companions(files, self.context)
        for file in filter(companions.__contains__, files):
            self._log.companion(file)
        return [file for file in files if file not in companions]

    def _without_vocabulary(self, files: list[Source]) -> list[Source]:
        """Set a vocabulary aside if it came with word counts, as a second file or in one zip."""
        named = [file for file in files if "vocab" in file.name.rpartition("/")[2].lower()]
        if self._vocabulary is not None or len(named) != 1 or len(files) == 1:
            return files
        others = [file for file in files if file is not named[0]]
        quiet = ReadContext(self.context.options, self.context.limits)
        with suppress(Problem), refusing_damage(others[0]):  # its own turn will report it
            name = text_format(decode(others[0], quiet), quiet, is_one_of_many=True)
            if (quiet.options.format or name) in _COUNT_READERS:
                self._vocabulary = named[0]
                return others
        return files

    def _table(self, source: Source, resources: ExitStack, is_one_of_many: bool) -> Table:
        context = self.context
        name = self._binary_format(source)
        if name in _SPOOLING_READERS:
            return _SPOOLING_READERS[name](source, context, resources)
        if name in _BINARY_READERS:
            return _BINARY_READERS[name](source, context)
        name = context.options.format or mail_format(source) or EXTENSIONS.get(source.extension)
        if name in _MAIL_READERS:
            return _MAIL_READERS[name](source, context)
        if not context.options.encoding:
            check_is_text(source, by_name=context.options.format is None)
        text = decode(source, context)
        name = context.options.format or text_format(text, context, is_one_of_many=is_one_of_many)
        if name in _COUNT_READERS:
            return _COUNT_READERS[name](text, self._read_words(source), context)
        return _TEXT_READERS[name](text, context)

    def _binary_format(self, source: Source) -> str | None:
        found, asked = binary_format(source, self.context), self.context.options.format
        if found == "zip":
            raise unreadable(f"{source.label} is a zip inside a zip. Unpack it first.")
        named = asked or EXTENSIONS.get(source.extension)
        if (asked and found != asked and (found or asked in BINARY_FORMATS)) or (
            found is None and not asked and named in BINARY_FORMATS
        ):
            raise unreadable(
                f"{source.label} is no {named} file"
                + (f", but {found}. " if found else ". ")
                + "Save it again, or set `format` to what it is.",
                field="format",
            )
        return found

    def _read_words(self, source: Source) -> list[str]:
        if self._vocabulary is None:
            raise Problem(
                "invalid_request",
                f"{source.label} holds counts of numbered words.",
                remedy="Send the words too, one a line, as the file `vocabulary`.",
                field="vocabulary",
            )
        if self._words is None:
            text = decode(without_gzip(self._vocabulary, self.context), self.context)
            self._words = counts.read_vocabulary(text, self.context)
        return self._words


class _FileLog:
    """Records what became of each file of an upload: read, empty or skipped."""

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
    def skipping_if_faulty(self, source: Source) -> Iterator[None]:
        """End the block at a fault of this file alone, and let the upload go on."""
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
        """Whether it is about all files, as the date order and some limits are."""
        shared = ("max_unpacked_bytes", "max_archive_files", "max_upload_documents")
        return problem.facts.get("limit") in shared or problem.field == "date_order"

    def _list(self, kind: Notice, source: Source, cause: Problem) -> bool:
        """Count an unread file, and list it if there is room. Return whether there was."""
        self._context.notes.count(kind.code, kind, source.label)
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
                cause=cause.cause,
                field=cause.field if cause.choices else None,
                choices=cause.choices,
            )
        )
        return True


def _name(source: Source) -> str:
    return str(storable(source.name[:_MAX_NAME_CHARS], source.label, Notes()))
