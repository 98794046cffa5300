"""An encoder's files from the Hugging Face hub. Its client caches and retries; we check hashes."""

import hashlib
import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled
from tqdm import tqdm

from app.encoders.identity import TOKENIZER
from app.encoders.sources import PINNED, HubUnreachable, Report, Unavailable

constants.HF_HUB_DISABLE_TELEMETRY = True

Result = TypeVar("Result")

# A firewall that drops packets costs this for each of the hub's addresses.
_CONNECT_SECONDS = 3
_PAUSES_SECONDS = (1, 2)


class Repository:
    """An encoder on the hub. Offline, or with `only_cached`, only the cache is read."""

    def __init__(self, name: str, only_cached: bool = False) -> None:
        self.name = name
        self._pinned = PINNED.get(name)
        self._revision = self._pinned.revision if self._pinned else "main"
        self._only_cached = only_cached
        self._remedy = (
            f"Whoever runs the service can store it with `slda encoders add {name}`, "
            "adding `--from FOLDER` to read a copy of its files."
        )

    def has(self, path: str) -> bool:
        if self._pinned:
            return path in self._pinned.files
        with self._explained():
            if self._is_offline and self._is_cached(TOKENIZER):
                return self._is_cached(path)
            try:
                self._download(path, dry_run=True)
            except OSError as error:
                if _status(error) != 404:
                    raise
                return False
        return True

    def read(self, path: str, report: Report | None = None) -> bytes:
        with self._explained():
            for _ in range(2):  # a damaged file in the cache is fetched anew
                file = Path(self._download(path, tqdm_class=_progress(report)))
                data = file.read_bytes()
                if _matches(data, self._pinned.files[path] if self._pinned else _hub_hash(file)):
                    return data
                file.resolve().unlink()
                file.unlink(missing_ok=True)
        cause = f"the downloaded {path} does not have the expected hash"
        raise Unavailable(self.name, cause, self._remedy)

    def _download(self, path: str, **options: Any) -> Any:
        options["local_files_only"] = (self._pinned and self._is_cached(path)) or self._is_offline
        return _retried(
            partial(hf_hub_download, self.name, path, revision=self._revision, **options)
        )

    def _is_cached(self, path: str) -> bool:
        return isinstance(try_to_load_from_cache(self.name, path, revision=self._revision), str)

    @cached_property
    def _is_offline(self) -> bool:
        """Whether the hub is out of reach. We ask once, since its client would try for minutes."""
        if self._only_cached:
            return True
        url = hf_hub_url(self.name, TOKENIZER, revision=self._revision)
        timeout: Any = httpx2.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)

        def ask() -> None:
            with suppress(HfHubHTTPError, httpx2.ReadError, httpx2.RemoteProtocolError):
                get_hf_file_metadata(url, timeout=timeout)  # even a refusal shows that it is there

        try:
            _retried(ask)
        except (httpx2.TransportError, OfflineModeIsEnabled):
            return True
        return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Replace the client's errors by our own, as they hold paths and any mirror's address."""
        try:
            yield
        except (OSError, RuntimeError, ValueError, httpx2.HTTPError) as error:
            if status := _status(error):
                hint = " (a wrong name, or one that needs HF_TOKEN)" if status in (401, 403) else ""
                kind = HubUnreachable if status == 429 or status >= 500 else Unavailable
                cause = f"its download site answered with status {status}{hint}"
                raise kind(self.name, cause, self._remedy) from error
            if isinstance(error, LocalEntryNotFoundError | httpx2.TransportError):
                cause = "its download site cannot be reached"
                if constants.is_offline_mode():
                    cause = "HF_HUB_OFFLINE is set, and the hub's cache lacks its files"
                raise HubUnreachable(self.name, cause, self._remedy) from error
            if isinstance(error, OSError) and error.strerror:
                cause = f"the hub's cache cannot be used ({error.strerror})"
                raise Unavailable(
                    self.name, cause, "Whoever runs the service can check HF_HOME."
                ) from error
            raise Unavailable(self.name, "its download failed", self._remedy) from error


def _retried(call: Callable[[], Result]) -> Result:
    """Retry the two failures that the client does not: a 5xx for a file, and a proxy's refusal."""
    for seconds in _PAUSES_SECONDS:
        try:
            return call()
        except HfHubHTTPError as error:
            if error.response.status_code < 500:
                raise
        except httpx2.ProxyError:
            pass
        time.sleep(seconds)
    return call()


def _status(error: Exception) -> int | None:
    """Return the hub's status, which the client may have wrapped in an error about its cache."""
    replies = (each for each in (error, error.__cause__) if isinstance(each, HfHubHTTPError))
    return next((reply.response.status_code for reply in replies), None)


def _hub_hash(file: Path) -> str | None:
    """Return a cached file's hash, which names the blob that it links to, unless links are off."""
    return file.readlink().name if file.is_symlink() else None


def _matches(data: bytes, expected: str | None) -> bool:
    """Check a file's hash, which is SHA-256 for a large one and Git's own for a small one."""
    if expected and len(expected) == 40:
        return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest() == expected
    return expected is None or hashlib.sha256(data).hexdigest() == expected


def _progress(report: Report | None) -> "type[tqdm[Any]]":
    furthest = 0.0  # the client may count on two bars, and goes back when it starts again

    class Progress(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # or it leaves a thread behind

        def __init__(self, **options: Any) -> None:
            options.update(file=io.StringIO(), disable=False)  # it counts, and draws nowhere
            super().__init__(**options)

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            if report and self.total:
                furthest = max(furthest, min(self.n / self.total, 1))
                report(furthest)

    return Progress
