"""The end of a training, which goes on while rows are erased and loses what only they held."""

import time
from functools import partial

import numpy as np
from sqlalchemy import select, update

from app.codebook.entries import add_entries, apply_changes
from app.core.notices import notice, warned
from app.core.storage.disk import PAUSE_SECONDS, empty_log
from app.jobs.queue import Attempt, success
from app.models import store
from app.models.erasing.catching_up import late_eraser
from app.models.erasing.contents import Contents, read_contents, rewrite
from app.models.erasing.removal import Eraser
from app.models.erasing.tracking import ErasedFrom, ErasureCheck, sources_of
from app.models.schemas import ModelSummary
from app.models.tables import Model
from app.models.versions import lock_lineage
from app.tagging.blanking import blank_erased

_LABELS_PER_STEP = 20_000  # On SQLite, a longer transaction would hold up every other writer.


class Publisher:
    """Make it before the training reads its base or any row."""

    def __init__(self, attempt: Attempt, model: Model) -> None:
        assert model.corpus_id is not None
        self._attempt, self._db = attempt, attempt.context.db
        self._model_id, self._corpus_id = model.id, model.corpus_id
        self._base_id = model.settings.get("base_model_id")
        self._asked_embedding = model.settings.get("embedding")
        if model.format_version is not None:  # an earlier attempt stored it, but did not succeed
            with attempt.write() as session:
                store.unstore(session, [model.id])
        self.check = self._new_watch()

    def publish(
        self, contents: Contents, base: store.ServedModel | None, *, is_stale: bool
    ) -> None:
        """`base` is as the training read it. `is_stale` tells of an earlier erasure.

        Once the model is stored, erasures treat it as any other. So only those that came before
        are left to check for, and no run of erasures can keep it from succeeding.
        """
        judge = partial(self._judge, [Contents(None, base.trained, base.codebook)] if base else [])
        check = self._new_watch()
        if is_stale or self.check.erased_meanwhile():
            contents = contents.without(judge(contents))
        edits, codebook = contents.trained.edits, contents.codebook
        values = store.save(self._attempt.write, self._model_id, contents.trained, codebook)
        # Until the job succeeds, another attempt may need what was asked for.
        values["settings"]["embedding"] = self._asked_embedding
        with self._attempt.write() as session:
            session.execute(update(Model).filter_by(id=self._model_id).values(values))
            of_base = session.scalar(select(Model.lineage_id).filter_by(id=self._base_id))
            add_entries(session, self._model_id, codebook)
            by_edits = edits.only(~edits.is_label)
            store.record_decisions(session, self._model_id, by_edits, codebook, of_base)
            for mark in session.scalars(select(ErasedFrom).filter_by(lineage_id=of_base)).all():
                session.merge(ErasedFrom(lineage_id=self._model_id, corpus_id=mark.corpus_id))
        steps = np.arange(len(edits.digests)) // _LABELS_PER_STEP
        for step in np.unique(steps[edits.is_label]):
            with self._attempt.write() as session:
                labels = edits.only(edits.is_label & (steps == step))
                store.record_decisions(session, self._model_id, labels, codebook)
            time.sleep(PAUSE_SECONDS)
        if check.erased_meanwhile():
            rewrite(self._db, self._model_id, judge)
        if self.check.erased_meanwhile():
            blank_erased(self._db, self._corpus_id, self._model_id)
            empty_log(self._db)
        with self._db.write() as session:
            latest = lock_lineage(session, base.id).current_model_id if base else ""
            model = lock_lineage(session, self._model_id)
            self._attempt.lease.update(session, **success())
            model.settings = model.settings | {
                "embedding": contents.trained.facts.settings.embedding
            }
            if base:  # People may have renamed its topics while this trained.
                apply_changes(
                    session, model.id, base.codebook, store.read_codebook(session, base.id)
                )
            if base and latest > base.id:  # Ids sort by age.
                late = notice(
                    "base_has_later_edits",
                    "The base model has later edits, which this one lacks. To have them, retrain "
                    "from the version {model_id}.",
                    model_id=latest,
                )
                summary = ModelSummary.model_validate(model.summary)
                model.summary = model.summary | warned([*summary.warnings, late])

    def _new_watch(self) -> ErasureCheck:
        return ErasureCheck(self._db, [self._corpus_id], self._base_id)

    def _judge(self, bases: list[Contents], contents: Contents) -> Eraser:
        """Erasures change the base itself, so what it holds now may stay."""
        with self._db.read() as session:
            corpus_ids = sources_of(session, self._model_id)
        base = read_contents(self._db, self._base_id) if self._base_id else None
        clean = [base[1]] if base else []
        return late_eraser(
            self._db, contents, corpus_ids, clean=clean, doubtful=bases, is_all_known=True
        )
