"""Numba's cache of machine code on disk, keyed by all the source that went into a kernel.

Numba itself looks only at the kernel's own file, and so would serve old code after an upgrade that
changed a function which it calls, or a constant.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core import caching

_IMPORT = re.compile(rb"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_FunctionCache: Any = caching.FunctionCache
_DISK_FAULTS = (OSError, EOFError, UnpicklingError)


class KernelCache(_FunctionCache):  # type: ignore[misc]
    """A fault of the disk costs only the time to compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        key = _digest(Path(function.__code__.co_filename), function.__module__)
        # In the files' names, so that a half-written entry can never point at older code.
        name = f"{self._impl.filename_base}-{key}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, key)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(*_DISK_FAULTS):
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_DISK_FAULTS):
            super().save_overload(sig, data)


@cache
def _digest(file: Path, module: str) -> str:
    """Of the file, all that it imports from its own package, and the compiler's options."""
    root, package = file.parents[module.count(".")], module.partition(".")[0]
    files, waiting = {Path(__file__).with_name("jit.py")}, [file]
    while waiting:
        if (found := waiting.pop()) not in files:
            files.add(found)
            waiting += _imported(found, root, package)
    sources = b"".join(sorted(path.read_bytes() for path in files))
    return hashlib.sha256(numba.__version__.encode() + sources).hexdigest()[:16]


def _imported(file: Path, root: Path, package: str) -> Iterator[Path]:
    for module, names in _IMPORT.findall(file.read_bytes()):
        parts = module.decode().split(".")
        if parts[0] == package:
            place = root.joinpath(*parts)
            inside = [f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names.decode()))]
            paths = [place.with_suffix(".py"), *(place / name for name in inside)]
            yield from filter(Path.is_file, paths)
