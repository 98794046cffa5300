"""Telling whether an erasure has overtaken work that reads rows or a model."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.codebook.tables import Lineage
from app.core.errors import Problem
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.tables import Model

Result = TypeVar("Result")

_TRIES = 3


class ErasedMeanwhile(Exception):
    """What was made may hold something of rows that have been erased since."""


class ErasureCheck:
    """Make it before the work reads anything."""

    def __init__(
        self, db: Database, corpus_ids: Iterable[str], model_id: str | None = None
    ) -> None:
        self._db = db
        self._corpora = select(Corpus.n_erased).where(Corpus.id.in_(list(corpus_ids)))
        self._corpora = self._corpora.order_by(Corpus.id)
        self._model = select(Lineage.n_rewrites).join(Model).where(Model.id == model_id)
        with db.read() as session:
            self._n_erased = session.scalars(self._corpora).all()
            self._n_rewrites = session.scalar(self._model)

    def is_overtaken(self) -> bool:
        with self._db.read() as session:
            has_moved = session.scalars(self._corpora).all() != self._n_erased
            return has_moved or session.scalar(self._model) != self._n_rewrites

    def hold_corpora(self, session: Session) -> None:
        """Raises `ErasedMeanwhile`, or keeps erasures waiting until the transaction ends."""
        if session.scalars(self._corpora.with_for_update(of=Corpus)).all() != self._n_erased:
            raise ErasedMeanwhile

    def hold_model(self, session: Session) -> None:
        """Likewise, once the lineage is locked. Lock corpora, then a lineage, then its versions."""
        if session.scalar(self._model) != self._n_rewrites:
            raise ErasedMeanwhile


def outrun_erasures(
    check: Callable[[], ErasureCheck], work: Callable[[ErasureCheck], Result]
) -> Result:
    """Starts the work again if it is overtaken. A row that has gone may have made it fail."""
    for _ in range(_TRIES):
        watching = check()
        try:
            return work(watching)
        except Exception as error:
            if not isinstance(error, ErasedMeanwhile) and not watching.is_overtaken():
                raise
    raise Problem("conflict", "Rows were being erased meanwhile, so nothing changed. Try again.")
