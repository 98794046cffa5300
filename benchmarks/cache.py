"""Arrays kept between runs in `.bench-cache/`, under a key that names all that they depend on."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".bench-cache"

Arrays = dict[str, NDArray[Any]]


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()[:12]


def source_digest(*patterns: str) -> str:
    """A digest of the project's files that match, for results that depend on our own code."""
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return digest(*(path.read_bytes() for path in paths))


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    path = FOLDER / f"{key}.npz"
    if path.exists():
        with np.load(path) as stored:
            return dict(stored)
    return store(key, compute())


def store(key: str, arrays: Arrays) -> Arrays:
    path = FOLDER / f"{key}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that an interrupted run leaves no half file.
    partial = path.with_suffix(f".{os.getpid()}.npz")
    np.savez_compressed(partial, allow_pickle=False, **arrays)
    partial.replace(path)
    return arrays
