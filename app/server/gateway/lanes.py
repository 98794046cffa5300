"""How an API process shares its capacity, so that no kind of request and no caller starves another.

Each kind of request has a lane with a number of places, and one that finds no place is refused at
once. A lane also has a few turns, which bound its use of the thread pool. No key or workspace can
hold all of either.

A request holds a turn only while it computes: after its body has arrived, and not while any of its
reply is sent. So a slow client keeps nobody waiting, and a download queues again for each chunk.
"""

import asyncio
from asyncio import Semaphore
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.caller import Abandoned, Caller, current_caller
from app.core.errors import Problem
from app.core.settings import Settings
from app.http.access import WAIT_ASIDE, KeyScope
from app.server.gateway.calls import Call, HttpLayer, call_of

# The work grows with the body, so a key's short requests have turns apart from its long ones.
_SHORT_BYTES = 2048

# To watch a connection takes a task, which a request that ends sooner than this is spared.
_UNWATCHED_SECONDS = 0.25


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
        """Admit a request or refuse it. A full lane still admits a key with less than its share."""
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


class Admission(HttpLayer):
    def __init__(self, app: ASGIApp, lanes: dict[str, Lane], settings: Settings) -> None:
        super().__init__(app)
        self._lanes = lanes
        self._body_timeout = settings.body_timeout_seconds

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if call.access.lane is None:
            await self.app(scope, receive, send)
            return
        lane = self._lanes[call.access.lane]
        admitted = _Admitted(lane, call, receive, send, self._body_timeout)
        scope[WAIT_ASIDE] = admitted.wait_aside
        lane.enter(call)
        token = current_caller.set(admitted.caller)
        try:
            await admitted.begin()
            await self.app(scope, admitted.receive, admitted.send)
        except Abandoned:
            pass  # there is nobody to reply to
        finally:
            lane.leave(call)
            admitted.end()
            current_caller.reset(token)


class _Admitted:
    """One request in a lane. It takes and ends turns, and notices if the client hangs up."""

    def __init__(
        self, lane: Lane, call: Call, receive: Receive, send: Send, body_timeout: float
    ) -> None:
        self.caller = Caller(call.key_id, only_reads=call.access.scope != KeyScope.WRITE)
        self._lane, self._call, self._receive, self._send = lane, call, receive, send
        self._body_timeout = body_timeout
        self._body_bytes = 0
        self._awaits_body = True
        self._held: list[asyncio.Semaphore] = []
        self._waiting: asyncio.Timeout | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._watcher: asyncio.Task[None] | None = None

    async def begin(self) -> None:
        """Read past the body of a route that has none, since a turn is taken at the body's end."""
        while self._awaits_body and not self._call.reads_body:
            await self.receive()

    def end(self) -> None:
        self._end_turn()
        if self._timer:
            self._timer.cancel()
        if self._watcher:
            self._watcher.cancel()

    async def wait_aside(self, seconds: float) -> None:
        self._end_turn()
        await asyncio.sleep(seconds)
        await self._take_turn()

    async def receive(self) -> Message:
        if not self._awaits_body:
            return await self._receive()
        try:
            async with asyncio.timeout(self._body_timeout):
                message = await self._receive()
        except TimeoutError:
            raise Problem(
                "malformed_request",
                f"The body stopped arriving for {self._body_timeout:g} seconds "
                "(SLDA_BODY_TIMEOUT_SECONDS). Send the request again.",
                headers={"Connection": "close"},
            ) from None
        if message["type"] == "http.disconnect":
            raise Abandoned
        self._body_bytes += len(message.get("body", b""))
        if not message.get("more_body"):
            self._awaits_body = False
            self._timer = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, self._watch)
            await self._take_turn()
        return message

    async def send(self, message: Message) -> None:
        if message["type"] != "http.response.start":
            self._end_turn()
        await self._send(message)
        if message.get("more_body"):
            await self._take_turn()

    async def _take_turn(self) -> None:
        for queue in self._lane.queues(self._call, self._body_bytes):
            if self.caller.has_hung_up:
                raise Abandoned
            await (self._wait_for(queue) if queue.locked() else queue.acquire())
            self._held.append(queue)

    async def _wait_for(self, queue: asyncio.Semaphore) -> None:
        try:
            async with asyncio.timeout(None) as self._waiting:
                await queue.acquire()
        except TimeoutError:
            raise Abandoned from None
        finally:
            self._waiting = None

    def _end_turn(self) -> None:
        while self._held:
            self._held.pop().release()

    def _watch(self) -> None:
        self._watcher = asyncio.create_task(self._notice_hang_up())

    async def _notice_hang_up(self) -> None:
        await self._receive()  # after the body, the only message is the connection's end
        self.caller.has_hung_up = True
        if self._waiting:
            self._waiting.reschedule(0)
