"""The models that learned from erased rows, and so may hold their words."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.erasure.schemas import ModelToRetrain
from app.jobs.tables import Job
from app.models.aliases.tables import Alias
from app.models.erased import ErasedFrom
from app.models.tables import Model


def learned_from(session: Session, corpus_id: str, versions: Collection[int]) -> list[Model]:
    """With all their versions, and all that were retrained from them on whatever corpus."""
    models = session.scalars(select(Model)).all()
    found = [m for m in models if m.corpus_id == corpus_id and m.corpus_version in versions]
    edits = session.scalars(select(Job.payload).filter_by(kind="edit"))
    taught = {edit["lineage_id"] for edit in edits if corpus_id in edit.get("taught_by", ())}
    found += [model for model in models if model.lineage_id in taught and model not in found]
    n_before = 0
    while len(found) > n_before:
        n_before, ids = len(found), {model.id for model in found}
        heirs = [m for m in models if m.settings.get("base_model_id") in ids]
        lineages = {model.lineage_id for model in (*found, *heirs)}
        found = [model for model in models if model.lineage_id in lineages]
    return found


def mark(session: Session, corpus_id: str, models: list[Model]) -> None:
    """A model that is still in training starts again, and then never sees the rows."""
    for lineage_id in {model.lineage_id for model in models if model.status == "succeeded"}:
        if not session.scalar(
            select(ErasedFrom).filter_by(lineage_id=lineage_id, corpus_id=corpus_id)
        ):
            session.add(ErasedFrom(lineage_id=lineage_id, corpus_id=corpus_id))


def to_retrain(session: Session, corpus_id: str) -> list[ModelToRetrain]:
    marked = Model.lineage_id.in_(select(ErasedFrom.lineage_id).filter_by(corpus_id=corpus_id))
    current = session.scalars(select(Model).where(marked, ~Model.superseded).order_by(Model.id))
    aliases = select(Model.lineage_id, Alias.name).join(Alias, Alias.model_id == Model.id)
    named = session.execute(aliases.where(marked).order_by(Alias.name)).all()
    return [
        ModelToRetrain(
            id=model.id,
            name=model.name,
            corpus_id=model.corpus_id,
            aliases=[name for lineage_id, name in named if lineage_id == model.lineage_id],
        )
        for model in current
    ]
