"""One attempt at a webhook: where it may go, and its signature by Standard Webhooks 1.0."""

import asyncio
import base64
import hmac
import secrets
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import httpx

from app.core.errors import quoted

TIMEOUT_SECONDS = 15.0  # for the whole attempt

_SECRET_PREFIX = "whsec_"
_PORTS = {"http": 80, "https": 443}


class Outcome(NamedTuple):
    error: str | None
    status_code: int | None = None
    retry_after: float = 0.0  # seconds


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def refusal(address: str, allowed: list[str]) -> str | None:
    """Why no webhook may go there, if so. It reads the address as the sender will."""
    try:
        url = httpx.URL(address)
        host, port = url.raw_host.decode(), url.port
    except (httpx.InvalidURL, ValueError):
        url, host, port = httpx.URL(), "", None
    if url.scheme not in _PORTS or not host or not (port is None or 0 < port < 2**16):
        return "write an address such as https://hooks.example.org/slda."
    if url.userinfo:
        return "it may not hold a user or a password. Verify the signature instead."
    host = f"[{host.lower()}]" if ":" in host else host
    names = host, f"{host}:{port or _PORTS[url.scheme]}"
    for entry in allowed:
        if entry in names or (entry[0] == "*" and any(n.endswith(entry[1:]) for n in names)):
            return None
    return f"the operator has not put {quoted(names[bool(port)])} in SLDA_WEBHOOK_HOSTS."


def send(address: str, secret: str, message_id: str, body: bytes, allowed: list[str]) -> Outcome:
    if reason := refusal(address, allowed):
        return Outcome(f"It was not sent: {reason}")
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    headers = {
        "content-type": "application/json",
        "user-agent": f"slda/{version('slda')}",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        reply = asyncio.run(_post(address, headers, body))
    except TimeoutError:
        return Outcome(f"The receiver did not answer within {TIMEOUT_SECONDS:g} seconds.")
    except httpx.ConnectError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Outcome("The receiver's certificate is not trusted.")
        return Outcome("The receiver could not be reached.")
    except (httpx.HTTPError, OSError, ValueError):  # Their messages may quote what the host sent.
        return Outcome("The receiver broke off, or did not answer in HTTP.")
    if reply.is_success:
        return Outcome(None, reply.status_code)
    error_text = f"The receiver answered {reply.status_code}."
    error_text += " Redirects are not followed." * reply.is_redirect
    return Outcome(error_text, reply.status_code, _seconds(reply.headers.get("retry-after", "")))


async def _post(address: str, headers: dict[str, str], body: bytes) -> httpx.Response:
    """A bare transport knows no redirects and no proxies, and the reply's body is never read.

    It is asynchronous since httpx's own timeouts start again with each byte.
    """
    request = httpx.Request("POST", address, headers=headers, content=body)
    transport = httpx.AsyncHTTPTransport(_certificates())
    async with asyncio.timeout(TIMEOUT_SECONDS), transport:
        reply = await transport.handle_async_request(request)
        await reply.aclose()
        return reply


@cache
def _certificates() -> ssl.SSLContext:
    """The public authorities', or those of SSL_CERT_FILE."""
    return httpx.create_ssl_context()


def _seconds(retry_after: str) -> float:
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0
