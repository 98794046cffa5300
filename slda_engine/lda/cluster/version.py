"""Which engine a process runs. A worker with another would draw other topics, unnoticed."""

import hashlib
from collections.abc import Callable
from pathlib import Path


def source_digest(package: Path) -> str:
    """Of the code itself, since two checkouts may differ under one version number."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        digest.update(path.relative_to(package).as_posix().encode())
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:12]


# Taken on import, so that a worker that was not restarted after an upgrade still shows the old.
ENGINE = source_digest(Path(__file__).parents[2])


def version_task() -> Callable[[], str | None]:
    """A local function is sent whole, so it also runs where this module is missing."""

    def version() -> str | None:
        try:
            from slda_engine.lda.cluster.version import ENGINE
        except ImportError:
            return None
        return ENGINE

    return version
