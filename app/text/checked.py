"""A pipeline whose tables are parsed on first use, since exploring a model needs none of them."""

from functools import cached_property
from typing import Self

from app.text.pipeline import TextPipeline
from app.text.stored import StoredHead, StoredPipeline


class _Unchecked(StoredPipeline):
    """Skips the checks of the large tables, which would take as long as parsing them."""

    words: list[str]
    stems: dict[str, int]
    forms: dict[str, str]

    def _consistent(self) -> Self:  # type: ignore[override]
        return self


class CheckedPipeline(TextPipeline):
    """A pipeline read from JSON that was already checked when it was stored."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._describe(StoredHead.model_validate_json(data), data.count(b'":"'), data.count(b'":'))
        self.nbytes += len(data)

    @cached_property
    def stored(self) -> StoredPipeline:  # type: ignore[override]
        return _Unchecked.model_validate_json(self._data)
