"""What it takes to identify a model and to train it again."""

import platform
from importlib.metadata import version
from typing import Any

from app.exports.bundle.corpus_tables import CorpusTables
from app.models.store import find_model
from app.tagging.tagging import Tagging

FORMAT_VERSION = 1
_PACKAGES = ("slda", "numpy", "scipy", "numba")


def manifest(tagging: Tagging, corpus: CorpusTables) -> dict[str, Any]:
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
            "version": tagging.tagged_version,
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
