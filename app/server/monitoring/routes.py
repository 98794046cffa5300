from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from app.http.access import Access, KeyScope
from app.http.routing import Ctx
from app.http.schemas import Reply

router = APIRouter(tags=["Operations"])

_PROBE = Access(None, lane=None, is_routine=True, checks_host=False)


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
