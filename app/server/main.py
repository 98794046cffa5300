"""Assembles the FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.routing import Mount, Route

from app.core.context import Context
from app.core.settings import Settings
from app.http.access import STATIC_FILES, Access
from app.http.openapi import DESCRIPTION, describe_problems, order_sections
from app.http.problems import add_problem_handlers
from app.server.gateway.direct import Direct
from app.server.gateway.failures import Failures
from app.server.gateway.guard import Guard, QueryCheck
from app.server.gateway.lanes import Admission, Lane, make_lanes
from app.server.keys.routes import describe_keys
from app.server.monitoring.logs import configure_logs
from app.server.monitoring.metrics import Metrics, RequestLogger
from app.server.monitoring.routes import Readiness
from app.server.monitoring.routes import router as monitoring
from app.server.routers import ROUTERS
from app.server.web.routes import add_pages

_EXPOSED_HEADERS = [
    "Allow",
    "Content-Disposition",
    "Location",
    "Preference-Applied",
    "Retry-After",
    "Slda-Model-Id",
    "Slda-Warnings",
    "Slda-Warning-Details",
    "WWW-Authenticate",
    "X-Request-ID",
]


def create_app(settings: Settings | None = None) -> FastAPI:
    if settings is None:  # run by some other ASGI server
        settings = Settings()
        configure_logs(settings)
    context = Context(settings)
    app = FastAPIOffline(
        title="slda",
        version=version("slda"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        # The redirect would name a scheme and a host, which only a gateway knows.
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call swagger.io
    )
    for route in app.routes:  # so far only FastAPI's own: /docs and what it loads
        if isinstance(route, Route):
            Access(None)(route.endpoint)
        elif isinstance(route, Mount):
            STATIC_FILES(route.app)
    lanes = make_lanes(context.settings)
    app.state.context = context
    app.state.readiness = Readiness(context)
    app.state.metrics = Metrics(context, lanes)
    add_problem_handlers(app)
    for router in (*ROUTERS, monitoring):
        app.include_router(router)
    add_pages(app)
    app.user_middleware = _middleware(app, context, lanes)

    default_document = app.openapi

    def document() -> dict[str, Any]:
        return describe_keys(describe_problems(order_sections(default_document())), app.routes)

    app.openapi = document  # type: ignore[method-assign]
    return app


def _middleware(app: FastAPI, context: Context, lanes: dict[str, Lane]) -> list[Middleware]:
    """List the middleware, outermost first."""
    settings = context.settings
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=_EXPOSED_HEADERS,
    )
    return [
        Middleware(RequestLogger, app.routes, app.state.metrics),
        *([cors] if settings.cors_origins else []),
        Middleware(Failures),
        Middleware(Guard, context),
        Middleware(QueryCheck),
        Middleware(Admission, lanes, settings),
        Middleware(Direct),
    ]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.readiness.start()
    sampling = asyncio.create_task(app.state.metrics.keep_sampling())
    yield
    sampling.cancel()
    app.state.context.db.close()
