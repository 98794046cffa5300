"""Warnings: a sentence for people, with a code and the sentence's values for programs."""

from collections.abc import Iterable
from string import Formatter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from app.core.errors import printable, quoted

_MOST_CHARS = 200
_MOST_ITEMS = 10


class WarningDetail(BaseModel):
    """A warning. Its other fields are the values that the message quotes."""

    model_config = ConfigDict(extra="allow")

    code: str = Field(description="Stable; match on this. New codes may appear.")
    message: str


class Notice(str):
    """A warning's sentence, which keeps its `details`. It prints and compares as any string."""

    details: dict[str, Any]

    @classmethod
    def of(cls, details: dict[str, Any]) -> Self:
        """From what was stored."""
        made = cls(details["message"])
        made.details = details
        return made

    @property
    def code(self) -> str:
        return str(self.details["code"])


def notice(code: str, template: str, /, **values: Any) -> Notice:
    """Fills the template as `str.format` does, but `!r` quotes briefly and a list is spelt out.

    Write the code and the template as literals, since docs/warnings.md is made from these calls.
    """
    message = _Sentence().format(template, **values)
    kept = {name: _short(value) for name, value in values.items()}
    return Notice.of({"code": code, "message": printable(message), **kept})


def warned(notices: Iterable[Notice]) -> dict[str, Any]:
    """Both fields of a reply that is built as a dict."""
    listed = list(notices)
    return {"warnings": listed, "warning_details": [each.details for each in listed]}


class _Sentence(Formatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if not isinstance(value, list):
            return quoted(value) if conversion == "r" else value
        named = ", ".join(str(self.convert_field(v, conversion)) for v in value[:_MOST_ITEMS])
        return (named or "none") + f" and {len(value) - _MOST_ITEMS:,} more" * (
            len(value) > _MOST_ITEMS
        )


def _short(value: Any) -> Any:
    """The value as JSON can hold it, and small enough for a header."""
    if isinstance(value, list):
        return [_short(item) for item in value[:_MOST_ITEMS]]
    if isinstance(value, str):
        return printable(value[:_MOST_CHARS])
    return value.item() if hasattr(value, "item") else value  # NumPy's numbers
