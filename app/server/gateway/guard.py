"""Decides who is let in, before any of a body is read."""

from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.workspaces import DEFAULT_WORKSPACE
from app.http.access import KEY_SCOPE, WORKSPACE, KeyScope
from app.server.gateway.calls import Call, call_of
from app.server.gateway.failures import outage_for_strangers
from app.server.gateway.hosts import HostCheck, is_loopback, is_private
from app.server.gateway.layer import HttpLayer
from app.server.keys.service import WORKSPACE_PREFIX, digest
from app.server.keys.tables import ApiKey
from app.server.keys.trust import TrustedKeys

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
        if not (self._is_private and _is_direct(scope, call)):
            return True
        try:
            return await self._keys.are_any()  # a proxy on this machine may leave no sign
        except SQLAlchemyError as error:
            if call.access.is_routine:  # /metrics reports the outage, and holds no stored data
                return False
            raise outage_for_strangers(error) from None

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
            raise outage_for_strangers(key)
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


def _is_direct(scope: Scope, call: Call) -> bool:
    """Whether it comes from this machine, with no sign of a proxy on the way."""
    client = scope.get("client")
    if client is None or not is_loopback(client[0]) or scope.get("root_path"):
        return False
    return not any(name.startswith(_FORWARDING_HEADERS) for name in call.headers)
