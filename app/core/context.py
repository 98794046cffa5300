"""What every service function needs, in the API and in a job alike."""

from app.core.cache import Cache
from app.core.settings import Settings
from app.core.storage.database import Database


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)
        self.cache = Cache(settings.cache_bytes)
