"""What every service function needs, in the API and in a job alike."""

import copy
import os
from asyncio import Task
from threading import Event
from typing import Any

from cachetools import TTLCache

from app.core.cache import Cache
from app.core.gathering import Gathering
from app.core.settings import Settings
from app.core.storage.database import Database
from app.core.storage.workspaces import DEFAULT_WORKSPACE

# How long /infer may answer from a model without asking the database about it again.
TRUST_SECONDS = 0.05
_ENCODER_BYTES = 2**30  # holds both default encoders


class Context:
    """Its database and its cache show one workspace, which is `default` at first."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.workspace = DEFAULT_WORKSPACE
        self.db = Database(settings)
        self.cache = Cache(settings.cache_bytes).part(self.workspace)
        # One encoder can be as large as the whole cache, so they have room of their own.
        self.encoders = Cache(max(settings.cache_bytes, _ENCODER_BYTES))
        # By workspace and reference. Used on the event loop alone, so it needs no lock.
        self.lookups: TTLCache[tuple[str, str], Task[Any]] = TTLCache(1000, TRUST_SECONDS)
        self.gathering = Gathering(max((os.cpu_count() or 1) // settings.workers, 1))
        self.compiled = Event()
        self._by_workspace = {self.workspace: self}

    @property
    def has_kernels(self) -> bool:
        return self.compiled.is_set()

    def within(self, workspace: str) -> "Context":
        if workspace not in self._by_workspace:
            other = copy.copy(self)
            other.workspace = workspace
            other.db, other.cache = self.db.within(workspace), self.cache.part(workspace)
            self._by_workspace[workspace] = other
        return self._by_workspace[workspace]
