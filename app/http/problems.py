"""Turns every exception of a request into a problem reply."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.core.errors import Code, Problem, quoted
from app.core.storage.blobs import MissingBlob
from app.core.storage.faults import storage_problem
from app.http.pending import Pending, reply_pending

MEDIA_TYPE = "application/problem+json"

_BY_STATUS: dict[int, Code] = {404: "not_found", 405: "method_not_allowed", 413: "limit_exceeded"}
_FAULTS_LISTED = 5
_PYDANTIC_SUBJECT = re.compile("^(?:Input|List|String) should")


def problem_response(problem: Problem) -> Response:
    body = problem.details().model_dump_json()
    return Response(body, problem.status, problem.headers, MEDIA_TYPE)


def add_problem_handlers(app: FastAPI) -> None:
    expected = (Problem, RequestValidationError, HTTPException, ClientDisconnect, MissingBlob)
    for kind in (*expected, SQLAlchemyError, OSError):
        app.add_exception_handler(kind, reply_to_error)
    app.add_exception_handler(Pending, reply_pending)


async def reply_to_error(request: Request, error: Exception) -> Response:
    problem = _as_problem(request, error)
    if problem is None:
        raise error
    return problem_response(problem)


def _as_problem(request: Request, error: Exception) -> Problem | None:
    match error:
        case Problem():
            return error
        case RequestValidationError():
            return validation_problem(error.errors(), _body_fields(request))
        case HTTPException():
            allowed = (error.headers or {}).get("Allow")
            return Problem(
                _BY_STATUS.get(error.status_code, "malformed_request"),
                f"{request.method} {quoted(request.scope['path'])}: {error.detail}."
                + (f" Try {allowed}." if allowed else ""),
                headers=error.headers,
            )
        case ClientDisconnect():
            return Problem("malformed_request", "The connection closed before the body's end.")
        case MissingBlob():
            return Problem("not_found", "The resource was deleted while it was being read.")
    return storage_problem(error)


def _body_fields(request: Request) -> list[str]:
    body = getattr(request.scope.get("route"), "body_field", None)
    return list(getattr(body and body.field_info.annotation, "model_fields", ()))


@contextmanager
def validating(*place: str | int) -> Iterator[None]:
    """Refuse what the block fails to validate. `place` is where it stands in the request."""
    try:
        yield
    except ValidationError as error:
        faults = [{**fault, "loc": (*place, *fault["loc"])} for fault in error.errors()]
        raise validation_problem(faults) from None


def validation_problem(errors: Sequence[Any], body_fields: Sequence[str] = ()) -> Problem:
    """Pydantic's list of errors as one problem that names the fields."""
    faults = _without_wrong_alternatives([(_field(error["loc"]), error) for error in errors])
    listed = [{"field": f, "message": f"{_message(e)}."} for f, e in faults[:_FAULTS_LISTED]]
    sentences = ["{field}: {message}".format(**fault) for fault in listed]
    if len(faults) > _FAULTS_LISTED:
        sentences.append(f"And {len(faults) - _FAULTS_LISTED} more.")
    if body_fields and any(e["type"] == "extra_forbidden" and len(e["loc"]) == 2 for e in errors):
        sentences.append(f"The fields are {', '.join(body_fields)}.")
    return Problem("invalid_request", " ".join(sentences), field=faults[0][0], faults=listed)


def _field(location: Sequence[str | int]) -> str:
    where, *path = location or ["body"]
    if where not in ("body", "query", "path", "header"):
        path.insert(0, where)
    parts = [f"[{part}]" if isinstance(part, int) else f".{part}" for part in path]
    named = [part for part in parts if not _is_alternative(part[1:])]
    return "".join(named).removeprefix(".")[:200] or "body"


def _is_alternative(part: str) -> bool:
    """Pydantic names the member of a union that it tried as if it were a field."""
    return part in ("str", "int", "bool", "constrained-str") or part.startswith(
        ("function-", "list[", "literal[")
    )


def _without_wrong_alternatives(faults: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """An object with a bad field is also reported as "not a string", which would only mislead."""
    specific = {
        parent
        for field, error in faults
        for parent in _parents(field) + ([] if error["type"].endswith("_type") else [field])
    }
    return [
        (field, error)
        for field, error in faults
        if not (error["type"].endswith("_type") and field in specific)
    ]


def _parents(field: str) -> list[str]:
    return [field[:index] for index, character in enumerate(field) if character in ".["]


def _message(error: Any) -> str:
    if error["type"] == "extra_forbidden":
        return "unknown field"
    message = str(error["msg"]).removeprefix("Value error, ").rstrip(".")
    # Pydantic's own words for the value and for its length mean little to users.
    message = _PYDANTIC_SUBJECT.sub("it should", message).replace(" after validation", "")
    if error["type"] in ("model_type", "model_attributes_type"):
        message = "it should be an object, as /docs shows"
    value = error.get("input")
    if error["type"] != "value_error" and isinstance(value, str | int | float):
        return f"{message}, not {quoted(value) if isinstance(value, str) else value}"
    return message
