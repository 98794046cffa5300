"""Why an encoder cannot be had."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.core.errors import Problem


class Unavailable(Problem):
    def __init__(self, name: str, cause: str, remedy: str) -> None:
        detail = f"The encoder {name} cannot be had: {cause}. {remedy}"
        super().__init__("encoder_unavailable", detail, field="embedding")
        self.cause = cause


class HubUnreachable(Unavailable):
    """Or it stays too busy. No other download is worth trying either."""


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
            'The operator can install the extra with `pip install ".[embeddings]"`.',
        ) from error
