"""Which corpora taught each lineage, which erasures are under way, and checking for new ones."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sqlalchemy import ForeignKey, Select, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.codebook.tables import Lineage
from app.core.errors import Problem
from app.core.storage.columns import Base, DatabaseClock, JsonObject
from app.core.storage.database import Database
from app.core.storage.workspaces import InWorkspace
from app.corpora.tables import Corpus
from app.models.tables import Model

UNKNOWN_CORPUS = ""  # stands for the corpora of an imported file that names none
Result = TypeVar("Result")

_TRIES = 3


class LearnedFrom(InWorkspace, Base):
    """A corpus that taught a lineage: directly, or through a base, an edit or an imported file.

    It outlives both, since the words live on in retrained models and in exported files.
    """

    __tablename__ = "learned_from"

    lineage_id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class ErasedRow(Base):
    """A row whose erasure is under way. With it, any process can finish the work."""

    __tablename__ = "erased_rows"

    corpus_id: Mapped[str] = mapped_column(
        ForeignKey("corpora.id", ondelete="CASCADE"), primary_key=True
    )
    serial: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    asked_at: Mapped[float] = mapped_column(default=DatabaseClock())
    held: Mapped[JsonObject | None]  # its text and cells, once the corpus's own row is blank


class ErasedFrom(InWorkspace, Base):
    """A lineage that still holds words of rows which an earlier release erased."""

    __tablename__ = "erased_from"

    lineage_id: Mapped[str] = mapped_column(primary_key=True)
    corpus_id: Mapped[str] = mapped_column(primary_key=True)


def record_sources(session: Session, lineage_id: str, corpus_ids: Iterable[str]) -> None:
    """Call it with the lineage locked, or new."""
    new = set(corpus_ids) - sources_of(session, lineage_id)
    session.add_all(LearnedFrom(lineage_id=lineage_id, corpus_id=each) for each in sorted(new))


def sources_of(session: Session, lineage_id: str) -> set[str]:
    return set(session.scalars(select(LearnedFrom.corpus_id).filter_by(lineage_id=lineage_id)))


def living(session: Session, corpus_ids: Iterable[str]) -> set[str]:
    return set(session.scalars(_living().where(Corpus.id.in_(list(corpus_ids)))))


def taught_by(*corpus_ids: str) -> Select[str]:
    """The lineages that learned from any of these corpora."""
    return select(LearnedFrom.lineage_id).where(LearnedFrom.corpus_id.in_(corpus_ids))


def taught_elsewhere() -> Select[str]:
    """Lineages that learned from a corpus which has been deleted, or was never here."""
    return select(LearnedFrom.lineage_id).where(LearnedFrom.corpus_id.not_in(_living()))


def _living() -> Select[str]:
    return select(Corpus.id).where(~Corpus.hidden)


class ErasedMeanwhile(Exception):
    """What was made may hold something of rows that have been erased since."""


class ErasureCheck:
    """Tells whether rows were erased while some work ran. Make it before the work reads any."""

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

    def erased_meanwhile(self) -> bool:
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


def retry_after_erasures(
    new_check: Callable[[], ErasureCheck], work: Callable[[ErasureCheck], Result]
) -> Result:
    """Starts the work again if rows were erased while it ran, even if it failed for lack of one."""
    for _ in range(_TRIES):
        check = new_check()
        try:
            return work(check)
        except Exception as error:
            if not isinstance(error, ErasedMeanwhile) and not check.erased_meanwhile():
                raise
    raise Problem("conflict", "Rows were being erased meanwhile, so nothing changed. Try again.")
