"""What every service function needs, in the API and in a job alike."""

from asyncio import Task
from typing import Any

from cachetools import TTLCache

from app.core.cache import Cache
from app.core.settings import Settings
from app.core.storage.database import Database

# How long /infer may answer from a model without asking the database about it again.
TRUST_SECONDS = 0.05


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)
        self.cache = Cache(settings.cache_bytes)
        # Used on the event loop alone, so it needs no lock.
        self.lookups: TTLCache[str, Task[Any]] = TTLCache(1000, TRUST_SECONDS)
        self.has_kernels = False
