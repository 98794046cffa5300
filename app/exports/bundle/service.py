"""Which files a bundle has, in the order in which they can be written."""

import json
from collections.abc import Iterator
from importlib.resources import files
from tempfile import TemporaryFile

from sqlalchemy import select

from app.core.errors import Problem
from app.corpora.rows import in_version
from app.corpora.tables import DocumentRow
from app.exports.bundle import model_tables
from app.exports.bundle.archive import Member, started, zipped
from app.exports.bundle.corpus_tables import CorpusTables
from app.exports.bundle.manifest import manifest
from app.exports.methods import methods_paragraph, references
from app.exports.report.wording import counted
from app.http.download import Chunks, Download
from app.tagging.tagging import Tagging

# The Python file has a suffix here, since it is no part of the service, which has no pandas.
_FIXED = {"README.md": "README.md", "load.R": "load.R", "slda_bundle.py": "slda_bundle.py.txt"}


def bundle(tagging: Tagging) -> Download:
    any_row = select(DocumentRow.serial).where(
        in_version(tagging.corpus.id, tagging.tagged_version)
    )
    with tagging.context.db.read() as session:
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
    yield "doc_term.mtx", corpus.doc_term()
    yield "documents.csv", corpus.documents()
    yield "columns.csv", corpus.columns()
    yield "topic_word.mtx", model_tables.topic_word(tagging.model)
    yield "topics.csv", model_tables.topics(tagging.model)
    yield "vocabulary.csv", model_tables.vocabulary(tagging.model, corpus.word_counts)
    described = json.dumps(manifest(tagging, corpus), indent=2, ensure_ascii=False)
    yield "manifest.json", [f"{described}\n".encode()]
    yield "methods.txt", [_methods(tagging, corpus).encode()]
    for name, stored in _FIXED.items():
        yield name, [files(__package__).joinpath("fixed", stored).read_bytes()]


def _methods(tagging: Tagging, corpus: CorpusTables) -> str:
    paragraph = methods_paragraph(tagging)
    if n := corpus.n_without_topics:
        paragraph += f" The prior mean stands in for {counted(n, 'document')} with no topic."
    return "\n\n".join([paragraph, *references(tagging.model.trained)]) + "\n"
