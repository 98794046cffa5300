"""Downloads from the Hugging Face hub, through its own client, checked by hash."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from tqdm import tqdm

from app.encoders.defaults import PINNED
from app.encoders.errors import HubUnreachable, Unavailable
from app.encoders.sources import Report

# A firewall that drops packets costs this for each of the hub's addresses.
_CONNECT_SECONDS = 3


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name
        self._pinned = PINNED.get(name)
        self._revision = self._pinned.revision if self._pinned else "main"
        self._hub_hashes: dict[str, str | None] = {}
        self._remedy = (
            f"The operator can store it with `slda encoders add {name}`, "
            "adding `--from FOLDER` to read a copy of its files."
        )

    def has(self, path: str) -> bool:
        return path in self._pinned.files if self._pinned else self._hub_hash(path) is not None

    def read(self, path: str, report: Report | None = None) -> bytes:
        expected = self._pinned.files[path] if self._pinned else self._hub_hash(path)
        with self._explained():
            cached = try_to_load_from_cache(self.name, path, revision=self._revision)
            if isinstance(cached, str) and _matches(data := Path(cached).read_bytes(), expected):
                return data
        # The download retries for long. This asks once, and so fails quickly with no network.
        if self._hub_hash(path) is None:
            raise Unavailable(self.name, f"the hub does not have its {path}", self._remedy)
        with self._explained():
            if isinstance(cached, str):
                Path(cached).unlink(missing_ok=True)  # even when forced, the client keeps this link
            downloaded = hf_hub_download(
                self.name,
                path,
                revision=self._revision,
                force_download=cached is not None,
                tqdm_class=_progress(report),
            )
            data = Path(str(downloaded)).read_bytes()
        if not _matches(data, expected):
            cause = f"the downloaded {path} does not have the expected hash"
            raise Unavailable(self.name, cause, self._remedy)
        return data

    def _hub_hash(self, path: str) -> str | None:
        """None if there is no such file."""
        if path not in self._hub_hashes:
            url = hf_hub_url(self.name, path, revision=self._revision)
            timeout: Any = httpx2.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)
            with self._explained():
                try:
                    metadata = get_hf_file_metadata(url, timeout=timeout)
                except HfHubHTTPError as error:
                    if error.response.status_code != 404:
                        raise
                    self._hub_hashes[path] = None
                else:
                    self._hub_hashes[path] = metadata.etag
                    self._revision = metadata.commit_hash or self._revision  # all from one commit
        return self._hub_hashes[path]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The client's own messages hold paths, and the address of any mirror."""
        try:
            yield
        except (httpx2.TransportError, OfflineModeIsEnabled) as error:
            raise HubUnreachable(self.name, "the hub cannot be reached", self._remedy) from error
        except HfHubHTTPError as error:
            status = error.response.status_code
            hint = " (a wrong name, or one that needs HF_TOKEN)" if status in (401, 403) else ""
            cause = f"the hub answered with status {status}{hint}"
            raise Unavailable(self.name, cause, self._remedy) from error
        except (OSError, RuntimeError, ValueError, httpx2.HTTPError) as error:
            if isinstance(error, OSError) and error.strerror:
                cause = f"the hub's cache cannot be used ({error.strerror})"
                raise Unavailable(self.name, cause, "The operator can check HF_HOME.") from error
            raise Unavailable(self.name, "its download failed", self._remedy) from error


def _matches(data: bytes, expected: str | None) -> bool:
    """The hub gives the SHA-256 of a large file, and Git's hash of a small one."""
    if expected and len(expected) == 40:
        return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest() == expected
    return hashlib.sha256(data).hexdigest() == expected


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
