import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slda_engine.jit import kernel
from slda_engine.threads import Pool, split_rows


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_pool_uses_only_the_cores_that_the_process_may():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Pool().n_threads == 1
    finally:
        os.sched_setaffinity(0, allowed)


@given(st.lists(st.integers(0, 1000), max_size=30), st.integers(1, 40))
def test_chunks_cover_each_row_once(sizes, n_chunks):
    chunks = split_rows(np.cumsum([0, *sizes]), n_chunks)
    assert len(chunks) <= n_chunks
    assert [row for chunk in chunks for row in range(*chunk)] == list(range(len(sizes)))


def test_a_pool_runs_items_at_once_and_keeps_their_order():
    meeting = threading.Barrier(3, timeout=30)

    def meet(item):
        meeting.wait()
        return item

    with Pool(3) as pool:
        assert pool.map(meet, range(6)) == list(range(6))


@pytest.mark.parametrize("n_threads", [1, 2])
def test_a_pool_passes_on_errors(n_threads):
    with Pool(n_threads) as pool, pytest.raises(ZeroDivisionError):
        pool.map(lambda item: 1 / item, [1, 0, 2])


def test_a_pool_passes_on_an_error_from_another_thread():
    meeting, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def fail_elsewhere(_):
        meeting.wait()
        return 1 / (threading.current_thread() is caller)

    with Pool(2) as pool, pytest.raises(ZeroDivisionError):
        pool.map(fail_elsewhere, range(2))


@pytest.mark.parametrize("caller_fails", [False, True])
def test_an_error_in_shared_work_ends_every_thread(caller_fails):
    has_started, caller = threading.Event(), threading.current_thread()

    def work():
        if (threading.current_thread() is caller) != caller_fails:
            has_started.set()
            return False
        has_started.wait(30)
        raise MemoryError

    with Pool(2) as pool, pytest.raises(MemoryError):
        pool.share(work, 2)


def test_a_kernel_compiles_where_it_cannot_be_cached():
    double = eval(compile("lambda x: 2 * x", "/no/such/folder/module.py", "eval"))
    assert kernel(double)(21) == 42
