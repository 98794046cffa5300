"""The way to the service: its address, any proxy, and whose certificates are trusted."""

import ipaddress
import ssl

import httpx

from slda_client._errors import SldaError
from slda_client._requests import FilePath

DEFAULT_URL = "http://127.0.0.1:8000"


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
