"""What every operator's command begins with. A failure here is one sentence and an exit code."""

import difflib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import structlog
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.core.context import Context
from app.core.errors import Problem
from app.core.settings import Settings
from app.core.storage.database import database_url
from app.server.monitoring.logs import configure_logs
from app.server.schema import migrate

log = structlog.get_logger()

FAILED, BAD_SETTING = 1, 2


def fail(sentence: str, code: int = FAILED) -> NoReturn:
    print(f"Error: {sentence}", file=sys.stderr)
    raise SystemExit(code)


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, overridden by the flags that were given. Sets up the logs."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        fail(" ".join(_sentence(fault, given) for fault in error.errors()), BAD_SETTING)
    configure_logs(settings)
    _warn_of_misspellings()
    return settings


@contextmanager
def open_database(settings: Settings) -> Iterator[Context]:
    """Yield a context whose database is migrated, and turn its failures into one sentence."""
    where = describe_database(settings)
    try:
        context = Context(settings)
        try:
            if migrate(context.db):
                log.info("migrated", database=where)
            yield context
        finally:
            context.db.close()
    except Problem as problem:
        fail(problem.detail)
    except (DBAPIError, OSError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        setting = "SLDA_DATABASE_URL" if settings.database_url else "SLDA_DATA_DIR"
        fail(f"The database at {where} cannot be used ({cause}). Check {setting}.")


def describe_database(settings: Settings) -> str:
    """Where the data is, without a password, which the URL's query may hold too."""
    url = database_url(settings)
    if url.drivername == "sqlite":
        return str(Path(url.database or "").absolute())
    place = {name: url.query[name] for name in ("host", "port") if name in url.query}
    return unquote(
        url.set(drivername="postgresql", query=place).render_as_string(hide_password=True)
    )


def make_temporary_folder() -> None:
    """Create TMPDIR. With a read-only root it lies on the data volume, which starts empty."""
    if folder := os.environ.get("TMPDIR"):
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            fail(f"The folder {folder} cannot be made ({error.strerror}). Check TMPDIR.")


def _sentence(fault: Any, flags: dict[str, Any]) -> str:
    name = str(fault["loc"][0])
    source = f"--{name.replace('_', '-')}" if name in flags else f"SLDA_{name.upper()}"
    return f"{source} {fault['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _warn_of_misspellings() -> None:
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix("SLDA_")
        if name == variable or name in known:
            continue
        for meant in difflib.get_close_matches(name, known, n=1, cutoff=0.75):
            log.warning("unknown setting", variable=variable, did_you_mean=f"SLDA_{meant}")
