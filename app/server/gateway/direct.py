"""Calls an endpoint that is declared `is_direct`, sparing it FastAPI's routing and injection.

For one short document those cost about as much as the inference. Such an endpoint is async, and
takes `context`, `body` and its path's parameters as strings.
"""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import Receive, Scope, Send

from app.http.problems import reply_to_error
from app.http.routing import context_of, read_json
from app.http.schemas import invalid
from app.server.gateway.calls import HttpLayer, call_of


class Direct(HttpLayer):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not call_of(scope).access.is_direct:
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            response = await _call_endpoint(request)
        except Exception as error:
            response = await reply_to_error(request, error)
        await response(scope, receive, send)


async def _call_endpoint(request: Request) -> Response:
    route, parameters = request.scope["route"], request.path_params
    raw, parsed = await read_json(request)
    if not raw:
        raise invalid("body", "Field required.")
    body, errors = route.body_field.validate(parsed, loc=("body",))
    if errors:
        raise RequestValidationError(errors)
    response: Response = await route.endpoint(context=context_of(request), body=body, **parameters)
    return response
