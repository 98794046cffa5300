from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike

from app.core.errors import Problem
from slda._texts import as_documents
from slda_client import Document, SldaError
from slda_client.replies import InferResult, LabelsResult, Topic

Texts = Iterable[Document | float | None]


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

    def infer(self, texts: Texts, *, top_n: int = 5) -> list[InferResult]:
        """Each text's topics, in order. `top_n=0` lists them all."""
        with _plain_errors():
            return self._file.infer(as_documents(texts), top_n=top_n).results

    def labels(
        self, texts: Texts, *, topic: int | None = None, offset_unit: str = "codepoint"
    ) -> list[LabelsResult]:
        """Each text's words, labelled slab or spike: under `topic`, or else each under its best."""
        with _plain_errors():
            documents = as_documents(texts)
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
