"""A model's file as a Python object, which takes texts as notebooks hold them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

from app.core.errors import Problem
from slda_client import Document, SldaError
from slda_client.replies import InferResult, LabelsResult, Topic

Texts = Iterable[Document | float | None]

_MISSING = ("None", "nan", "<NA>", "NaT")  # as they print, since pandas may not be installed


def load(path: str | PathLike[str], *, encoder: str | PathLike[str] | None = None) -> "Model":
    """Read a file that `slda download MODEL FILE.slda` saved, with this release or an earlier one.

    A model's sentence encoder is fetched for the first text to read, and checked against the hash
    in the file. `encoder` is a folder with its files, or its name on the hub. Without it, the
    encoder must be among those of SLDA_EMBEDDINGS, as the default ones are.
    """
    return Model(path, encoder=encoder)


class Model:
    """Gives the answers of the service that saved it. Threads may share it, and it pickles.

    `texts` is any iterable of strings, or of the API's document objects. A missing value is an
    empty text, and a lone string is one text. Options are those of the API.
    """

    def __init__(
        self, path: str | PathLike[str], *, encoder: str | PathLike[str] | None = None
    ) -> None:
        from app.inference.offline import ModelFile  # slow, unlike `import slda`

        with _plain_errors():
            self._file = ModelFile.open(path, encoder)

    def infer(
        self, texts: Texts, *, top_n: int = 5, offset_unit: str = "codepoint"
    ) -> list[InferResult]:
        """Each text's tags and mix, in order. `top_n=0` lists the whole mix."""
        with _plain_errors():
            documents = _as_documents(texts)
            return self._file.infer(documents, top_n=top_n, offset_unit=offset_unit).results

    def labels(
        self, texts: Texts, *, topic: int | None = None, offset_unit: str = "codepoint"
    ) -> list[LabelsResult]:
        """Each text's words, labelled slab or spike: under `topic`, or else each under its best."""
        with _plain_errors():
            documents = _as_documents(texts)
            return self._file.labels(documents, topic=topic, offset_unit=offset_unit).results

    def topics(self, *, top_n: int = 20, rank: str = "probability") -> list[Topic]:
        """By number, with `top_n` words each, or all for 0. A file has no `quotes`."""
        with _plain_errors():
            return self._file.topics(top_n=top_n, rank=rank).items

    def __repr__(self) -> str:
        return f"<slda.Model from {self._file.name!r}>"


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise SldaError(problem.detail.replace("documents[", "texts[")) from None


def _as_documents(texts: Any) -> list[Any]:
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
