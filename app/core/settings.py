"""Settings, read from environment variables with the prefix `SLDA_`. See docs/settings.md."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy.exc import ArgumentError

from app.core.limits import Limits
from app.core.storage.urls import postgres_url

_SCHEMES = ("sqlite", "postgres", "postgresql", "postgresql+psycopg")
_DEFAULT_PORT = 8000
_NAMED_HOST = re.compile(r"(\*\.)?[\w.-]+(:\d+)?|\[[0-9a-f:.]+\](:\d+)?")
_HOST = re.compile(rf"\*|{_NAMED_HOST.pattern}")
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+")
_ROOT_PATH = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)

ENGLISH_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

CommaSeparated = Annotated[list[str], NoDecode]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="SLDA_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("slda-data")
    database_url: str | None = Field(None, repr=False)  # may hold a password
    backend: Literal["numba", "numpy"] = "numba"
    cache_bytes: PositiveInt = 512 * 2**20
    kept_versions: PositiveInt = 20

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(_DEFAULT_PORT, ge=0, le=65535)
    workers: PositiveInt = 1
    root_path: str = ""
    drain_seconds: PositiveInt = 25
    max_open_requests: PositiveInt = 256
    max_open_uploads: PositiveInt = 64
    body_timeout_seconds: PositiveFloat = 60

    auth: Literal["keys", "none"] | None = None
    allowed_hosts: CommaSeparated = Field([])
    cors_origins: CommaSeparated = Field([])
    webhook_hosts: CommaSeparated = Field([])

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None  # text on a terminal

    training_threads: PositiveInt | None = None  # all cores
    embeddings: CommaSeparated = Field([ENGLISH_ENCODER, MULTILINGUAL_ENCODER])
    dask_scheduler: str | None = None
    checkpoint_seconds: PositiveFloat = 30
    job_lease_seconds: PositiveFloat = 15
    job_stall_seconds: PositiveFloat = 300
    job_max_attempts: PositiveInt = 3
    job_memory_bytes: PositiveInt | None = None
    job_workspaces: PositiveInt = 2

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str | None) -> str | None:
        if url is None:
            return None
        scheme, separator, rest = url.partition("://")
        if not separator or scheme not in _SCHEMES:
            raise ValueError("must start with sqlite:/// or postgresql://")
        if scheme == "sqlite" and (rest in ("/", "/:memory:") or not rest.startswith("/")):
            raise ValueError("must name a file, as in sqlite:////var/lib/slda/slda.db")
        if scheme != "sqlite" and not _parses(url):
            raise ValueError(
                "must look like postgresql://user:password@host:5432/database, "
                "with any @ in the password written as %40"
            )
        return url

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: Any) -> Any:
        # Beside a service named slda, Kubernetes sets SLDA_PORT=tcp://address:port in every pod.
        return _DEFAULT_PORT if str(port).startswith("tcp://") else port

    @field_validator("auth", "log_level", "log_format", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("root_path")
    @classmethod
    def _plain_prefix(cls, path: str) -> str:
        path = f"/{path.strip('/')}".rstrip("/")
        if not _ROOT_PATH.fullmatch(path):
            raise ValueError("must be a plain path, such as /topics")
        return path

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _host_names(cls, value: str | list[str]) -> list[str]:
        return _entries(value, _HOST, "host names, such as topics.example.org or *.example.org")

    @field_validator("webhook_hosts", mode="before")
    @classmethod
    def _receivers(cls, value: str | list[str]) -> list[str]:
        return _entries(value, _NAMED_HOST, "hosts, such as hooks.example.org or *.example.org:443")

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, value: str | list[str]) -> list[str]:
        return _entries(value, _ORIGIN, "origins, such as https://app.example.org")

    @field_validator("embeddings", mode="before")
    @classmethod
    def _encoders(cls, value: str | list[str]) -> list[str]:
        parts = value.split(",") if isinstance(value, str) else value
        entries = list(dict.fromkeys(part.strip() for part in parts if part.strip()))
        if [entry.lower() for entry in entries] == ["none"]:
            return []
        if len({encoder_name(checked_encoder(entry)) for entry in entries}) < len(entries):
            raise ValueError("must not have two folders of the same name")
        return entries

    @property
    def job_threads(self) -> int:
        from joblib import cpu_count  # it imports NumPy, which most commands do not need

        return self.training_threads or int(cpu_count())


def is_folder(encoder: str) -> bool:
    """Tell a folder by its spelling, so that replicas agree even if some lack it."""
    return encoder.startswith((".", "~")) or Path(encoder).is_absolute()


def encoder_name(encoder: str) -> str:
    """What users call an entry of SLDA_EMBEDDINGS. They do not see a folder's whole path."""
    return Path(os.path.normpath(encoder)).name if is_folder(encoder) else encoder


def checked_encoder(encoder: str) -> str:
    name = encoder_name(encoder)
    is_valid = is_folder(encoder) or _HUB_NAME.fullmatch(encoder)
    if not (is_valid and name.isprintable()) or name in ("", "..", "~", "auto"):
        raise ValueError(
            f"must name an encoder on the hub, such as {ENGLISH_ENCODER}, "
            "or its folder, such as /models/mine or ./mine"
        )
    return encoder


def _parses(url: str) -> bool:
    try:
        return bool(postgres_url(url))
    except (ArgumentError, ValueError):
        return False


def _entries(value: str | list[str], form: re.Pattern[str], wanted: str) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value
    entries = [part.strip().rstrip("/").lower() for part in parts if part.strip()]
    if not all(map(form.fullmatch, entries)):
        raise ValueError(f"must be {wanted}, with commas between them")
    return entries
