import asyncio
import threading

from app.core.gathering import Gathering


def test_callers_share_batches_but_not_keys_or_failures():
    batches, go_on = [], threading.Event()

    def invert(numbers):
        go_on.wait(60)
        batches.append(numbers)
        return [1 / number for number in numbers]

    async def call_all():
        gathering = Gathering(n_threads=1)
        calls = [asyncio.create_task(gathering.run("a", invert, n)) for n in (1, 2, 0, 4, 5)]
        await asyncio.sleep(0)
        assert await gathering.run("b", lambda numbers: numbers, 7) == 7
        calls.pop().cancel()
        go_on.set()
        return await asyncio.gather(*calls, return_exceptions=True)

    one, two, zero, four = asyncio.run(call_all())
    assert (one, two, type(zero), four) == (1, 0.5, ZeroDivisionError, 0.25)
    assert batches[:2] == [[1], [2, 0, 4, 5]]
