"""What Python and NumPy allocate, in all threads: so also in the server of the `api` fixtures."""

import tracemalloc

MB = 2**20


def traced(work):
    """What `work` returns, and its peak in bytes."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def size_of_reply(api, method, path, **request):
    """In bytes, without holding it."""
    with api.stream(method, path, **request) as reply:
        assert reply.is_success, reply.read()
        return sum(map(len, reply.iter_raw()))
