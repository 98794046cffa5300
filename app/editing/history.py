"""A version's history, and the two ways back: restoring a version, and undoing one request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby, zip_longest
from typing import Annotated, Any, cast, get_args

import numpy as np
from fastapi import Body
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.codebook import decisions
from app.codebook.decisions import Said
from app.codebook.entries import change_entry, read_entries, unused_name
from app.codebook.tables import TopicRow
from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.columns import now
from app.corpora.rows import read_serials
from app.editing import schemas as ops
from app.editing.editor import Editor
from app.editing.inputs import EditInputs, NamedTexts
from app.editing.sample import read_sample
from app.editing.schemas import HistoryReply, HistoryStep, RestoreRequest
from app.http.routing import Ctx, api_router
from app.jobs.queue import Report
from app.models import versions
from app.models.edits import ROW_OPS, Edits, Step, in_short
from app.models.routes import ModelReference
from app.models.schemas import ModelReply
from app.models.store import (
    ServedModel,
    changing_what_is_served,
    find_model,
    model_reply,
    read_codebook,
    serve,
)
from app.models.tables import Model
from app.models.trained import Trained

router = api_router("Models")

# A topic that is made again must have this share of its texts in common with what it is now.
# Otherwise the name that people gave it, and their later edits, would be about something else.
_SAME_TOPIC = 0.8
_KINDS = {get_args(kind.model_fields["op"].annotation)[0]: kind for kind in get_args(ops.Edit)}


@router.get("/models/{model_id}/history")
def get_history(context: Ctx, model_id: ModelReference) -> HistoryReply:
    """The edits that led to the model, oldest first and in one page."""
    served = serve(context, model_id)
    history = served.trained.edits.history
    with context.db.read() as session:
        made = select(Model.id).where(Model.id.in_({step.model_id for step in history}))
        if served.trained.facts.settings.base_model_id is None:  # An import has no other versions.
            made = made.filter_by(lineage_id=find_model(session, served.id).lineage_id)
        kept = set(session.scalars(made))
    steps = [HistoryStep(**dict(step), available=step.model_id in kept) for step in history]
    return HistoryReply(model_id=served.id, items=steps)


@router.post("/models/{model_id}/restore")
def restore_model(
    context: Ctx,
    model_id: ModelReference,
    body: Annotated[RestoreRequest, Body(default_factory=RestoreRequest)],
) -> ModelReply:
    """Makes this version the current one of its lineage, to go back or branch. No alias moves."""
    wanted = serve(context, model_id)
    with changing_what_is_served(context) as session:
        return go_to(context, session, wanted, body.expected_model_id)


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


class Undo:
    """Takes back one request, by making the later ones again on a version from before it.

    The constructor is quick. It raises every refusal that needs no row to be read.
    """

    def __init__(self, context: Context, current: ServedModel, model_id: str) -> None:
        self._context, self._current = context, current
        history = current.trained.edits.history
        self._undone = [step for step in history if step.model_id == model_id]
        if not self._undone:
            detail = f"No edit in this version's history made {quoted(model_id)}"
            raise self._conflict(f"{detail}, so there is nothing to undo.")
        if self._undone[0].op == "undo":
            raise self._refusal("it is an undo, and other edits have followed it")
        with context.db.read() as session:
            lineage_id = find_model(session, current.id).lineage_id
            living = set(session.scalars(select(Model.id).filter_by(lineage_id=lineage_id)))
        earlier = [step.model_id for step in history[: history.index(self._undone[0])]]
        self.base = self._find_base([lineage_id, *earlier], living, earlier)
        since = history[len(self.base.trained.edits.history) :]
        with context.db.read() as session:
            self._decided = decisions.made_by(session, lineage_id, {s.model_id for s in since})
        self._undone_texts = [
            said.digest
            for key, made in self._decided.items()
            if key[0] == model_id
            for said in made
        ]
        if not self._undone_texts and all(step.op in ROW_OPS for step in self._undone):
            raise self._refusal("its rows have been erased, or are not on record")

        # The topics that it added go, and any after them move down.
        gone = {topic for step in self._undone for topic in step.added_topics}
        staying = [topic for topic in range(len(current.codebook)) if topic not in gone]
        self._numbers = {old: new for new, old in enumerate(staying)}
        self.topic_ids = [current.codebook[topic].id for topic in staying]
        self._kept = [step for step in since if step.model_id != model_id]
        self._again = self._steps_to_make_again()
        self.edits = [_edit_of(self._renumbered(step)) for step, _ in self._again]

    def make(
        self, model_id: str, corpus: tuple[str, int] | None, report: Report
    ) -> tuple[Editor, Trained]:
        if corpus is None and any(step.added_topics for step in self._kept):
            raise self._refusal("a later edit needs the model's rows, which are not here")
        given = self._read_texts(corpus) if corpus else []
        pairs = zip_longest(self.edits, given)
        needed = [(e, texts) for e, texts in pairs if e.op not in ROW_OPS or (texts and texts.rows)]
        edits, given = [e for e, _ in needed], [texts for _, texts in needed if texts]
        try:
            inputs = EditInputs(self._context, self.base, corpus, edits, given, report)
            editor = Editor(self._context, self.base, inputs, edits)
            trained = editor.edited(model_id)
        except Problem as problem:
            if problem.code != "invalid_request":
                raise
            raise self._refusal("a later edit cannot be made without it") from None
        self._check_added_topics(editor, inputs, corpus)
        step = Step(
            op="undo",
            description=f"Undone: {in_short(self._undone)}",
            undoes=self._undone[0].model_id,
            model_id=model_id,
            parent_model_id=self._current.id,
            created_at=now(),
        )
        history = [*self.base.trained.edits.history, *map(self._renumbered, self._kept), step]
        parts = editor.draft.parts
        record = self._with_unread(trained.edits, editor.decided).following(
            parts.owners, trained.parameters.emptied
        )
        return editor, replace(trained, edits=replace(record, history=history))

    def _find_base(self, ids: list[str], living: set[str], earlier: list[str]) -> ServedModel:
        """The latest version that is kept, and has only edits from before this request."""
        for model_id in reversed(dict.fromkeys(ids)):
            if model_id in living:
                version = serve(self._context, model_id)
                made = [step.model_id for step in version.trained.edits.history]
                if made == earlier[: len(made)]:
                    return version
        raise self._refusal("this model has no version from before it")

    def _steps_to_make_again(self) -> list[tuple[Step, set[int]]]:
        """Each with the digests of its texts. Of two moves of one text, only the later is made."""
        again, moved_later = [], set[int]()
        for step, texts in reversed(list(zip(self._kept, self._texts(), strict=True))):
            if not {step.topic, *(step.topics or ())} - {None} <= self._numbers.keys():
                raise self._refusal("a later edit uses a topic that it added", step)
            if step.n_examples:
                raise self._refusal("a later edit was made from examples, which are not kept", step)
            if step.op == "assign":
                texts, moved_later = texts - moved_later, texts | moved_later
            if step.op != "undo" and (texts or step.op not in ROW_OPS):
                again.append((step, texts))
        # A request's record has the tags that were left after its assigns, so those come first.
        runs = groupby(again[::-1], lambda pair: pair[0].op in ROW_OPS and pair[0].model_id)
        return [pair for _, run in runs for pair in sorted(run, key=lambda p: p[0].op != "assign")]

    def _texts(self) -> Iterator[set[int]]:
        """Those of each kept step. Of a request's steps of one kind, the first has them all."""
        seen = set()
        for step in self._kept:
            kind, made = (step.model_id, step.op, step.topic, step.sentiment), []
            if step.topic is not None and kind not in seen:
                made = self._decided[step.model_id, self._current.codebook[step.topic].id]
            seen.add(kind)
            yield {said.digest for said in made if _is_from(step, said)}

    def _read_texts(self, corpus: tuple[str, int]) -> list[NamedTexts]:
        sample, given = read_sample(self._context, self.base.analyzer, corpus, lambda _: None), []
        for _, texts in self._again:
            serials = sample.serials[np.isin(sample.digests, np.array([*texts], np.uint64))]
            found = read_serials(self._context.db, corpus[0], serials) if len(serials) else {}
            given.append(NamedTexts(corpus[0], {s: found[s].content for s in sorted(found)}, []))
        return given

    def _with_unread(self, made: Edits, read: Edits) -> Edits:
        """Adds the later decisions about texts that the corpus does not have."""
        now = self._current.trained.edits
        later = np.array([text for _, texts in self._again for text in texts], np.uint64)
        is_unread = np.isin(now.digests, np.setdiff1d(later, read.digests))
        is_unread |= ~np.isin(now.digests, made.digests)
        is_unread &= ~np.isin(now.digests, np.array(self._undone_texts, np.uint64))
        unread = now.only(is_unread & np.isin(now.topics, [*self._numbers]))
        topics = np.array([self._numbers[each] for each in unread.topics.tolist()], np.int32)
        return made.overruled_by(replace(unread, topics=topics, codes=made.codes))

    def _check_added_topics(
        self, editor: Editor, inputs: EditInputs, corpus: tuple[str, int] | None
    ) -> None:
        if not (steps := [step for step in self._kept if step.added_topics]):
            return
        present = EditInputs(self._context, self._current, corpus, [], [], lambda _: None)
        _, here, there = np.intersect1d(inputs.digests, present.digests, return_indices=True)
        for step in steps:
            for topic in step.topics or step.added_topics:
                new = editor.draft.tags[here, self._numbers[topic]]
                old = present.draft.tags[there, topic]
                if (new & old).sum() < _SAME_TOPIC * (new | old).sum():
                    raise self._refusal("a later edit would come out differently", step)

    def _renumbered(self, step: Step) -> Step:
        topic = None if step.topic is None else self._numbers[step.topic]
        topics = step.topics and [self._numbers[each] for each in step.topics]
        return step.model_copy(update={"topic": topic, "topics": topics})

    def _refusal(self, reason: str, later: Step | None = None) -> Problem:
        cause = f"{reason}: {later.description} Undo that one first," if later else f"{reason}."
        remedy = "or correct" if later else "Correct"
        return self._conflict(
            f"This edit cannot be undone on its own, because {cause} {remedy} the model with a new "
            "edit. Or restore an earlier version, which takes back all later edits too."
        )

    def _conflict(self, detail: str) -> Problem:
        return Problem("conflict", detail, current_model_id=self._current.id, op="undo")


def _is_from(step: Step, said: Said) -> bool:
    """Whether a step makes one of its request's decisions about its topic."""
    match step.op:
        case "assign":
            return said.is_only
        case "add_topic" | "tag":
            return said.is_present
        case "untag":
            return not said.is_present
    return step.op == "set_sentiment" and said.tone == step.sentiment


def _edit_of(step: Step) -> ops.Edit:
    """Without its rows, which come as texts, and without its name, which the codebook has."""
    fields: dict[str, Any] = step.model_dump(exclude={"name"}) | {"document_ids": []}
    return cast(ops.Edit, _KINDS[step.op].model_construct(**fields))
