"""A memo for chunks of text, most of which recur."""

from collections.abc import Callable
from typing import TypeVar

MAX_CHUNK_CHARS = 32

Value = TypeVar("Value")


class ChunkCache(dict[str, Value]):
    """Computes what it lacks, and starts afresh when full. A hit runs no Python code.

    Threads may share it: at worst two of them compute the same value.
    """

    def __init__(self, compute: Callable[[str], Value], capacity: int) -> None:
        self._compute = compute
        self._capacity = capacity

    def __missing__(self, chunk: str) -> Value:
        value = self._compute(chunk)
        if len(chunk) <= MAX_CHUNK_CHARS:
            if len(self) >= self._capacity:
                self.clear()
            self[chunk] = value
        return value
