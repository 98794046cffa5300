import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.core.cache import Cache, Usage
from tests.support.processes import wait_until


def block(size):
    return lambda: np.zeros(size, np.uint8)


def test_the_least_recently_used_goes_first():
    cache = Cache(max_bytes=250)
    a, b = cache.get("a", block(100)), cache.get("b", block(100))
    cache.get("a", block(100))
    cache.get("c", block(100))
    assert cache.usage() == Usage(hits=1, misses=3, evictions=1, entries=2, nbytes=200)
    assert cache.get("a", block(100)) is a
    assert cache.get("b", block(100)) is not b


def test_a_value_over_the_limit_is_kept_alone():
    cache = Cache(max_bytes=50)
    cache.get("small", block(10))
    large = cache.get("large", block(100))
    assert cache.get("large", block(100)) is large
    assert (cache.usage().entries, cache.usage().nbytes) == (1, 100)
    cache.get("small", block(10))
    assert (cache.usage().entries, cache.usage().nbytes) == (1, 10)


def test_callers_that_miss_together_share_one_load():
    cache, release, loads = Cache(100), threading.Event(), []

    def load():
        loads.append(release.wait(60))
        return np.zeros(1)

    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(cache.get, "key", load) for _ in range(4)]
        wait_until(lambda: all(future.running() for future in futures))
        assert cache.get("other", block(3)).nbytes == 3  # a load holds up only its own key
        release.set()
    assert loads == [True]
    assert len({id(future.result()) for future in futures}) == 1


def test_a_failed_load_is_tried_again():
    cache = Cache(100)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", block(3)).nbytes == 3
