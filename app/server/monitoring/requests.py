"""Gives each request an id, a line in the log and a place in the metrics."""

import os
import re
import time
from collections.abc import Sequence
from http import HTTPMethod

import structlog
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.server.gateway.calls import Call, HttpLayer, RouteTable
from app.server.monitoring.metrics import Metrics

log = structlog.get_logger()

_PLAIN_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_METHODS = frozenset(HTTPMethod)
_NO_REPLY = 499  # as nginx logs it


class RequestLogger(HttpLayer):
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], metrics: Metrics) -> None:
        super().__init__(app)
        self._routes = RouteTable(routes)
        self._metrics = metrics

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), _NO_REPLY
        call = self._routes.begin_call(scope)
        request_id = call.headers.get(b"x-request-id", b"")
        if not _PLAIN_ID.fullmatch(request_id):
            request_id = os.urandom(16).hex().encode()
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            self._record(scope, call, status, time.perf_counter() - started)

    def _record(self, scope: Scope, call: Call, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        self._metrics.count_request(method, call.route, status, seconds)
        if status >= 500:
            write = log.warning
        else:
            write = log.debug if status < 400 and call.access.is_routine else log.info
        # The route stands in for the path and the query, which can hold users' text.
        fields = {"method": method, "route": call.route, "status": status}
        if call.key_id:
            fields |= {"key_id": call.key_id, "workspace": call.workspace}
        write("request", **fields, duration_ms=round(seconds * 1000, 2))
