"""Bounds the requests in progress, in lanes that cannot starve one another.

A lane has places, and a request that finds none is refused at once. It also has a few turns, which
bound its use of the thread pool. A request holds a turn only from the end of its body to the start
of its reply, so a slow client keeps nobody waiting.
"""

import asyncio
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.errors import Problem
from app.core.settings import Settings
from app.http.access import WAIT_ASIDE
from app.server.gateway.calls import Call, call_of
from app.server.gateway.layer import HttpLayer

# The setting for each lane's places, and its turns, which together stay under AnyIO's 40 threads.
_LANES = {
    "inference": ("max_open_requests", 12),
    "upload": ("max_open_uploads", 4),
    "other": ("max_open_requests", 16),
}


@dataclass
class Lane:
    setting: str
    places: int
    turns: asyncio.Semaphore
    n_open: int = 0


def make_lanes(settings: Settings) -> dict[str, Lane]:
    return {
        name: Lane(setting, getattr(settings, setting), asyncio.Semaphore(turns))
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
        if lane.n_open >= lane.places:
            raise Problem(
                "overloaded",
                f"The service has {lane.places:,} requests of this kind in progress, which is its "
                f"limit (SLDA_{lane.setting.upper()}). Nothing was done; try again shortly.",
            )
        passage = _Passage(lane, receive, send, self._body_timeout)
        scope[WAIT_ASIDE] = passage.wait_aside
        lane.n_open += 1
        try:
            if not _has_body(call):
                await passage.take_turn()
            await self.app(scope, passage.receive, passage.send)
        finally:
            lane.n_open -= 1
            passage.end_turn()


class _Passage:
    """One request's way through a lane."""

    def __init__(self, lane: Lane, receive: Receive, send: Send, body_timeout: float) -> None:
        self._turns, self._receive, self._send = lane.turns, receive, send
        self._body_timeout = body_timeout
        self._awaits_body = True
        self._has_turn = False

    async def take_turn(self) -> None:
        self._awaits_body = False
        self._has_turn = await self._turns.acquire()

    def end_turn(self) -> None:
        self._awaits_body = False
        if self._has_turn:
            self._has_turn = False
            self._turns.release()

    async def wait_aside(self, seconds: float) -> None:
        self.end_turn()
        await asyncio.sleep(seconds)
        await self.take_turn()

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
        if message["type"] == "http.request" and not message.get("more_body"):
            await self.take_turn()
        return message

    async def send(self, message: Message) -> None:
        self.end_turn()
        await self._send(message)


def _has_body(call: Call) -> bool:
    return b"transfer-encoding" in call.headers or call.headers.get(b"content-length", b"0") != b"0"
