"""An upload as one stream of documents, with an account of how it was read."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from app.core.errors import Problem
from app.readers import counts
from app.readers.archive import members, open_zip
from app.readers.context import Notes, ReadContext, Table, unreadable
from app.readers.decoding import Text, decode
from app.readers.detection import BINARY_FORMATS, EXTENSIONS, binary_format, is_binary, text_format
from app.readers.documents.lines import read_lines, read_mallet
from app.readers.documents.whole_files import (
    EXTRACTORS,
    PLAIN_EXTRACTORS,
    read_whole_file,
    read_whole_text,
)
from app.readers.options import FileRead, ReadAs
from app.readers.source import Source, without_gzip
from app.readers.tables.delimited import read_delimited
from app.readers.tables.json_files import read_json
from app.readers.tables.parquet import read_parquet
from app.readers.tables.records import Found, storable, to_document
from app.readers.tables.roles import assign_roles
from app.readers.tables.xlsx import read_xlsx

MAX_FILES_LISTED = 100
_TEXT_READERS: dict[str, Callable[[Text, ReadContext], Table]] = {
    "csv": read_delimited,
    "tsv": partial(read_delimited, usual="\t"),
    "json": read_json,
    "jsonl": read_json,
    "lines": read_lines,
    "mallet": read_mallet,
}
_COUNT_READERS = {
    "ldac": counts.read_ldac,
    "uci": counts.read_uci,
    "matrix_market": counts.read_matrix_market,
}
_SYSTEM_FILE = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")


class Reading:
    """Iterate over `documents()` once; `read_as` and `context.notes` are then complete."""

    def __init__(
        self, files: Sequence[Source], context: ReadContext, vocabulary: Source | None = None
    ) -> None:
        self.context = context
        self.read_as = ReadAs(format=context.options.format or "text")
        self._files, self._vocabulary = files, vocabulary
        self._words: list[str] | None = None

    def documents(self) -> Generator[Found, None, None]:
        context = self.context
        with ExitStack() as archives:
            files = self._without_vocabulary(list(self._unpacked(archives)))
            for source in files:
                is_one_of_many = len(files) > 1 or source.compression == "zip"
                with ExitStack() as resources:
                    table = self._table(source, resources, is_one_of_many)
                    assign_roles(table, source.label, context)
                    summary = self._record(source, table.read_as)
                    for row in table.rows(context.notes):
                        summary.n_documents += 1
                        document = to_document(row, table.read_as, context.notes)
                        yield Found(row.place, document, table.read_as.text_columns)
                if not summary.n_documents:
                    context.notes.count("Files with no rows added nothing", source.label)
        self._note_doubts()

    def _note_doubts(self) -> None:
        context, read_as = self.context, self.read_as
        if self._vocabulary is not None and self._words is None:
            context.notes.say("`vocabulary` was not used, since no file holds word counts.")
        is_guess = context.options.format is None and context.earlier is None
        if is_guess and read_as.n_files == 1 and read_as.format == "text":
            context.notes.say(
                "The file was read as one document. For one a line, set `format` to `lines`."
            )

    def _unpacked(self, archives: ExitStack) -> Iterator[Source]:
        context, n_files = self.context, 0
        for packed in self._files:
            source = without_gzip(packed, context)
            if binary_format(source, context) == "zip":
                archive = archives.enter_context(open_zip(source, context.limits))
                found = members(archive, source, context)
                if (n_files := n_files + len(found)) > context.limits.max_archive_files:
                    raise context.limits.exceeded("max_archive_files", "The number of files")
                yield from self._readable(found)
            elif len(self._files) > 1:
                yield from self._readable([source])
            else:
                yield source

    def _readable(self, files: Iterable[Source]) -> Iterator[Source]:
        """A folder comes with its pictures and its system's litter, which hold no documents."""
        for packed in files:
            if _SYSTEM_FILE.search(packed.name):
                self.context.notes.count("Hidden and system files were skipped", packed.label)
                continue
            source = without_gzip(packed, self.context)
            head = source.head(4096)
            may_be_readable = source.extension in (*EXTENSIONS, "txt") or head.startswith(b"%PDF-")
            if not may_be_readable and (is_binary(source) or head.startswith(rb"{\rtf")):
                kind = "Files of a kind that we do not read were skipped"
                self.context.notes.count(kind, source.label)
            else:
                yield source

    def _without_vocabulary(self, files: list[Source]) -> list[Source]:
        """Counts and their vocabulary often come together, as two files or in one zip."""
        named = [file for file in files if "vocab" in file.name.rpartition("/")[2].lower()]
        if self._vocabulary is not None or len(named) != 1 or len(files) == 1:
            return files
        others = [file for file in files if file is not named[0]]
        quiet = ReadContext(self.context.options, self.context.limits)
        if binary_format(others[0], quiet) is None:
            name = text_format(decode(others[0], quiet), quiet, is_one_of_many=True)
            if (quiet.options.format or name) in _COUNT_READERS:
                self._vocabulary = named[0]
                return others
        return files

    def _table(self, source: Source, resources: ExitStack, is_one_of_many: bool) -> Table:
        context = self.context
        name = self._binary_format(source)
        if name == "xlsx":
            return read_xlsx(source, context, resources)
        if name == "parquet":
            return read_parquet(source, context)
        if name in EXTRACTORS:
            return read_whole_file(name, source, context)
        if not context.options.encoding and is_binary(source):
            raise unreadable(
                f"{source.label} is not text, nor any other format that we read. "
                "Send a table, text, or documents such as PDF and docx.",
                field="format",
            )
        text = decode(source, context)
        name = context.options.format or text_format(text, context, is_one_of_many=is_one_of_many)
        if name in PLAIN_EXTRACTORS:
            return read_whole_text(name, text, context)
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
                f"{source.label} holds counts of numbered words. "
                "Send the words too, one a line, as the file `vocabulary`.",
                field="vocabulary",
            )
        if self._words is None:
            text = decode(without_gzip(self._vocabulary, self.context), self.context)
            self._words = counts.read_vocabulary(text, self.context)
        return self._words

    def _record(self, source: Source, read_as: ReadAs) -> FileRead:
        name = storable(source.name, source.label, Notes())
        summary = FileRead(name=name, format=read_as.format, encoding=read_as.encoding)
        if self.read_as.n_files == 0:
            clean = storable(read_as.model_dump(), source.label, Notes())
            self.read_as = ReadAs(**clean | {"compression": source.compression})
        self.read_as.n_files += 1
        if self.read_as.n_files <= MAX_FILES_LISTED:
            self.read_as.files.append(summary)
        return summary
