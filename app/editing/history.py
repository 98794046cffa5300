"""A version's history, and going back to a version."""

from collections.abc import Sequence
from itertools import compress

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.codebook.entries import change_entry, read_entries, unused_name
from app.codebook.tables import TopicRow
from app.core.context import Context
from app.editing.schemas import HistoryReply, HistoryStep
from app.models import versions
from app.models.edits import Step
from app.models.schemas import ModelReply
from app.models.service import model_reply
from app.models.store import ServedModel, changing_what_is_served, find_model, read_codebook, serve
from app.models.tables import Model
from app.models.trained import Trained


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
    bring_back_names(session, model, wanted.trained, serve(context, model.current_model_id))
    versions.make_current(session, model)
    return model_reply(model)


def bring_back_names(
    session: Session, model: Model, trained: Trained, current: ServedModel
) -> None:
    """Sets the codebook right for a restore or an undo, which puts `model` in `current`'s place."""
    entries = read_codebook(session, current.id)
    in_use = {(e.id, e.name) for e in compress(entries, ~current.trained.parameters.emptied)}
    _move_names_of_merges(session, model, trained.edits.history, current)

    # A name is free while its topic is merged away or undone, so another may have taken it.
    entries = read_entries(session, model.lineage_id, model.topics)
    present = list(compress(entries, ~trained.parameters.emptied))
    taken = [entry.name for entry in present if (entry.id, entry.name) in in_use]
    for entry in present:
        if (entry.id, entry.name) not in in_use:
            taken.append(name := unused_name(entry.name, taken))
            if name != entry.name:
                given = entry.given_name and name
                change_entry(
                    session, model.lineage_id, entry.id, name=given, named_by=entry.named_by
                )
                entry.automatic_name = entry.automatic_name if given else name
    model.topics = [entry.own() for entry in entries]


def _move_names_of_merges(
    session: Session, model: Model, history: Sequence[Step], current: ServedModel
) -> None:
    """The name that a merge gave goes and comes back with the merge, unless it has been changed."""

    def rename(step: Step, ids: list[int], old: str | None, new: str | None) -> None:
        if step.op == "merge" and step.name and step.topics:
            topic_id = ids[step.topics[0]]
            name = select(TopicRow.name).filter_by(lineage_id=model.lineage_id, id=topic_id)
            if session.scalar(name) == old:
                change_entry(session, model.lineage_id, topic_id, name=new)

    present = current.trained.edits.history
    staying = {step.model_id for step in present} & {step.model_id for step in history}
    for step in reversed(present):
        if step.model_id not in staying:
            rename(step, [entry.id for entry in current.codebook], step.name, step.previous_name)
    for step in history:
        if step.model_id not in staying:
            rename(step, [topic["id"] for topic in model.topics], step.previous_name, step.name)
