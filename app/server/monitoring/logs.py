"""Logs on standard error: a line of JSON for each event, or readable text on a terminal.

An exception's message may quote a document, and so may whatever a parsing library logs. So a
traceback shows frames and types only, and a library's record shows only where it came from.
"""

import logging
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any, TextIO

import orjson
import structlog
from structlog.typing import EventDict, Processor

from app.core.settings import Settings

log = structlog.get_logger()

_QUOTES_NO_INPUT = ("uvicorn", "alembic")


def configure_logs(settings: Settings) -> None:
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    is_terminal = sys.stderr.isatty()
    as_text = settings.log_format == "text" or (settings.log_format is None and is_terminal)
    text = structlog.dev.ConsoleRenderer(colors=is_terminal, sort_keys=False, pad_event_to=12)
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("%H:%M:%S" if as_text else "iso", utc=not as_text),
        _add_traceback,
        text if as_text else _as_json,
    ]
    structlog.configure(
        processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Lines(sys.stderr),
        cache_logger_on_first_use=True,
    )
    library_level = level if level == logging.DEBUG else max(level, logging.WARNING)
    logging.basicConfig(handlers=[_LibraryRecords()], level=logging.WARNING, force=True)
    logging.getLogger("uvicorn").setLevel(library_level)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.error("crashed", exc_info=error)
    threading.excepthook = lambda failed: log.error("thread crashed", exc_info=failed.exc_value)


def traceback_without_messages(error: BaseException) -> str:
    parts: list[str] = []
    pending, seen = [error], set()
    while pending:
        if id(current := pending.pop()) in seen:
            continue
        seen.add(id(current))
        frames = "".join(traceback.format_tb(current.__traceback__))
        kind = type(current)
        parts.append(f"{frames}{kind.__module__}.{kind.__qualname__}".replace("builtins.", ""))
        if isinstance(current, BaseExceptionGroup):
            pending.extend(current.exceptions)
        elif cause := current.__cause__ or current.__context__:
            pending.append(cause)
    return "\nwhich came from\n".join(parts)


def _add_traceback(_: Any, __: str, event: EventDict) -> EventDict:
    if given := event.pop("exc_info", None):
        error = given if isinstance(given, BaseException) else sys.exception()
        if error is not None:
            event["exception"] = traceback_without_messages(error)
    return event


def _as_json(_: Any, __: str, event: EventDict) -> str:
    return orjson.dumps(event, default=str).decode()


class _Lines:
    """Writes each event whole, and never fails: a full disk must not stop the replies too."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def _write(self, line: str) -> None:
        with suppress(OSError):
            self._stream.write(line + "\n")
            self._stream.flush()

    debug = info = warning = error = critical = exception = _write


class _LibraryRecords(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"logger": record.name}
        if record.name.startswith(_QUOTES_NO_INPUT):
            event = record.getMessage().strip()
        else:
            event, fields["source"] = "library message", f"{record.pathname}:{record.lineno}"
        level = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)
        log.log(level, event, exc_info=record.exc_info and record.exc_info[1], **fields)
