"""Answers small /infer requests on the event loop, as the innermost middleware.

For one document, FastAPI's routing, the hop to a thread and the database's word on the model cost
several times as much as the inference. Anything unusual goes on to the ordinary route.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob
from app.http.routing import json_reply, parse_json
from app.inference.schemas import InferRequest
from app.inference.service import infer_with
from app.models import store
from app.server.gateway.calls import call_of
from app.server.gateway.layer import HttpLayer

_ROUTE = "/v1/models/{model_id}/infer"
# Work within these bounds holds up the loop for a few milliseconds at most.
_MAX_BODY_BYTES = 16_000
_MAX_PROBABILITIES = 2_000


class _Lookup(NamedTuple):
    trusted_until: float
    model: asyncio.Task[store.Served]


class InferShortcut(HttpLayer):
    def __init__(self, app: ASGIApp, context: Context, has_kernels: Callable[[], bool]) -> None:
        super().__init__(app)
        self._context, self._has_kernels = context, has_kernels
        self._max_bytes = min(_MAX_BODY_BYTES, context.settings.max_request_bytes)
        self._lookups: dict[str, _Lookup] = {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_quick = self._context.settings.backend == "numba" and self._has_kernels()
        if not (is_quick and call_of(scope).route == _ROUTE):
            await self.app(scope, receive, send)
            return
        unread = [await receive()]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        respond = await self._answer(scope, unread[0]) or self.app
        await respond(scope, receive_again, send)

    async def _answer(self, scope: Scope, first: Message) -> Response | None:
        raw, limits = first.get("body", b""), self._context.settings
        if first.get("more_body") or not 0 < len(raw) <= self._max_bytes:
            return None
        await asyncio.sleep(0)  # lets waiting requests be counted, so that overload is still shed
        try:
            request = InferRequest.model_validate(
                parse_json(raw, call_of(scope).header(b"content-type"), limits)
            )
            model = await self._look_up(scope["path"].rsplit("/", 2)[1])
        except (ValidationError, Problem, MissingBlob):
            return None  # the ordinary route words the refusal, and sees a model that is just ready
        if len(request.documents) * len(model.labels) > _MAX_PROBABILITIES:
            return None
        return json_reply(infer_with(model, request, limits))

    def _look_up(self, reference: str) -> Awaitable[store.Served]:
        """Requests share one look-up for as long as a change to what is served waits."""
        now, lookup = time.monotonic(), self._lookups.get(reference)
        if lookup is None or now >= lookup.trusted_until:
            task = asyncio.create_task(run_in_threadpool(self._load, reference))
            lookup = _Lookup(now + store.TRUST_SECONDS, task)
            live = {name: kept for name, kept in self._lookups.items() if now < kept.trusted_until}
            self._lookups = live | {reference: lookup}
        return asyncio.shield(lookup.model)

    def _load(self, reference: str) -> store.Served:
        model = store.serve(self._context, reference)
        model.analyzer.pipeline.count([""])  # a model's first use is too slow for the loop
        return model
