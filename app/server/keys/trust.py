"""Remembers keys for a moment, so that a request rarely waits for the database."""

import asyncio
import time
from typing import NamedTuple

from anyio import CapacityLimiter, to_thread
from sqlalchemy.exc import SQLAlchemyError

from app.core.storage.database import Database
from app.server.keys.service import TRUST_SECONDS, find_active_key, has_keys
from app.server.keys.tables import ApiKey

Answer = ApiKey | SQLAlchemyError | None


class _Lookup(NamedTuple):
    expires: float  # counted from before the query, so that it bounds the delay of a revocation
    task: asyncio.Task[Answer]


class TrustedKeys:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._trusted: dict[str, tuple[float, ApiKey]] = {}  # only real keys, so it stays small
        self._pending: dict[str, _Lookup] = {}
        # Anyone can send made-up keys, so their lookups have a few threads of their own.
        self._for_strangers = CapacityLimiter(4)
        self._are_any = False
        self._asking: asyncio.Task[bool] | None = None
        self._ask_again_at = 0.0

    async def are_any(self) -> bool:
        """Whether a key was ever made. Requests share one lookup, and a yes holds for good."""
        if not self._are_any:
            now = time.monotonic()
            if self._asking is None or now >= self._ask_again_at:
                self._ask_again_at = now + TRUST_SECONDS
                self._asking = asyncio.create_task(to_thread.run_sync(has_keys, self._db))
            try:
                if await asyncio.shield(self._asking):
                    self._are_any = True
            except SQLAlchemyError:
                self._asking = None
                raise
        return self._are_any

    async def find(self, digest: str) -> Answer:
        now = time.monotonic()
        expires, key = self._trusted.get(digest, (now, None))
        if expires - now > TRUST_SECONDS / 2:
            return key
        # Requests share one lookup, which begins early enough that a key in use never expires.
        lookup = self._pending.get(digest)
        if lookup is None or lookup.expires <= now:
            task = asyncio.create_task(self._look_up(digest, now + TRUST_SECONDS))
            lookup = self._pending[digest] = _Lookup(now + TRUST_SECONDS, task)
        return key if now < expires else await asyncio.shield(lookup.task)

    async def _look_up(self, digest: str, expires: float) -> Answer:
        limiter = None if digest in self._trusted else self._for_strangers
        try:
            key = await to_thread.run_sync(find_active_key, self._db, digest, limiter=limiter)
        except SQLAlchemyError as error:
            return error  # not raised, since nobody may be waiting for it
        finally:
            self._pending.pop(digest, None)
        if key is None:
            self._trusted.pop(digest, None)
        else:
            self._trusted[digest] = expires, key
        return key
