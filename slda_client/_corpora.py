import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from slda_client import replies
from slda_client._options import Document, DocumentOptions, FileOptions, FilePath
from slda_client._resources import Jobs
from slda_client._transport import Resource, given

_IDS_AT_ONCE = 10_000


class Corpora(Resource):
    def create(
        self, documents: Iterable[Document], **options: Unpack[DocumentOptions]
    ) -> replies.Upload:
        body = {"documents": as_list(documents), **options}
        return self._api.create(replies.Upload, json=body)

    def append(
        self, corpus_id: str, documents: Iterable[Document], **options: Unpack[DocumentOptions]
    ) -> replies.Upload:
        body = {"documents": as_list(documents), **options}
        return self._api.create(replies.Upload, *_uploads(corpus_id), json=body)

    def upload(
        self,
        *files: FilePath,
        append_to: str | None = None,
        background: bool = False,
        on_sent: Callable[[int], None] | None = None,
        **options: Unpack[FileOptions],
    ) -> replies.Upload:
        """With `background`, a job reads the files. `on_sent` is given each count of bytes sent."""
        headers = {"Prefer": "respond-async"} if background else {}
        form = file_form(files, options, on_sent)
        return self._api.create(replies.Upload, *_uploads(append_to), headers=headers, **form)

    def dry_run(
        self, *files: FilePath, append_to: str | None = None, **options: Unpack[FileOptions]
    ) -> replies.DryRun:
        """How `upload` would read the files. Nothing is stored."""
        form = file_form(files, {**options, "dry_run": True})
        return self._api.create(replies.DryRun, *_uploads(append_to), **form)

    def preview(
        self,
        documents: Iterable[Document],
        preprocessing: Mapping[str, Any] | None = None,
        *,
        max_chars: int | None = None,
    ) -> replies.Preview:
        body = given(documents=as_list(documents), preprocessing=preprocessing, max_chars=max_chars)
        return self._api.under("preview").compute(replies.Preview, json=body)

    def get(self, corpus_id: str) -> replies.Corpus:
        return self._api.get(replies.Corpus, corpus_id)

    def columns(self, corpus_id: str) -> replies.Columns:
        return self._api.get(replies.Columns, corpus_id, "columns")

    def list(self) -> Iterator[replies.Corpus]:
        return self._api.pages(replies.Corpus)

    def delete(self, corpus_id: str) -> None:
        self._api.delete(corpus_id)

    def erase(
        self, corpus_id: str, document_ids: Iterable[str | int], *, dry_run: bool = False
    ) -> replies.Erasure:
        """Erases any number of rows for good, and from every model whatever only they held.

        It returns when that is done. See the reply's `unknown_ids`.
        """
        ids = [document_ids] if isinstance(document_ids, str) else [*map(str, document_ids)]
        ids = list(dict.fromkeys(ids))
        parts = (ids[n : n + _IDS_AT_ONCE] for n in range(0, len(ids) or 1, _IDS_AT_ONCE))
        bodies = ({"document_ids": part, "dry_run": dry_run} for part in parts)
        done = [self._api.compute(replies.Erasure, corpus_id, "erasures", json=b) for b in bodies]
        totals = {
            "n_erased": sum(reply.n_erased for reply in done),
            "unknown_ids": [each for reply in done for each in reply.unknown_ids],
            "documents": done[0].documents,
        }
        if dry_run:  # each part counted from the whole corpus
            n_before = self.erasures(corpus_id).n_documents
            totals["n_documents"] = n_before - sum(n_before - each.n_documents for each in done)
        return self._finished(done[-1].model_copy(update=totals))

    def delete_document(self, corpus_id: str, document_id: str) -> replies.Erasure:
        """As `erase`, for one id, which must exist."""
        return self._finished(
            self._api.change(replies.Erasure, "DELETE", corpus_id, "documents", document_id)
        )

    def erasures(self, corpus_id: str) -> replies.Erasures:
        """Whether all of the corpus's erasures are finished."""
        return self._api.get(replies.Erasures, corpus_id, "erasures")

    def _finished(self, reply: replies.Erasure) -> replies.Erasure:
        if reply.job_id is None:
            return reply
        Jobs(self._api.under("jobs")).wait(reply.job_id)
        return reply.model_copy(update={"is_finished": True})

    def documents(
        self, corpus_id: str, *, q: str | None = None, where: Sequence[str] | None = None
    ) -> Iterator[replies.StoredDocument]:
        """All of them, or those with the words of `q` and each `column:value` of `where`."""
        query = given(q=q, where=where)
        return self._api.pages(replies.StoredDocument, *_uploads(corpus_id), limit=1000, **query)

    def document(self, corpus_id: str, document_id: str) -> replies.StoredDocument:
        if {".", ".."} & set(str(document_id).split("/")):  # a proxy would rewrite the path
            return self._api.get(replies.StoredDocument, corpus_id, "document", id=document_id)
        return self._api.get(replies.StoredDocument, corpus_id, "documents", document_id)


def as_list(documents: Iterable[Document]) -> list[Document]:
    """A lone document is one document, not one for each of its letters or keys."""
    return [documents] if isinstance(documents, str | Mapping) else list(documents)


def _uploads(corpus_id: str | None) -> tuple[str, ...]:
    return () if corpus_id is None else (corpus_id, "documents")


def file_form(
    files: Sequence[FilePath],
    options: Mapping[str, Any],
    on_sent: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    fields = dict(options)
    paths = [Path(file) for file in files]
    parts = [("file", name, path) for name, path in zip(_names(paths), paths, strict=True)]
    if "vocabulary" in fields:
        vocabulary = Path(fields.pop("vocabulary"))
        parts.append(("vocabulary", vocabulary.name, vocabulary))
    return {
        "data": fields,
        "files": [(field, (name, _LazyFile(path, on_sent))) for field, name, path in parts],
    }


def _names(paths: list[Path]) -> list[str]:
    """Files of one name keep the folders that tell them apart, since a name may become an id."""
    folders: dict[str, set[Path]] = {}
    for path in paths:
        folders.setdefault(path.name, set()).add(path.parent.resolve())
    roots = {name: os.path.commonpath(list(each)) for name, each in folders.items()}
    return [
        (path.parent.resolve() / path.name).relative_to(roots[path.name]).as_posix()
        for path in paths
    ]


class _LazyFile(io.RawIOBase):
    """Open only while it is read, so that thousands of files need one descriptor."""

    def __init__(self, path: Path, on_sent: Callable[[int], None] | None) -> None:
        self._path, self._on_sent = path, on_sent
        path.open("rb").close()  # fail now, not in the middle of the request
        self._size, self._position = path.stat().st_size, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            data = file.read(size)
        self._position += len(data)
        if self._on_sent:
            self._on_sent(len(data))
        return data
