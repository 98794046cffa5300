"""Keeps web pages from driving a service that asks for no key.

A page can send requests to loopback outright, which its `Origin` gives away, or point its own name
at 127.0.0.1 (DNS rebinding), which the `Host` gives away.
"""

import ipaddress
from fnmatch import fnmatchcase
from functools import lru_cache

from app.core.errors import Problem, quoted
from app.core.settings import Settings

_LOCAL_DOMAINS = (".internal", ".local", ".localhost")


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    address = _address(host)
    if address is None:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_private(settings: Settings) -> bool:
    """Whether the service is set up for this machine alone."""
    return is_loopback(settings.host) and not settings.root_path


class HostCheck:
    def __init__(self, settings: Settings) -> None:
        self._allowed = [pattern.replace("[", "[[]") for pattern in settings.allowed_hosts]
        self._cors_origins = settings.cors_origins
        # A service that others reach has names that we cannot know unless we are told.
        knows_its_names = is_private(settings) or self._allowed
        self._is_own = is_loopback if knows_its_names else _is_no_public_name

    def check(self, host: str, origin: str) -> None:
        host, origin = host.lower(), origin.lower()
        if not (self._is_own(_split(host)[0]) or self._is_allowed(host)):
            raise Problem(
                "forbidden",
                f"The Host {quoted(host)} is refused, since this service asks for no API key. "
                "Use localhost, or have the operator add the name to SLDA_ALLOWED_HOSTS.",
                field="Host",
            )
        if origin and not self._may_call(origin, host):
            raise Problem(
                "forbidden",
                f"Pages from {quoted(origin)} are refused, since this service asks for no API "
                "key. Have the operator add the origin to SLDA_CORS_ORIGINS, or its host to "
                "SLDA_ALLOWED_HOSTS.",
                field="Origin",
            )

    def _may_call(self, origin: str, host: str) -> bool:
        if origin in self._cors_origins or "*" in self._cors_origins:
            return True
        source = origin.partition("://")[2]
        name, port = _split(source)
        is_own = source == host or (is_loopback(name) and port == _split(host)[1])
        return bool(source) and (is_own or self._is_allowed(source))

    def _is_allowed(self, host: str) -> bool:
        forms = (host, _split(host)[0])
        return any(fnmatchcase(form, pattern) for pattern in self._allowed for form in forms)


@lru_cache(maxsize=256)
def _is_no_public_name(host: str) -> bool:
    """Only a name in the public DNS can belong to another site."""
    return "." not in host or host.endswith(_LOCAL_DOMAINS) or _address(host) is not None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return None


def _split(host: str) -> tuple[str, str]:
    name, _, port = host.rpartition(":")
    return (name, port) if name and port.isdigit() else (host, "")
