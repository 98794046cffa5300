"""Whose request the current code is working for, and whether they still wait for the reply."""

from contextvars import ContextVar
from dataclasses import dataclass

from app.core.errors import Problem


@dataclass(slots=True)
class Caller:
    key_id: str | None  # None where no key is needed
    has_hung_up: bool = False


# The gateway sets it for each request, and the request's threads inherit it. A job has none.
current_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current_key_id() -> str | None:
    caller = current_caller.get()
    return caller.key_id if caller else None


class Abandoned(Problem):
    def __init__(self) -> None:
        super().__init__("malformed_request", "The connection closed before the reply.")


def stop_if_abandoned() -> None:
    """Call it between the steps of long work. It never stops a job, or a request that writes."""
    caller = current_caller.get()
    if caller and caller.has_hung_up:
        raise Abandoned
