"""Takes each request through its lane, and stops its work if the client hangs up.

A request holds a turn only while it computes: after its body has arrived, and not while any of its
reply is sent. So a slow client keeps nobody waiting, and a download queues again for each chunk.
"""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.caller import Abandoned, Caller, current_caller
from app.core.errors import Problem
from app.core.settings import Settings
from app.http.access import WAIT_ASIDE, KeyScope
from app.server.gateway.calls import Call, call_of
from app.server.gateway.lanes import Lane
from app.server.gateway.layer import HttpLayer

# To watch a connection takes a task, which a request that ends sooner than this is spared.
_UNWATCHED_SECONDS = 0.25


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
        passage = _Passage(lane, call, receive, send, self._body_timeout)
        scope[WAIT_ASIDE] = passage.wait_aside
        lane.enter(call)
        token = current_caller.set(passage.caller)
        try:
            await passage.begin()
            await self.app(scope, passage.receive, passage.send)
        except Abandoned:
            pass  # there is nobody to reply to
        finally:
            lane.leave(call)
            passage.end()
            current_caller.reset(token)


class _Passage:
    """One request's way through a lane."""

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
        """A route that reads no body would never reach its end, where the turn is taken."""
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
