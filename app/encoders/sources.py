"""Where an encoder's files come from (a folder or the hub), and why they may be unavailable."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from app.core.errors import Problem
from app.core.settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, encoder_name, is_folder
from app.text.language.languages import UNDETERMINED, language_code

Report = Callable[[float], None]


class Unavailable(Problem):
    def __init__(self, name: str, cause: str, remedy: str) -> None:
        detail = (
            f"Reading by meaning needs the encoder {name}, which cannot be had: {cause}. {remedy}"
        )
        super().__init__("encoder_unavailable", detail, field="embedding")
        self.reason = cause


class HubUnreachable(Unavailable):
    """The hub cannot be reached or stays too busy, so no other download is worth trying."""


class Unusable(ValueError):
    """The files are no encoder that can be used. The message is a clause that says why."""


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            name,
            f"{error.name} is not installed",
            'Whoever runs the service can install the extra with `pip install ".[embeddings]"`.',
        ) from error


@dataclass(frozen=True)
class Pinned:
    revision: str
    languages: list[str]
    files: dict[str, str]  # SHA-256 by path


# The encoders that are allowed by default, each pinned to one revision and its files' hashes.
PINNED = {
    ENGLISH_ENCODER: Pinned(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        ["en"],
        {
            "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    ),
    # With no pooling file among these, it is pooled by the mean, as its own file says too.
    MULTILINGUAL_ENCODER: Pinned(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        [
            "ar", "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr", "gl",
            "gu", "he", "hi", "hr", "hu", "hy", "id", "it", "ja", "ko", "ku", "lt", "lv", "mr",
            "ms", "nl", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "th", "tr", "uk",
            "ur", "vi", "zh",
        ],
        {
            "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        },
    ),
}  # fmt: skip


class EncoderSource(Protocol):
    name: str

    def has(self, path: str) -> bool: ...

    def read(self, path: str, report: Report | None = None) -> bytes: ...


class Folder:
    """An encoder in a folder. Messages use only `name`, since callers must not see the path."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder.expanduser()
        self._pinned = PINNED.get(name)

    def has(self, path: str) -> bool:
        with _explained(path):
            return path in self._pinned.files if self._pinned else (self._folder / path).is_file()

    def read(self, path: str, report: Report | None = None) -> bytes:
        with _explained(path):
            data = (self._folder / path).read_bytes()
        if self._pinned and hashlib.sha256(data).hexdigest() != self._pinned.files[path]:
            raise Unusable(f"its {path} is not that of revision {self._pinned.revision}")
        return data


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"its {path} cannot be read ({error.strerror})") from error


def is_present(folder: str) -> bool:
    try:
        next(Path(folder).expanduser().iterdir())
    except (OSError, RuntimeError, StopIteration):  # an empty one is a volume not mounted
        return False
    return True


def open_source(
    entry: str, copy: Path | None = None, *, only_cached: bool = False
) -> EncoderSource:
    """Open an entry of SLDA_EMBEDDINGS, or the folder `copy` in its place."""
    name = encoder_name(entry)
    if copy is None and not is_folder(entry):
        with needing_extra(name):
            from app.encoders.hub import Repository

        return Repository(name, only_cached)
    folder = copy or Path(entry)
    if not is_present(str(folder)):
        raise Unavailable(
            name,
            "its folder is missing, empty or unreadable",
            "Whoever runs the service can check the path that they gave for it.",
        )
    return Folder(name, folder)


def read_languages(source: EncoderSource) -> list[str] | None:
    """The languages that the model card lists, or None if it lists none."""
    if source.name in PINNED:
        return PINNED[source.name].languages
    if not source.has("README.md"):
        return None
    import yaml

    before, _, rest = source.read("README.md").decode("utf-8-sig", "replace").partition("---")
    try:
        # The base loader keeps Norwegian's "no" a string.
        card = yaml.load(rest.partition("\n---")[0], yaml.BaseLoader)
    except yaml.YAMLError:
        return None
    if before.strip() or not isinstance(card, dict):
        return None
    fields = [card.get(key, []) for key in ("language", "language_bcp47")]
    tags = [str(tag) for field in fields for tag in (field if type(field) is list else [field])]
    # A language that the service does not know stays, to show that the encoder is not for others.
    codes = {language_code(tag) or tag for tag in tags} - {"multilingual", UNDETERMINED, ""}
    return sorted(codes) or None
