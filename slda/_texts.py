"""Texts as notebooks hold them, to documents as the API takes them."""

from collections.abc import Iterable, Mapping
from typing import Any

from slda_client import SldaError

_MISSING = ("None", "nan", "<NA>", "NaT")  # as they print, since pandas may not be installed


def as_documents(texts: Any) -> list[Any]:
    if hasattr(texts, "columns"):  # iterating would give the columns' names
        raise SldaError('texts is a whole table. Pass one of its columns, as in table["text"].')
    if isinstance(texts, str | Mapping):
        texts = [texts]
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise SldaError(f"texts is of type {type(texts).__name__}. Pass strings, as in a list.")
    return [_document(text, index) for index, text in enumerate(texts)]


def _document(given: Any, index: int) -> Any:
    if isinstance(given, Mapping):
        has_text = "text" in given and given.get("tokens") is None
        return {**given, "text": _text(given["text"], index)} if has_text else dict(given)
    return _text(given, index)


def _text(given: Any, index: int) -> str:
    if isinstance(given, str):
        return given.encode(errors="replace").decode()  # half an emoji, where a text was cut
    if hasattr(given, "as_py"):  # a cell of an Arrow column
        return _text(given.as_py(), index)
    if str(given) in _MISSING:
        return ""
    remedy = 'Ready-made tokens go in {"tokens": [...]}.' if isinstance(given, list) else ""
    raise SldaError(
        f"texts[{index}] is of type {type(given).__name__}, not a string. "
        + (remedy or "Check that this is the column of texts, or convert it to strings.")
    )
