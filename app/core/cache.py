"""A cache for immutable values that are costly to load, bounded by their size in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar, cast


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized)


class Cache:
    """Drops the least recently used, but always keeps the newest, however large it is."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.nbytes = self.hits = self.misses = self.evictions = 0
        self._entries: OrderedDict[Hashable, tuple[Sized, int]] = OrderedDict()
        self._loading: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable, load: Callable[[], Value]) -> Value:
        """The value for `key`. Callers that miss together share one call of `load`."""
        with self._lock:
            if key in self._entries:
                self.hits += 1
                self._entries.move_to_end(key)
                return cast(Value, self._entries[key][0])
            self.misses += 1
            is_loader = key not in self._loading
            loading: Future[Value] = self._loading.setdefault(key, Future())
        if is_loader:
            try:
                loading.set_result(self._keep(key, load()))
            except BaseException as error:
                loading.set_exception(error)
            finally:
                with self._lock:
                    del self._loading[key]
        return loading.result()

    def _keep(self, key: Hashable, value: Value) -> Value:
        size = value.nbytes
        with self._lock:
            self._entries[key] = value, size
            self.nbytes += size
            while self.nbytes > self.max_bytes and len(self._entries) > 1:
                _, (_, dropped) = self._entries.popitem(last=False)
                self.nbytes -= dropped
                self.evictions += 1
        return value
