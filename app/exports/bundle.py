"""A zip for researchers: a model's full matrices, and all that a paper must say of it.

It is sent as it is written. `_members` lists its files, in the order in which they can be made.
"""

import hashlib
import io
import json
import platform
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from importlib.metadata import version
from importlib.resources import files
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

import numpy as np
import orjson
from fastapi import Query, Response
from numpy.typing import NDArray
from sqlalchemy import select

from app.core.documents import Document
from app.core.errors import Problem
from app.corpora.rows import in_version, read_batches
from app.corpora.tables import DocumentRow
from app.exports.methods import methods_paragraph, references
from app.exports.report.wording import counted
from app.http.download import CHUNK_BYTES, Chunks, Download, cell_text, csv_chunks, documented
from app.http.pending import PENDING
from app.http.routing import Ctx, api_router
from app.inference.service import steps
from app.inference.tags import tags_by_row
from app.models.analyzer import STATUSES, Analysis, was_read
from app.models.routes import ModelReference
from app.models.store import ServedModel, find_model
from app.models.topics import WordChoice, describe_topics
from app.tagging.columns import local_days
from app.tagging.tagging import Latest, Tagging, model_tagging
from app.tagging.vectors import stored_source

Member = tuple[str, Iterable[bytes]]

_QUICKEST = 1  # digits hardly pack better at a higher level, which takes several times as long

_TOPIC_FIELDS = (
    *("topic", "name", "theme", "hidden", "n_words"),
    *("merged_into", "dissolved", "coherence"),
)

_SPAN_FIELDS = (
    *("id", "topic", "probability", "unsure", "confirmed", "sentiment"),
    *("start", "end", "span_sentiment"),
)

_OWN_COLUMNS = {
    "id": "text",
    "date": "text",
    "status": "text",
    "length": "integer",
    "local_day": "text",
}
# No leading zero or plus sign, and no more whole digits than a float holds.
_NUMBER = re.compile(
    r"(?!-0$)-?(?:0|[1-9][0-9]{0,14})(?:\.(?P<decimals>[0-9]{1,20}))?(?:e[+-][0-9]{2})?"
)

router = api_router("Exports")

# The Python file has a suffix here, since it is no part of the service, which has no pandas.
_FIXED = {"README.md": "README.md", "load.R": "load.R", "slda_bundle.py": "slda_bundle.py.txt"}
FORMAT_VERSION = 1
_PACKAGES = ("slda", "numpy", "scipy", "numba")


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = self.held, bytearray()
        return bytes(taken)


def zipped(members: Iterable[Member]) -> Chunks:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICKEST) as archive:
        for name, pieces in members:
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    if len(pipe.held) >= CHUNK_BYTES:
                        yield pipe.take()
    yield pipe.take()


def started(chunks: Chunks) -> Chunks:
    """With the first one made now, while a failure can still be answered as a problem."""
    first = next(chunks)

    def every() -> Chunks:
        with closing(chunks):
            yield first
            yield from chunks

    return every()


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Chunks:
    """CSV in which no cell is a formula, and from which the loaders get each text back exactly.

    They take one apostrophe off any cell, so a text that starts with one gets a second.
    """
    escaped = (
        [f"'{cell}" if isinstance(cell, str) and cell.startswith("'") else cell for cell in row]
        for part in ([header], rows)
        for row in part
    )
    return csv_chunks(escaped, bom=False)


def matrix_header(field: str, n_rows: int, n_columns: int, n_entries: int) -> bytes:
    """Of a sparse Matrix Market file, whose rows and columns count from 1."""
    kind = f"%%MatrixMarket matrix coordinate {field} general"
    return f"{kind}\n{n_rows} {n_columns} {n_entries}\n".encode()


def topic_word(model: ServedModel) -> Iterator[bytes]:
    """A topic with no words of its own draws them all from the background, so that is its row."""
    beta, background = model.trained.parameters.beta, model.trained.parameters.background
    sizes = beta.count_nonzero(axis=1)
    n_entries = int(np.where(sizes, sizes, len(background)).sum())
    yield matrix_header("real", len(sizes), len(background), n_entries)
    for topic, size in enumerate(sizes):
        row = beta[[topic]].toarray()[0] if size else background
        words = np.flatnonzero(row)
        entries = zip((words + 1).tolist(), row[words].tolist(), strict=True)
        yield "".join(f"{topic + 1} {word} {share!r}\n" for word, share in entries).encode()


def topic_table(model: ServedModel) -> Iterator[bytes]:
    described = describe_topics(model, WordChoice(top_n=1)).items
    alphas = model.trained.parameters.alpha.tolist()
    rows = (
        [*(getattr(topic, field) for field in _TOPIC_FIELDS), alpha]
        for topic, alpha in zip(described, alphas, strict=True)
    )
    return table([*_TOPIC_FIELDS, "alpha"], rows)


def vocabulary(model: ServedModel, counts: NDArray[np.int64]) -> Iterator[bytes]:
    pipeline, background = model.trained.pipeline, model.trained.parameters.background
    compounds = pipeline.compounds
    kinds = (compounds[n].kind if n in compounds else "word" for n in range(len(counts)))
    rows = zip(pipeline.words, kinds, counts.tolist(), background.tolist(), strict=True)
    return table(["word", "kind", "count", "background"], rows)


class CorpusTables:
    """The tables that have a row for each document, from one pass over the corpus.

    Stored assignments leave out small shares, so every document is inferred again. Read
    `doc_topic` to its end first. The others wait in `counts` and `rows` meanwhile.
    """

    def __init__(self, tagging: Tagging, counts: IO[bytes], rows: IO[bytes]) -> None:
        self._source, self._counts, self._rows = tagging, counts, rows
        self._parameters = tagging.model.trained.parameters
        self._metadata_columns: dict[str, ColumnType] = defaultdict(ColumnType)
        tagged = tagging.assignments
        self._position_of = np.zeros(tagged.last_serial + 1, np.intp)  # by serial
        self._position_of[tagged.serials] = np.arange(len(tagged.serials))
        self._days = local_days(tagging, None)
        self._positions: list[NDArray[np.intp]] = []  # of the rows that have been written
        self._n_entries = 0
        self.n_documents = self.n_without_topics = 0
        self.word_counts = np.zeros(self._parameters.n_words, np.int64)
        self.texts_hash = hashlib.sha256()

    def doc_topic(self) -> Iterator[bytes]:
        names = (f"topic_{topic}" for topic in range(self._parameters.n_topics))
        yield f"{','.join(names)}\n".encode()
        prior = np.where(self._parameters.emptied, 0, self._parameters.alpha)
        for documents, analysis in self._analyses():
            self._note(documents, analysis)
            has_topics = was_read(analysis.statuses)[:, None]
            yield _lines(np.where(has_topics, analysis.posterior.theta, prior / prior.sum()))
        self._source.check_still_there()

    def doc_tag(self) -> Iterator[bytes]:
        series, tagged, _ = self._source.membership()
        rows, topics = (tagged[np.concatenate(self._positions)] @ series.members.T).nonzero()
        yield matrix_header("integer", self.n_documents, self._parameters.n_topics, len(rows))
        entries = np.column_stack([rows + 1, topics + 1, np.ones_like(rows)])
        yield _lines(entries).replace(b",", b" ")

    def spans(self) -> Iterator[bytes]:
        return table(_SPAN_FIELDS, self._span_rows())

    def _span_rows(self) -> Iterator[list[Any]]:
        self._rows.seek(0)
        for positions in self._positions:
            tags = self._source.tags.of_rows(positions)
            for listed in tags_by_row(self._source.model, tags, len(positions)):
                name = orjson.loads(self._rows.readline())[0]
                for tag in listed:
                    own = [name, *(tag[field] for field in _SPAN_FIELDS[1:-3])]
                    yield from ([*own, *span.values()] for span in tag["spans"])

    def doc_term(self) -> Iterator[bytes]:
        yield matrix_header("integer", self.n_documents, len(self.word_counts), self._n_entries)
        self._counts.seek(0)
        yield from iter(lambda: self._counts.read(CHUNK_BYTES), b"")

    def documents(self) -> Iterator[bytes]:
        self._rows.seek(0)
        rows = (
            [*own, *map(metadata.get, self._metadata_columns)]
            for *own, metadata in map(orjson.loads, self._rows)
        )
        return table(list(self._types()), rows)

    def columns(self) -> Iterator[bytes]:
        return table(["column", "type"], self._types().items())

    def _types(self) -> dict[str, str]:
        """By the names in the header of `documents`."""
        types = dict(_OWN_COLUMNS)
        for name, its in self._metadata_columns.items():
            shown = name
            while shown in types or (shown != name and shown in self._metadata_columns):
                shown = f"metadata.{shown}"
            types[shown] = its.name
        return types

    def _analyses(self) -> Iterator[tuple[dict[int, Document], Analysis]]:
        context, model, corpus_id = self._source.context, self._source.model, self._source.corpus.id
        for batch in read_batches(context.db, corpus_id, self._source.corpus.version):
            documents = list(batch.items())
            for rows in steps(model, len(documents)):
                some = dict(documents[rows])
                vectors = stored_source(context, model.analyzer, corpus_id, list(some))
                contents = [document.content for document in some.values()]
                yield some, model.analyzer.analyze(contents, vectors=vectors)

    def _note(self, documents: dict[int, Document], analysis: Analysis) -> None:
        bags = analysis.counted.bags
        owners, counts = bags.owners().astype(np.int64), bags.counts.astype(np.int64)
        entries = np.column_stack([self.n_documents + owners + 1, bags.words + 1, counts])
        self._counts.write(_lines(entries).replace(b",", b" "))
        self._n_entries += len(entries)
        np.add.at(self.word_counts, bags.words, counts)
        lengths = np.bincount(owners, counts, len(documents)).astype(np.int64).tolist()
        self._positions.append(self._position_of[list(documents)])
        days = self._days[self._positions[-1]].tolist()
        for document, status, *own in zip(
            documents.values(), analysis.statuses, lengths, days, strict=True
        ):
            metadata = {name: cell_text(cell) for name, cell in document.metadata.items()}
            for name, cell in metadata.items():
                self._metadata_columns[name].add(cell)
            row = document.id, document.date, STATUSES[status], *own, metadata
            self._rows.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            text = document.text if document.tokens is None else " ".join(document.tokens)
            self.texts_hash.update(f"{text}\0".encode())
        self.n_documents += len(documents)
        self.n_without_topics += int((~was_read(analysis.statuses)).sum())


def _lines(matrix: NDArray[Any]) -> bytes:
    """With commas, and digits enough to give each number back exactly."""
    if not len(matrix):
        return b""
    nested = orjson.dumps(np.ascontiguousarray(matrix), option=orjson.OPT_SERIALIZE_NUMPY)
    return nested[2:-2].replace(b"],[", b"\n") + b"\n"


class ColumnType:
    """The type that the loaders give a column. It is text unless another changes no cell."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._n_decimals: set[int] = set()
        self._is_padded = False

    def add(self, cell: str) -> None:
        if not cell or "text" in self._kinds:
            return
        if number := _NUMBER.fullmatch(cell):
            self._kinds.add("integer" if cell.lstrip("-").isdigit() else "number")
            if decimals := number["decimals"]:
                self._n_decimals.add(len(decimals))
                self._is_padded |= decimals[1:].endswith("0")
        else:
            self._kinds.add("boolean" if cell in ("true", "false") else "text")

    @property
    def name(self) -> str:
        # "1.10" beside "1.9" is a version or a section, and beside "1.95" a measurement.
        if self._is_padded and len(self._n_decimals) > 1:
            return "text"
        kinds = self._kinds - {"integer"} if "number" in self._kinds else self._kinds
        return next(iter(kinds)) if len(kinds) == 1 else "text"


@router.get(
    "/models/{model_id}/bundle", response_class=Response, responses=documented("zip") | PENDING
)
def export_bundle(
    context: Ctx, model_id: ModelReference, latest: Annotated[Latest, Query()] = True
) -> Response:
    """A zip for pandas, R and pyLDAvis, with a row for each document of the corpus.

    It has the full document-topic, topic-word and document-term matrices, the vocabulary, ids and
    metadata, settings, versions and a methods paragraph. Its `README.md` describes each file.
    """
    tagging = model_tagging(context, model_id, latest=latest)
    any_row = select(DocumentRow.serial).where(
        in_version(tagging.corpus.id, tagging.corpus.version)
    )
    with context.db.read() as session:
        if session.scalar(any_row.limit(1)) is None:
            raise Problem("corpus_deleted", "All of this model's documents have been erased.")
    chunks = started(_chunks(tagging))
    return Download(chunks, f"{tagging.id}-bundle", "zip", tagging.model.id, tagging.warnings())


def _chunks(tagging: Tagging) -> Chunks:
    # These have no name, so that not even a killed process leaves users' data behind.
    with TemporaryFile() as counts, TemporaryFile() as rows:
        yield from zipped(_members(tagging, CorpusTables(tagging, counts, rows)))


def _members(tagging: Tagging, corpus: CorpusTables) -> Iterator[Member]:
    yield "doc_topic.csv", corpus.doc_topic()  # first: the others need its pass over the corpus
    yield "doc_tag.mtx", corpus.doc_tag()
    yield "spans.csv", corpus.spans()
    yield "doc_term.mtx", corpus.doc_term()
    yield "documents.csv", corpus.documents()
    yield "columns.csv", corpus.columns()
    yield "topic_word.mtx", topic_word(tagging.model)
    yield "topics.csv", topic_table(tagging.model)
    yield "vocabulary.csv", vocabulary(tagging.model, corpus.word_counts)
    described = json.dumps(manifest(tagging, corpus), indent=2, ensure_ascii=False)
    yield "manifest.json", [f"{described}\n".encode()]
    yield "methods.txt", [_methods(tagging, corpus).encode()]
    for name, stored in _FIXED.items():
        yield name, [files(__package__).joinpath("bundle_files", stored).read_bytes()]


def _methods(tagging: Tagging, corpus: CorpusTables) -> str:
    paragraph = methods_paragraph(tagging)
    if n := corpus.n_without_topics:
        paragraph += f" The prior mean stands in for {counted(n, 'document')} with no topic."
    return "\n\n".join([paragraph, *references(tagging.model.trained)]) + "\n"


def manifest(tagging: Tagging, corpus: CorpusTables) -> dict[str, Any]:
    """What it takes to identify the model and to train it again."""
    trained = tagging.model.trained
    facts, (spike, slab) = trained.facts, trained.parameters.pi.tolist()
    with tagging.context.db.read() as session:
        model = find_model(session, tagging.model.id)
    return {
        "format": "slda-bundle",
        "format_version": FORMAT_VERSION,
        "model": {
            "id": model.id,
            "name": model.name,
            "created_at": model.created_at.isoformat(),
            "parent_model_id": model.parent_model_id,
            "pi": {"spike": spike, "slab": slab},
            "own_weight": trained.parameters.own_weight,
            **facts.summary.model_dump(mode="json"),
        },
        "corpus": {
            "id": tagging.corpus.id,
            "name": tagging.corpus.name,
            "version": tagging.corpus.version,
            "n_documents": corpus.n_documents,
            "has_erasures": bool(tagging.corpus.n_erased),
            "sha256": corpus.texts_hash.hexdigest(),
        },
        "versions": {
            **{package: version(package) for package in _PACKAGES},
            "python": platform.python_version(),
            "model_format": model.format_version,
            "text_pipeline": trained.pipeline.stored.version,
        },
        "edits": [
            step.model_dump(mode="json", exclude_none=True) for step in trained.edits.history
        ],
        "metrics": facts.metrics.model_dump(mode="json", exclude={"history"}),
        "settings": facts.settings.model_dump(mode="json"),
    }
