"""Requests, with the retries that are safe."""

import json
import random
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel
from socksio import SOCKSError

from slda_client._connection import is_untrusted
from slda_client._errors import ApiError, ConnectionFailed, WaitTimeout
from slda_client._requests import FilePath
from slda_client.replies import Problem

Reply = TypeVar("Reply", bound=BaseModel)

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PENDING = 202
_TURNED_AWAY = 429
_OUTAGES = (502, 503, 504)
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30


def route(*segments: object) -> str:
    """A path under /v1. An id stays one segment, even one such as `a/b?` or `..`."""
    return "/v1/" + "/".join(quote(str(part), safe="").replace(".", "%2E") for part in segments)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def training_body(**values: Any) -> dict[str, Any]:
    """For two of its fields None is a choice, and does not mean the default."""
    return {k: v for k, v in values.items() if v is not None or k in ("embedding", "label_column")}


class Transport:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http = http
        self._retries = retries

    def get(self, reply: type[Reply], path: str, **query: Any) -> Reply:
        return self.get_within(None, reply, path, **query)

    def get_within(
        self, timeout: float | None, reply: type[Reply], path: str, **query: Any
    ) -> Reply:
        return _parse(reply, self._fetch(path, query, timeout=timeout))

    def compute(self, reply: type[Reply], path: str, body: Mapping[str, Any]) -> Reply:
        """A POST that changes nothing."""
        return _parse(reply, self.send("POST", path, is_repeatable=True, json=body))

    def create(
        self, reply: type[Reply], path: str, headers: Mapping[str, str] | None = None, **body: Any
    ) -> Reply:
        """A POST that its idempotency key makes safe to repeat."""
        headers = {"Idempotency-Key": str(uuid.uuid4()), **(headers or {})}
        return _parse(reply, self.send("POST", path, is_repeatable=True, headers=headers, **body))

    def change(
        self, reply: type[Reply], method: str, path: str, body: Mapping[str, Any] | None = None
    ) -> Reply:
        """Not repeated once it may have arrived: it could undo what another caller did since."""
        return _parse(reply, self.send(method, path, is_repeatable=False, json=body))

    def delete(self, path: str) -> None:
        self.send("DELETE", path, is_repeatable=False)

    def pages(self, item: type[Reply], path: str, **query: Any) -> Iterator[Reply]:
        cursor = None
        while True:
            page = self.get(_Page, path, cursor=cursor, **query)
            yield from map(item.model_validate, page.items)
            if (cursor := page.next_cursor) is None:
                return

    def download(self, path: str, destination: FilePath, **query: Any) -> list[str]:
        """Returns the service's warnings. `destination` is replaced only by a whole file."""
        target = Path(destination)
        partial = target.with_name(f".{uuid.uuid4().hex}.part")
        response = self._fetch(path, query, stream=True)
        try:
            with closing(response), partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(target)
        except httpx.RequestError as error:
            raise ConnectionFailed(f"The download of {target} broke off ({error}).") from error
        finally:
            partial.unlink(missing_ok=True)
        return list(json.loads(response.headers.get("Slda-Warnings", "[]")))

    def _fetch(
        self,
        path: str,
        query: Mapping[str, Any],
        *,
        stream: bool = False,
        timeout: float | None = None,
    ) -> httpx.Response:
        """A GET, asked again for as long as its answer is being computed."""
        started, params = time.monotonic(), given(**query)
        while True:
            response = self.send("GET", path, is_repeatable=True, stream=stream, params=params)
            if response.status_code != _PENDING:
                return response
            response.close()
            if timeout is not None and time.monotonic() - started >= timeout:
                raise WaitTimeout(f"{path} is still being computed after {timeout:g} s.")
            time.sleep(int(response.headers.get("Retry-After", 1)))

    def send(
        self, method: str, path: str, *, is_repeatable: bool, stream: bool = False, **options: Any
    ) -> httpx.Response:
        tries = 0
        while True:
            may_retry, pause = tries < self._retries, _FIRST_PAUSE_SECONDS * 2**tries
            try:
                request = self.http.build_request(method, path, **options)
                response = self.http.send(request, stream=stream)
                if response.is_success:
                    return response
                response.read()
            except SOCKSError as error:
                raise ConnectionFailed(f"The proxy does not speak SOCKS5 ({error}).") from error
            except httpx.RequestError as error:
                where = self.http.base_url.copy_with(username=None, password=None)
                cause = str(error) or type(error).__name__
                if is_untrusted(error):
                    raise _Untrusted(
                        f"The certificate of {where} is not trusted ({cause}). To trust your "
                        "own authority, name its PEM file in SLDA_CA_FILE."
                    ) from error
                if not (may_retry and (is_repeatable or isinstance(error, _NEVER_SENT))):
                    raise ConnectionFailed(f"No answer from {where} ({cause}).") from error
            else:
                status = response.status_code
                is_safe = status == _TURNED_AWAY or (is_repeatable and status in _OUTAGES)
                if not (may_retry and is_safe):
                    raise ApiError(_problem(response))
                with suppress(KeyError, ValueError):
                    pause = max(pause, int(response.headers["Retry-After"]))
            # Jitter, so that clients that were turned away together do not come back together.
            time.sleep(min(pause * random.uniform(1, 1.25), _LONGEST_PAUSE_SECONDS))
            tries += 1


class _Untrusted(ConnectionFailed):
    is_untrusted = True


class _Page(BaseModel):
    items: list[Any]
    next_cursor: str | None


def _parse(reply: type[Reply], response: httpx.Response) -> Reply:
    try:
        return reply.model_validate_json(response.content)
    except ValueError as error:
        where = response.url.copy_with(username=None, password=None)
        raise ConnectionFailed(f"{where} did not answer as an slda service does.") from error


def _problem(response: httpx.Response) -> Problem:
    try:
        return Problem.model_validate_json(response.content)
    except ValueError:  # a gateway's own error page
        status, title = response.status_code, response.reason_phrase
        detail = f"A gateway or another server answered {status} {title}."
        return Problem(
            type="about:blank", title=title, status=status, code="http_error", detail=detail
        )


class Resource:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
