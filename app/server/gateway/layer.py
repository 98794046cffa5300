"""The base of our middleware. It is plain ASGI: Starlette's own base costs more than inference."""

from abc import ABC, abstractmethod

from starlette.types import ASGIApp, Receive, Scope, Send


class HttpLayer(ABC):
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self.handle(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        else:  # a WebSocket would pass every check by
            await send({"type": "websocket.close"})

    @abstractmethod
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None: ...
