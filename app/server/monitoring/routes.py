"""The routes for probes and scrapers."""

import asyncio
import threading
import time
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from app.core.context import Context
from app.core.errors import Problem
from app.http.access import Access, KeyScope
from app.http.routing import Ctx
from app.http.schemas import Reply
from app.jobs.tables import Job
from app.models import fit
from app.server.gateway.failures import public_outage
from app.text import pipeline
from slda_engine import service as engine

_DATABASE_SECONDS = 3.0
_GIVE_UP_SECONDS = 30.0

router = APIRouter(tags=["Operations"])

_PROBE = Access(None, lane=None, is_routine=True, checks_host=False)


class Readiness:
    """Whether this process can answer: its kernels are compiled, and its database is usable."""

    def __init__(self, context: Context) -> None:
        self._context, self._db = context, context.db
        self._asking: asyncio.Task[SQLAlchemyError | None] | None = None
        self._give_up_at = 0.0

    def start(self) -> None:
        threading.Thread(target=self._compile, name="warm-up", daemon=True).start()

    async def check(self) -> None:
        # Probes share one query, so they cannot pile up on a database that hangs. It runs outside
        # the thread pool of the requests, which may be full. One that never returns is replaced.
        if self._asking is None or self._asking.done() or time.monotonic() > self._give_up_at:
            self._give_up_at = time.monotonic() + _GIVE_UP_SECONDS
            self._asking = asyncio.create_task(asyncio.to_thread(self._database_error))
        answered, _ = await asyncio.wait([self._asking], timeout=_DATABASE_SECONDS)
        if not answered:
            raise Problem("database_unavailable", "The database is slow to answer.")
        if error := answered.pop().result():
            raise public_outage(error)
        if not self._context.has_kernels:
            raise Problem("starting", "The kernels are still being compiled. Try again shortly.")

    def _compile(self) -> None:
        pipeline.warm_up()
        if self._context.settings.backend == "numba":
            engine.warm_up()
            fit.warm_up()
        self._context.compiled.set()

    def _database_error(self) -> SQLAlchemyError | None:
        try:
            with self._db.read() as session:
                session.scalar(select(Job.id).limit(1))
        except SQLAlchemyError as error:
            self._db.reader.dispose()  # a broken connection would otherwise stay in the pool
            return error
        return None


class ProbeReply(Reply):
    status: Literal["ok"] = "ok"


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@_PROBE
async def check_health() -> ProbeReply:
    """Whether the process is alive. It does not depend on the database."""
    return ProbeReply()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
@_PROBE
async def check_readiness(request: Request) -> ProbeReply:
    """503 until the kernels are compiled, and whenever the database does not answer."""
    await request.app.state.readiness.check()
    return ProbeReply()


@router.get("/metrics", response_class=PlainTextResponse)
@Access(KeyScope.INFER, lane=None, is_routine=True)  # a scraper's key must not read documents
async def scrape_metrics(request: Request, context: Ctx) -> Response:
    """Requests, jobs and the model cache, in Prometheus's text format."""
    text = await request.app.state.metrics.render(context)
    return Response(text, media_type="text/plain; version=0.0.4")
