"""Which files a bundle has, in the order in which they can be written."""

import json
import platform
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from tempfile import TemporaryFile
from typing import Any

from sqlalchemy import select

from app.core.errors import Problem
from app.corpora.rows import in_version
from app.corpora.tables import DocumentRow
from app.exports.bundle import model_tables
from app.exports.bundle.archive import Member, started, zipped
from app.exports.bundle.corpus_tables import CorpusTables
from app.exports.methods import methods_paragraph, references
from app.exports.report.wording import counted
from app.http.download import Chunks, Download
from app.models.store import find_model
from app.tagging.tagging import Tagging

# The Python file has a suffix here, since it is no part of the service, which has no pandas.
_FIXED = {"README.md": "README.md", "load.R": "load.R", "slda_bundle.py": "slda_bundle.py.txt"}
FORMAT_VERSION = 1
_PACKAGES = ("slda", "numpy", "scipy", "numba")


def bundle(tagging: Tagging) -> Download:
    any_row = select(DocumentRow.serial).where(
        in_version(tagging.corpus.id, tagging.corpus.version)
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
    yield "doc_tag.mtx", corpus.doc_tag()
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
