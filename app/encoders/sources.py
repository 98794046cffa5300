"""Where an encoder's files come from: a folder, or the hub."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from app.core.settings import encoder_name, is_folder
from app.encoders.defaults import PINNED
from app.encoders.errors import Unavailable, Unusable, needing_extra
from app.text.language.languages import UNDETERMINED, language_code

Report = Callable[[float], None]


class Source(Protocol):
    name: str

    def has(self, path: str) -> bool: ...

    def read(self, path: str, report: Report | None = None) -> bytes: ...


class Folder:
    """Messages name it by `name` alone, because its path is the server's own business."""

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


def open_source(entry: str, copy: Path | None = None, *, only_cached: bool = False) -> Source:
    """For an entry of SLDA_EMBEDDINGS. `copy` is a folder to read in its place."""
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
            "The operator can check its path, in SLDA_EMBEDDINGS or in the command.",
        )
    return Folder(name, folder)


def read_languages(source: Source) -> list[str] | None:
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
