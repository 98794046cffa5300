"""The way to the service: its address, proxy and certificates, and the retries that are safe."""

import ipaddress
import json
import random
import ssl
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel
from socksio import SOCKSError

from slda_client._errors import ApiError, ConnectionFailed, SldaError, WaitTimeout
from slda_client._options import FilePath
from slda_client.replies import Problem

Reply = TypeVar("Reply", bound=BaseModel)
_Path = tuple[object, ...]

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PENDING = 202
_TURNED_AWAY = 429
_OUTAGES = (502, 503, 504)
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
DEFAULT_URL = "http://127.0.0.1:8000"


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def training_body(**values: Any) -> dict[str, Any]:
    """For two of its fields None is a choice, and does not mean the default."""
    return {k: v for k, v in values.items() if v is not None or k in ("embedding", "label_column")}


class Transport:
    """Its methods take a path as its segments, which follow /v1 and any `collection`."""

    def __init__(self, http: httpx.Client, retries: int, *collection: str) -> None:
        self.http, self._retries, self._collection = http, retries, collection

    def under(self, collection: str) -> "Transport":
        return Transport(self.http, self._retries, collection)

    def get(
        self, reply: type[Reply], *path: object, timeout: float | None = None, **query: Any
    ) -> Reply:
        return _parse(reply, self._fetch(path, query, timeout=timeout))

    def compute(self, reply: type[Reply], *path: object, json: object) -> Reply:
        """A POST that changes nothing."""
        return _parse(reply, self._send("POST", path, is_repeatable=True, json=json))

    def create(self, reply: type[Reply], *path: object, **options: Any) -> Reply:
        """A POST that its idempotency key makes safe to repeat."""
        options["headers"] = {"Idempotency-Key": str(uuid.uuid4())} | options.get("headers", {})
        return _parse(reply, self._send("POST", path, is_repeatable=True, **options))

    def change(self, reply: type[Reply], method: str, *path: object, json: object = None) -> Reply:
        """Not repeated once it may have arrived: it could undo what another caller did since."""
        return _parse(reply, self._send(method, path, is_repeatable=False, json=json))

    def delete(self, *path: object, **query: Any) -> None:
        self._send("DELETE", path, is_repeatable=False, params=query)

    def pages(self, item: type[Reply], *path: object, **query: Any) -> Iterator[Reply]:
        cursor = None
        while True:
            page = self.get(_Page, *path, cursor=cursor, **query)
            yield from map(item.model_validate, page.items)
            if (cursor := page.next_cursor) is None:
                return

    def download(self, destination: FilePath, *path: object, **query: Any) -> list[str]:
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

    def _url(self, path: _Path) -> str:
        """An id stays one segment, even one such as `a/b?` or `..`."""
        segments = "v1", *self._collection, *path
        return "".join("/" + quote(str(part), safe="").replace(".", "%2E") for part in segments)

    def _fetch(
        self, path: _Path, query: dict[str, Any], stream: bool = False, timeout: float | None = None
    ) -> httpx.Response:
        """A GET, asked again for as long as its answer is being computed. `from_` means `from`."""
        started = time.monotonic()
        params = {name.rstrip("_"): value for name, value in given(**query).items()}
        while True:
            response = self._send("GET", path, is_repeatable=True, stream=stream, params=params)
            if response.status_code != _PENDING:
                return response
            response.close()
            if timeout is not None and time.monotonic() - started >= timeout:
                raise WaitTimeout(f"{self._url(path)} is still being computed after {timeout:g} s.")
            time.sleep(int(response.headers.get("Retry-After", 1)))

    def _send(
        self, method: str, path: _Path, *, is_repeatable: bool, stream: bool = False, **options: Any
    ) -> httpx.Response:
        tries = 0
        while True:
            may_retry, pause = tries < self._retries, _FIRST_PAUSE_SECONDS * 2**tries
            try:
                request = self.http.build_request(method, self._url(path), **options)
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
        self._api = transport


def open_http(
    url: str, api_key: str, timeout: float | None, ca_file: FilePath | None
) -> httpx.Client:
    if not (api_key.isascii() and api_key.isprintable()):
        raise SldaError("The API key holds characters that no key has. Copy it again.")
    address, trusted = _checked(url), _trusted(ca_file)
    try:
        return httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=httpx.Timeout(timeout, connect=10),
            verify=trusted,
            # With a transport of its own, httpx ignores the environment's proxies.
            transport=httpx.HTTPTransport(trusted) if _is_this_machine(address.host) else None,
        )
    except (ValueError, httpx.InvalidURL):
        raise SldaError(  # without the proxy's URL, which may hold a password
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be used. A proxy's URL should "
            "look like http://host:3128 or socks5://host:1080."
        ) from None


def is_untrusted(error: BaseException | None) -> bool:
    """Whether the service's certificate was the cause."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _checked(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    except httpx.InvalidURL:
        pass
    raise SldaError(f"The service's URL should look like {DEFAULT_URL}.")


def _trusted(ca_file: FilePath | None) -> ssl.SSLContext | bool:
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else True
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SldaError(f"The CA file {ca_file} cannot be used: {cause}.") from error


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
