"""A cache for immutable values that are costly to load, bounded by their size in memory."""

import copy
from collections.abc import Callable, Hashable
from threading import Condition
from typing import NamedTuple, Protocol, Self, TypeVar, cast

from cachetools import LRUCache, cached


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized)


class Usage(NamedTuple):
    hits: int
    misses: int
    evictions: int
    entries: int
    nbytes: int


class _Entries(LRUCache[Hashable, Sized]):
    evictions = newest_bytes = 0

    def getsizeof(self, value: Sized) -> float:  # type: ignore[override]
        self.newest_bytes = value.nbytes
        return min(self.newest_bytes, self.maxsize)  # so that a larger value is kept, alone

    def popitem(self) -> tuple[Hashable, Sized]:
        self.evictions += 1
        return super().popitem()


class Cache:
    """Drops the least recently used, but always keeps the newest, however large it is."""

    def __init__(self, max_bytes: int) -> None:
        self._entries = _Entries(max_bytes)
        self._lock = Condition()
        keep = cached(self._entries, lambda key, _: key, condition=self._lock, info=True)
        self._get = keep(lambda _, load: load())
        self._part: str | None = None

    def part(self, name: str) -> Self:
        """A view with keys of its own, which shares the room."""
        view = copy.copy(self)
        view._part = name
        return view

    def get(self, key: Hashable, load: Callable[[], Value]) -> Value:
        """The value for `key`. Callers that miss together share one call of `load`."""
        return cast(Value, self._get((self._part, key), load))

    def grown(
        self,
        key: Hashable,
        is_enough: Callable[[Value], bool],
        grow: Callable[[Value | None], Value],
    ) -> Value:
        """For a value that only gains entries. A longer one is made from it, and replaces it."""
        known = self.get(key, lambda: grow(None))
        if is_enough(known):
            return known
        with self._lock:
            if self._entries.get((self._part, key)) is known:
                del self._entries[self._part, key]
        longer = self.get(key, lambda: grow(known))
        return longer if is_enough(longer) else grow(longer)  # another caller needed less

    def usage(self) -> Usage:
        info, entries = self._get.cache_info(), self._entries
        nbytes = max(int(info.currsize), entries.newest_bytes)
        return Usage(info.hits, info.misses, entries.evictions, len(entries), nbytes)
