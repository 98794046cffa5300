"""The files that a command names. They are read by the same readers as uploads."""

import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.cli.terminal import account_for_files, fail, warn
from app.core.documents import Document
from app.core.limits import Limits
from app.http.problems import validating
from app.readers.context import ReadContext
from app.readers.options import ReadOptions
from app.readers.reading import Reading
from app.readers.source import Source

_BATCH_DOCUMENTS = 200
_BATCH_CHARS = 1_000_000


@contextmanager
def as_files(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield files to send. A folder becomes a zip that keeps its paths, and stdin a file."""
    folders = [path.resolve() for path in paths if path.is_dir() and str(path) != "-"]
    names = [file.relative_to(folder) for folder in folders for file in _files_in(folder)]
    # Paths become ids, so folders that hold files of one name keep their own names in front.
    root = Path(os.path.commonpath(folders)) if len(set(names)) < len(names) else None
    with tempfile.TemporaryDirectory() as scratch:
        yield [_as_file(path, Path(scratch, str(n)), root) for n, path in enumerate(paths)]


def _as_file(path: Path, scratch: Path, root: Path | None) -> Path:
    scratch.mkdir()
    if str(path) != "-":
        if path.is_file():
            return path
        if path.is_dir():
            return _zipped(path, scratch / f"{path.resolve().name}.zip", root or path.resolve())
    copy = scratch / ("stdin" if str(path) == "-" else path.name)
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream, copy.open("wb") as to:
        shutil.copyfileobj(stream, to)
    return copy


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _zipped(folder: Path, target: Path, root: Path) -> Path:
    if not (files := _files_in(folder.resolve())):
        fail(f"The folder {folder} has no files.")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, path.relative_to(root))
    return target


def read_in_batches(path: Path, fields: dict[str, Any]) -> Iterator[list[Document]]:
    """Read a file here and not in the service, so that a key that can only infer is enough."""
    options = fields.copy()
    vocabulary = options.pop("vocabulary", None)
    with validating():
        # Dates play no part, so one that is ambiguous should not stop the command.
        context = ReadContext(ReadOptions(**options, date_column="none"), Limits())
    with as_files([path]) as [file]:
        reading = Reading([_source(file)], context, _source(vocabulary) if vocabulary else None)
        batch: list[Document] = []
        n_chars = 0
        for _, document, _ in reading.documents():
            batch.append(document)
            n_chars += len(document.text) + 8 * len(document.tokens or ())
            if len(batch) == _BATCH_DOCUMENTS or n_chars >= _BATCH_CHARS:
                yield batch
                batch, n_chars = [], 0
        yield batch  # even if empty, so that the model is named or found missing
    account_for_files(reading.read_as.model_dump())
    warn(context.notes.sentences())


def as_request(document: Document) -> dict[str, Any]:
    return {"id": document.id, "text" if document.tokens is None else "tokens": document.content}


def _source(path: Path) -> Source:
    return Source(path.name, path.stat().st_size, lambda: path.open("rb"))
