"""Exported files name the corpora that taught them, so that erasures reach their imports too."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.erased import ErasedFrom, ErasedRow
from app.models.forgetting.contents import Contents
from app.models.forgetting.rewriting import read_contents
from app.models.forgetting.sources import UNKNOWN, sources_of, taught_by
from app.models.forgetting.unseen import judge_unseen
from app.models.tables import Model
from app.models.trained import Trained

# By corpus, how many of its erased rows a model is known to be rid of.
Sources = dict[str, int]


def sources_to_export(session: Session, lineage_id: str) -> Sources:
    """Read this before the model, which can only get cleaner."""
    corpus_ids = sorted(sources_of(session, lineage_id))
    is_begun = (ErasedRow.corpus_id == Corpus.id) & ErasedRow.held.is_not(None)
    n_unfinished = select(func.count()).where(is_begun).scalar_subquery()
    counts = select(Corpus.id, Corpus.n_erased - n_unfinished).where(Corpus.id.in_(corpus_ids))
    marked = select(ErasedFrom.corpus_id).filter_by(lineage_id=lineage_id)
    found = dict(session.execute(counts.where(Corpus.id.not_in(marked))).all())
    return {corpus_id: found.get(corpus_id, 0) for corpus_id in corpus_ids}


def sources_of_old_file(session: Session, trained: Trained) -> Sources:
    """Before format 4, a file names only its base and the first version of its history."""
    history = trained.edits.history
    named = {trained.facts.settings.base_model_id, *(step.parent_model_id for step in history)}
    lineages = {*named, *session.scalars(select(Model.lineage_id).where(Model.id.in_(named)))}
    found = (sources_of(session, lineage_id) for lineage_id in lineages if lineage_id)
    return dict.fromkeys({UNKNOWN}.union(*found), 0)


def caught_up(db: Database, contents: Contents, sources: Sources) -> Contents:
    """Without what has been erased here since the file was written."""
    with db.read() as session:
        counts = select(Corpus.id, Corpus.n_erased).where(Corpus.id.in_(sources), ~Corpus.hidden)
        n_erased = dict(session.execute(counts).all())
        is_kin = Model.lineage_id.in_(taught_by(*sources.keys() - {UNKNOWN})) & ~Model.superseded
        is_settled = Model.lineage_id.not_in(select(ErasedFrom.lineage_id))
        kin = session.scalars(select(Model).where(is_kin, is_settled)).all()
        twins = [m for m in kin if sources_of(session, m.lineage_id) >= sources.keys() - {UNKNOWN}]
        is_unfinished = session.scalar(
            select(func.count()).where(ErasedRow.corpus_id.in_(n_erased))
        )
    is_behind = any(count > sources[corpus_id] for corpus_id, count in n_erased.items())
    # A deleted corpus has no count, but the models that it taught tell of its erasures.
    is_gone = bool(sources.keys() - n_erased.keys() - {UNKNOWN})
    if not is_behind and not (is_gone and any(model.file_revision for model in twins)):
        return contents
    found = (read_contents(db, model.id) for model in ([] if is_unfinished else twins))
    clean = (each[1] for each in found if each)
    is_all_known = bool(twins) and not is_unfinished
    return contents.without(
        judge_unseen(db, contents, sources, clean=clean, is_all_known=is_all_known)
    )
