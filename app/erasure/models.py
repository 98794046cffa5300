"""Takes what only the erased rows held out of every model that learned from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import ColumnElement, delete, or_, select

from app.core.documents import digest
from app.core.storage.database import Database
from app.erasure.losses import Losses
from app.erasure.records import reword_unstored
from app.models.erased import ErasedFrom
from app.models.forgetting.contents import Contents
from app.models.forgetting.removal import Forgetting
from app.models.forgetting.rewriting import rewrite
from app.models.forgetting.sources import living, sources_of, taught_by, taught_elsewhere
from app.models.forgetting.survivors import Pace, Survivors
from app.models.forgetting.traces import TraceReader
from app.models.forgetting.unseen import judge_unseen
from app.models.tables import Model
from app.text.pipeline import TextPipeline


def forget_rows(db: Database, corpus_id: str, serials: list[int], pace: Pace) -> None:
    """`serials` are of `erased_rows`."""
    last: _Lineage | None = None  # its versions come together, and mostly share one pipeline
    is_candidate = or_(
        Model.lineage_id.in_(taught_by(corpus_id)), Model.lineage_id.in_(taught_elsewhere())
    )
    for model in _until_none_is_new(db, is_candidate):
        pace()
        with db.read() as session:
            sources = sources_of(session, model.lineage_id)
            corpus_ids = living(session, sources) | {corpus_id}
        lineage = _Lineage(db, corpus_id, serials, corpus_ids, corpus_id in sources, pace)
        last = last if lineage == last else lineage
        assert last is not None
        if model.format_version is not None:
            rewrite(db, model.id, last.judge)
        elif last.is_taught:
            reword_unstored(db, model, last.losses(None))


def forget_unseen_rows(db: Database, corpus_id: str, pace: Pace) -> None:
    """Finishes the erasures of an earlier release, which left the models as they were."""
    marked = select(ErasedFrom.lineage_id).filter_by(corpus_id=corpus_id)
    lineages = set[str]()
    for model in _until_none_is_new(db, Model.lineage_id.in_(marked)):
        pace()
        lineages.add(model.lineage_id)
        with db.read() as session:
            sources = sources_of(session, model.lineage_id)
        judge = partial(judge_unseen, db, corpus_ids=sources, own_corpus_id=model.corpus_id)
        rewrite(db, model.id, judge)
    lineage_id = ErasedFrom.lineage_id
    is_done = lineage_id.in_(lineages) | lineage_id.not_in(select(Model.lineage_id))
    with db.write() as session:
        session.execute(delete(ErasedFrom).filter_by(corpus_id=corpus_id).where(is_done))


def _until_none_is_new(db: Database, which: ColumnElement[bool]) -> Iterator[Model]:
    """An edit or a training may copy a model that has not had its turn, so the list is read again.

    One that ends after its parent's turn sees for itself that the parent has changed.
    """
    done: set[tuple[str, bool]] = set()
    while True:
        with db.read() as session:
            models = session.scalars(select(Model).where(which).order_by(Model.lineage_id)).all()
        if not (new := [m for m in models if (m.id, m.format_version is None) not in done]):
            return
        for model in new:
            yield model
            done.add((model.id, model.format_version is None))


@dataclass
class _Lineage:
    db: Database
    corpus_id: str
    serials: list[int]
    corpus_ids: set[str]  # whose rows can vouch for a word
    is_taught: bool  # False if it is only possible that the corpus taught it
    pace: Pace
    _losses: dict[int, Losses] = field(default_factory=dict, compare=False)

    def losses(self, pipeline: TextPipeline | None) -> Losses:
        key = digest(pipeline.to_json().decode() if pipeline else "")
        if key not in self._losses:
            survivors = Survivors(self.db, TraceReader(pipeline), self.corpus_ids, self.pace)
            self._losses = {key: Losses(self.db, self.corpus_id, self.serials, survivors)}
        return self._losses[key]

    def judge(self, contents: Contents) -> Forgetting:
        losses = self.losses(contents.trained.pipeline)
        found = losses.of(contents.texts(), contents.learned_traces(losses.reader))
        if found.lost and not self.is_taught and not losses.could_have_taught(contents.trained):
            found.lost.clear()
        return found
