"""Importing the large libraries at a process's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep what is made here from the garbage collector, now and later.

    Modules live as long as the process. Searching them for garbage takes a fifth of the start,
    and stalls requests afterwards.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
