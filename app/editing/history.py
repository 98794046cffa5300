"""A version's history, and going back to a version."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.codebook.entries import CodebookEntry, change_entry
from app.codebook.tables import TopicRow
from app.core.context import Context
from app.editing.schemas import HistoryReply, HistoryStep
from app.models import versions
from app.models.edits import Step
from app.models.schemas import ModelReply
from app.models.service import model_reply
from app.models.store import ServedModel, changing_what_is_served, find_model, serve
from app.models.tables import Model


def get_history(context: Context, reference: str) -> HistoryReply:
    served = serve(context, reference)
    history = served.trained.edits.history
    with context.db.read() as session:
        made = select(Model.id).where(Model.id.in_({step.model_id for step in history}))
        if served.trained.facts.settings.base_model_id is None:  # An import has no other versions.
            made = made.filter_by(lineage_id=find_model(session, served.id).lineage_id)
        kept = set(session.scalars(made))
    steps = [HistoryStep(**dict(step), available=step.model_id in kept) for step in history]
    return HistoryReply(model_id=served.id, items=steps)


def restore(context: Context, reference: str, expected_id: str | None) -> ModelReply:
    wanted = serve(context, reference)
    with changing_what_is_served(context) as session:
        return go_to(context, session, wanted, expected_id)


def go_to(
    context: Context, session: Session, wanted: ServedModel, expected_id: str | None
) -> ModelReply:
    model = versions.lock_lineage(session, wanted.id)
    versions.require_current(session, model.lineage_id, expected_id)
    current = serve(context, model.current_model_id)
    move_names(session, model.lineage_id, current, wanted.trained.edits.history, wanted.codebook)
    versions.make_current(session, model)
    return model_reply(model)


def move_names(
    session: Session,
    lineage_id: str,
    current: ServedModel,
    history: Sequence[Step],
    codebook: Sequence[CodebookEntry],
) -> None:
    """The name that a merge gave goes and comes back with the merge, unless it has been changed.

    `history` and `codebook` are those of the version that is about to be current.
    """

    def rename(
        step: Step, topics: Sequence[CodebookEntry], old: str | None, new: str | None
    ) -> None:
        if step.op == "merge" and step.name and step.topics:
            topic_id = topics[step.topics[0]].id
            name = select(TopicRow.name).filter_by(lineage_id=lineage_id, id=topic_id)
            if session.scalar(name) == old:
                change_entry(session, lineage_id, topic_id, name=new)

    present = current.trained.edits.history
    staying = {step.model_id for step in present} & {step.model_id for step in history}
    for step in reversed(present):
        if step.model_id not in staying:
            rename(step, current.codebook, step.name, step.previous_name)
    for step in history:
        if step.model_id not in staying:
            rename(step, codebook, step.previous_name, step.name)
