"""Adjustable bounds on what callers may send."""

import re
from typing import Any

from pydantic import BaseModel, PositiveFloat, PositiveInt

from app.core.errors import Problem

# Possessive throughout, so that matching takes no memory and never goes back.
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TOKENS = rb'"tokens"\s*+:\s*+\[(?:\s*+%b\s*+,){0,%d}+'
_UP_TO_A_VALUE = rb'(?:[^",\[{]++|%b|%b)*+[,\[{]'


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = 2**30
    max_unpacked_bytes: PositiveInt = 4 * 2**30
    max_archive_files: PositiveInt = 100_000
    max_upload_documents: PositiveInt = 10_000_000
    max_whole_file_bytes: PositiveInt = 128 * 2**20  # formats that cannot be streamed, such as PDF
    max_pdf_seconds: PositiveFloat = 60  # of the processor
    max_document_chars: PositiveInt = 5_000_000
    max_row_chars: PositiveInt = 32_000_000  # a row as written, with its other cells and escapes
    max_columns: PositiveInt = 2_000
    max_json_depth: PositiveInt = 32
    max_json_values: PositiveInt = 500_000  # items and fields in what is parsed whole
    max_request_bytes: PositiveInt = 32 * 2**20  # bodies that are parsed whole, such as /infer's
    max_batch_documents: PositiveInt = 10_000
    max_batch_probabilities: PositiveInt = 2_000_000  # documents x topics in one request
    max_topics: PositiveInt = 2_000
    max_vocabulary: PositiveInt = 500_000
    max_model_bytes: PositiveInt = 2**30  # an imported model, unpacked

    def check(self, limit: str, amount: int, what: str, *, field: str | None = None) -> None:
        if amount > getattr(self, limit):
            raise self.exceeded(limit, what, field=field)

    def exceeded(self, limit: str, what: str, *, field: str | None = None) -> Problem:
        """The refusal for `what`, naming the setting that `limit` stands for."""
        return Problem(
            "limit_exceeded",
            f"{what} is over the limit of {getattr(self, limit):,.15g}. "
            f"Send less, or ask whoever runs the service to raise SLDA_{limit.upper()}.",
            limit=limit,
            field=field,
        )


def check_values(raw: bytes, limits: Limits, what: str) -> None:
    """Count JSON's values before it is parsed, since a parsed `{},` takes 25 times its bytes.

    `raw` may be only the start of a value. Tokens are text, so they do not count.
    """
    most = limits.max_json_values
    if len(raw) <= most or sum(map(raw.count, b",[{")) <= most:
        return
    value = _UP_TO_A_VALUE % (_TOKENS % (_STRING, 2 * most), _STRING)
    if re.match(rb"(?:%b){%d}+" % (value, most + 1), raw):
        raise limits.exceeded("max_json_values", f"The number of items and fields in {what}")


def is_deeper(value: Any, limit: int) -> bool:
    """Whether parsed JSON nests more than `limit` lists or objects."""
    level = [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        if (limit := limit - 1) < 0:
            return True
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
    return False
