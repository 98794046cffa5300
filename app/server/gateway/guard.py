"""Decides which requests are let in, before any of a body is read."""

import difflib
import ipaddress
from fnmatch import fnmatchcase
from functools import lru_cache

from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.settings import Settings
from app.core.storage.workspaces import DEFAULT_WORKSPACE
from app.http.access import KEY_SCOPE, WORKSPACE, KeyScope
from app.server.gateway.calls import Call, HttpLayer, call_of
from app.server.gateway.failures import public_outage
from app.server.keys.service import WORKSPACE_PREFIX, ApiKey, TrustedKeys, digest

_FORWARDING_HEADERS = (
    b"forwarded",
    b"x-forwarded",
    b"x-original-forwarded",
    b"via",
    b"x-real-ip",
    b"x-client-ip",
    b"true-client-ip",
    b"cf-connecting-ip",
    b"x-envoy-",
)
_HOW_TO_MAKE_ONE = "The operator makes one with `slda keys create`, on the service's database."

_LOCAL_DOMAINS = (".internal", ".local", ".localhost")

_NAME_CHARS = 80


class Guard(HttpLayer):
    def __init__(self, app: ASGIApp, context: Context) -> None:
        super().__init__(app)
        self._keys = TrustedKeys(context.db)
        self._auth = context.settings.auth
        self._is_private = is_private(context.settings)
        self._hosts = HostCheck(context.settings)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if needed := call.access.scope:
            if not (needs_key := await self._needs_key(scope, call)):
                self._hosts.check(call.header(b"host"), call.header(b"origin"))
            # To ignore a workspace's key would put its holder's data in `default`.
            if needs_key or WORKSPACE_PREFIX in call.header(b"authorization"):
                key = await self._check_key(call, needed)
                scope[KEY_SCOPE], scope[WORKSPACE] = key.scopes[-1], key.workspace
            else:
                scope[WORKSPACE] = DEFAULT_WORKSPACE
        elif call.access.checks_host:
            try:
                self._hosts.check(call.header(b"host"), call.header(b"origin"))
            except Problem:  # only now is the database asked, so the pages load in an outage
                if not await self._needs_key(scope, call):
                    raise
        await self.app(scope, receive, send)

    async def _needs_key(self, scope: Scope, call: Call) -> bool:
        if self._auth is not None:
            return self._auth == "keys"
        if not (self._is_private and _is_local_without_proxy(scope, call)):
            return True
        try:
            return await self._keys.are_any()  # a proxy on this machine may leave no sign
        except SQLAlchemyError as error:
            if call.access.is_routine:  # /metrics reports the outage, and holds no stored data
                return False
            raise public_outage(error) from None

    async def _check_key(self, call: Call, needed: KeyScope) -> ApiKey:
        scheme, _, secret = call.header(b"authorization").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Problem(
                "unauthorized",
                f"Send an API key as `Authorization: Bearer KEY`. {_HOW_TO_MAKE_ONE}",
                headers={"WWW-Authenticate": "Bearer"},
            )
        key = await self._keys.find(digest(secret.strip()))
        if isinstance(key, SQLAlchemyError):
            raise public_outage(key)
        if key is None:
            raise Problem(
                "unauthorized",
                f"The API key is unknown or revoked. {_HOW_TO_MAKE_ONE}",
                headers={"WWW-Authenticate": 'Bearer error="invalid_token"'},
            )
        call.key_id, call.workspace = key.id, key.workspace
        if needed not in key.scopes:
            raise Problem(
                "forbidden",
                f"This needs a key with the scope `{needed}`, and yours has `{key.scopes[-1]}`. "
                f"The operator makes one with `slda keys create --scope {needed}`.",
                headers={
                    "WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{needed}"'
                },
            )
        return key


def _is_local_without_proxy(scope: Scope, call: Call) -> bool:
    """Whether it comes from this machine, with no sign of a proxy on the way."""
    client = scope.get("client")
    if client is None or not is_loopback(client[0]) or scope.get("root_path"):
        return False
    return not any(name.startswith(_FORWARDING_HEADERS) for name in call.headers)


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
    """Keeps web pages from driving a service that asks for no key.

    A page can send requests to loopback outright, which its `Origin` gives away, or point its own
    name at 127.0.0.1 (DNS rebinding), which the `Host` gives away.
    """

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
    """Whether it is outside the public DNS, and so cannot belong to another site."""
    return "." not in host or host.endswith(_LOCAL_DOMAINS) or _address(host) is not None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return None


def _split(host: str) -> tuple[str, str]:
    name, _, port = host.rpartition(":")
    return (name, port) if name and port.isdigit() else (host, "")


class QueryCheck(HttpLayer):
    """Refuses a query parameter that its route lacks, since to ignore a filter would mislead."""

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if scope["query_string"] and (known := call.parameters) is not None:
            for name in QueryParams(scope["query_string"]):
                if name not in known:
                    raise _unknown_parameter(name[:_NAME_CHARS], known, call)
        await self.app(scope, receive, send)


def _unknown_parameter(name: str, known: tuple[str, ...], call: Call) -> Problem:
    sentences = [f"The query parameter {quoted(name)} is unknown."]
    if alike := difflib.get_close_matches(name.lower(), known, n=1):
        sentences.append(f"Did you mean `{alike[0]}`?")
    sentences.append(f"This route takes {', '.join(f'`{each}`' for each in known) or 'none'}.")
    if call.reads_body:
        sentences.append("If it is a field, give it in the body.")
    return Problem("invalid_request", " ".join(sentences), field=name, choices=known)
