"""Answers with a problem when the layers within refuse a request, or when a route has a bug."""

import structlog
from starlette.types import Message, Receive, Scope, Send

from app.core.errors import Problem
from app.core.storage.faults import NewerSchema, storage_problem
from app.http.problems import problem_response
from app.server.gateway.calls import HttpLayer

log = structlog.get_logger()


def public_outage(error: BaseException) -> Problem:
    """Report an outage without the database's own message, which names hosts and users."""
    if isinstance(error, NewerSchema):
        return Problem("database_unavailable", str(error))
    cause = storage_problem(error) or f"It gave {type(error).__name__}. Is it migrated?"
    log.warning("database unavailable", cause=str(cause))
    return Problem("database_unavailable", "The database does not answer. The log says why.")


class Failures(HttpLayer):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_replied = False

        async def note_reply(message: Message) -> None:
            nonlocal has_replied
            has_replied = True
            await send(message)

        try:
            await self.app(scope, receive, note_reply)
        except Exception as error:
            problem = error if isinstance(error, Problem) else storage_problem(error)
            if problem is None or has_replied:
                log.exception("request failed")
            if has_replied:
                return  # the server drops the connection, so half a reply cannot pass for whole
            problem = problem or Problem(
                "internal_error", "The service's log has the cause, under this X-Request-ID."
            )
            await problem_response(problem)(scope, receive, send)
