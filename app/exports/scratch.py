"""Folders for files that a library insists on naming. They hold users' text, so none may stay.

Each has a lock that its process holds, and that the system frees however the process ends.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from filelock import FileLock

_PREFIX = "slda-export-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=_PREFIX) as outer, FileLock(Path(outer, "lock")):
        (folder := Path(outer, "files")).mkdir()  # only now can the sweep see it
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def sweep_scratch() -> None:
    for outer in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if (outer / "files").exists():
                with FileLock(outer / "lock", timeout=0):
                    is_abandoned = (outer / "files").exists()
                if is_abandoned:
                    shutil.rmtree(outer)
