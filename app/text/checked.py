"""A stored model's pipeline. Reading its tables is most of a load, and exploring needs none."""

from functools import cached_property
from typing import Self

from app.text.pipeline import TextPipeline
from app.text.stored import StoredHead, StoredPipeline


class _Unchecked(StoredPipeline):
    """Checking every string of the large tables would take as long as parsing them."""

    words: list[str]
    stems: dict[str, int]
    forms: dict[str, str]

    def _consistent(self) -> Self:  # type: ignore[override]
        return self


class CheckedPipeline(TextPipeline):
    """From JSON that was checked when it was stored. Its tables are read on first use."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._describe(StoredHead.model_validate_json(data), data.count(b'":"'), data.count(b'":'))
        self.nbytes += len(data)

    @cached_property
    def stored(self) -> StoredPipeline:  # type: ignore[override]
        return _Unchecked.model_validate_json(self._data)
