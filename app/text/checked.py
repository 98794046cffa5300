"""A stored model's pipeline. Reading its tables is most of a load, and exploring needs none."""

from functools import cached_property

from app.text.pipeline import TextPipeline
from app.text.stored import StoredHead, StoredPipeline


class CheckedPipeline(TextPipeline):
    """From JSON that was checked when it was stored. Its tables are read on first use."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._describe(StoredHead.model_validate_json(data), data.count(b'":"'), data.count(b'":'))
        self.nbytes += len(data)

    @cached_property
    def stored(self) -> StoredPipeline:  # type: ignore[override]
        return StoredPipeline.model_validate_json(self._data)
