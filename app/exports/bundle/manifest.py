"""What it takes to identify a model and to train it again."""

import platform
from importlib.metadata import version
from typing import Any

from app.exports.bundle.corpus_tables import CorpusTables
from app.models.store import find_model
from app.tagging.tagging import Source

FORMAT_VERSION = 1
_PACKAGES = ("slda", "numpy", "scipy", "numba")


def manifest(source: Source, corpus: CorpusTables) -> dict[str, Any]:
    trained = source.model.trained
    facts, (spike, slab) = trained.facts, trained.parameters.pi.tolist()
    with source.context.db.read() as session:
        model = find_model(session, source.model.id)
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
            "id": source.corpus.id,
            "name": source.corpus.name,
            "version": source.tagged_version,
            "n_documents": corpus.n_documents,
            "has_erasures": bool(source.corpus.n_erased),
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
