"""Whose request the current code is working for, and whether they still wait for the reply."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Caller:
    key_id: str | None  # None where no key is needed
    only_reads: bool = True  # a write that has begun is finished, whoever waits for it
    has_hung_up: bool = False


# The gateway sets it for each request, and the request's threads inherit it. A job has none.
current_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current_key_id() -> str | None:
    caller = current_caller.get()
    return caller.key_id if caller else None


class Abandoned(Exception):
    """The client has hung up. The gateway ends the request without a reply."""


def stop_if_abandoned() -> None:
    """Call it between the steps of long work. It never stops a job, or a request that writes."""
    caller = current_caller.get()
    if caller and caller.has_hung_up and caller.only_reads:
        raise Abandoned


def declare_read_only() -> None:
    """Let a request be stopped because it turns out to write nothing, as a dry run does."""
    if caller := current_caller.get():
        caller.only_reads = True
