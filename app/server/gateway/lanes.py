"""How an API process shares its capacity, so that no kind of request and no caller starves another.

A lane has places, and a request that finds none is refused at once. It also has a few turns, which
bound its use of the thread pool. No key or workspace can hold all of either.
"""

from asyncio import Semaphore
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from app.core.errors import Problem
from app.core.settings import Settings
from app.server.gateway.calls import Call

# The work grows with the body, so a key's short requests have turns apart from its long ones.
_SHORT_BYTES = 2048


class _Turns(NamedTuple):
    """How many requests may compute at once."""

    of_route: int  # one key's on one route, short and long ones each
    of_key: int  # short and long ones each
    of_workspace: int
    in_all: int  # over all lanes, these stay under AnyIO's 40 threads


_LANES = {
    "inference": ("max_open_requests", _Turns(4, 4, 9, 12)),
    "upload": ("max_open_uploads", _Turns(2, 2, 3, 4)),
    "other": ("max_open_requests", _Turns(2, 6, 12, 16)),
}


class Lane:
    """Requests that need no key count as those of one key. Only the event loop uses it."""

    def __init__(self, setting: str, places: int, turns: _Turns) -> None:
        self.n_open = 0
        self._setting, self._places, self._turns = setting, places, turns
        self._open_by_key = Counter[str | None]()
        self._semaphores: dict[Hashable, Semaphore] = {}
        self._queues: dict[Hashable, list[Semaphore]] = {}

    def enter(self, call: Call) -> None:
        """A full lane still admits a key that holds less than an equal share of it."""
        if self.n_open >= self._places:
            n_keys = len(self._open_by_key.keys() | {call.key_id})
            if self._open_by_key[call.key_id] >= max(self._places // n_keys, 1):
                raise Problem(
                    "overloaded",
                    f"The service has {self._places:,} requests of this kind in progress, which is "
                    f"its limit (SLDA_{self._setting.upper()}). Nothing was done; try again "
                    "shortly.",
                )
        self.n_open += 1
        self._open_by_key[call.key_id] += 1

    def leave(self, call: Call) -> None:
        self.n_open -= 1
        self._open_by_key[call.key_id] -= 1
        if not self._open_by_key[call.key_id]:
            del self._open_by_key[call.key_id]

    def queues(self, call: Call, body_bytes: int) -> list[Semaphore]:
        """What a request must acquire, in order, to compute.

        Each lets only a few on to the next, so a key's backlog waits where it delays nobody else.
        """
        of_key = call.key_id, body_bytes <= _SHORT_BYTES
        of_route = *of_key, call.route
        if of_route not in self._queues:
            groups = of_route, of_key, (call.workspace,), ()
            self._queues[of_route] = [
                self._semaphores.setdefault(group, Semaphore(n_turns))
                for group, n_turns in zip(groups, self._turns, strict=True)
            ]
        return self._queues[of_route]


def make_lanes(settings: Settings) -> dict[str, Lane]:
    return {
        name: Lane(setting, getattr(settings, setting), turns)
        for name, (setting, turns) in _LANES.items()
    }
