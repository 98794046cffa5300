"""Recording and finding the corpora that each lineage learned from."""

from collections.abc import Iterable

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.corpora.tables import Corpus
from app.models.erased import LearnedFrom
from app.models.tables import Model

UNKNOWN = ""  # stands for the corpora of an imported file that names none


def record_training(session: Session, model_id: str, corpus_id: str, base_id: str | None) -> None:
    inherited = sources_of(session, session.get_one(Model, base_id).lineage_id) if base_id else ()
    record_sources(session, model_id, {corpus_id, *inherited})


def record_sources(session: Session, lineage_id: str, corpus_ids: Iterable[str]) -> None:
    """Call it with the lineage locked, or new."""
    new = set(corpus_ids) - sources_of(session, lineage_id)
    session.add_all(LearnedFrom(lineage_id=lineage_id, corpus_id=each) for each in sorted(new))


def sources_of(session: Session, lineage_id: str) -> set[str]:
    return set(session.scalars(select(LearnedFrom.corpus_id).filter_by(lineage_id=lineage_id)))


def living(session: Session, corpus_ids: Iterable[str]) -> set[str]:
    return set(session.scalars(_living().where(Corpus.id.in_(list(corpus_ids)))))


def taught_by(*corpus_ids: str) -> Select[str]:
    """Lineages."""
    return select(LearnedFrom.lineage_id).where(LearnedFrom.corpus_id.in_(corpus_ids))


def taught_elsewhere() -> Select[str]:
    """Lineages that learned from a corpus which has been deleted, or was never here."""
    return select(LearnedFrom.lineage_id).where(LearnedFrom.corpus_id.not_in(_living()))


def _living() -> Select[str]:
    return select(Corpus.id).where(~Corpus.hidden)
