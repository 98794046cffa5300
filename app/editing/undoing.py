"""Takes back one request, by making the later ones again on a version from before it."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
from sqlalchemy import select

from app.codebook import decisions
from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.columns import now
from app.corpora.rows import read_serials
from app.editing import schemas as ops
from app.editing.editor import Editor
from app.editing.inputs import EditInputs
from app.editing.request_texts import NamedTexts
from app.editing.sample import read_sample
from app.jobs.attempt import Report
from app.models.edits import Edits, Step, in_short
from app.models.store import ServedModel, find_model, serve
from app.models.tables import Model
from app.models.trained import Trained

# A topic that is made again must have this share of its texts in common with what it is now.
# Otherwise the name that people gave it, and their later edits, would be about something else.
_SAME_TOPIC = 0.8
_KINDS: dict[str, type[ops.Edit]] = {
    "merge": ops.Merge,
    "split": ops.Split,
    "dissolve": ops.Dissolve,
    "add_word": ops.AddWord,
    "remove_word": ops.RemoveWord,
    "assign": ops.Assign,
    "add_topic": ops.AddTopic,
}


class Undo:
    """Making one is quick, and refuses whatever can be refused without reading a row."""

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
            text for key, texts in self._decided.items() if key[0] == model_id for text in texts
        ]
        if not self._undone_texts and all(step.op == "assign" for step in self._undone):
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
        needed = [(e, texts) for e, texts in pairs if e.op != "assign" or (texts and texts.rows)]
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
        record = self._with_unread(trained.edits).following(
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
        for step in reversed(self._kept):
            if not {step.topic, *(step.topics or ())} - {None} <= self._numbers.keys():
                raise self._refusal("a later edit uses a topic that it added", step)
            if step.n_examples:
                raise self._refusal("a later edit was made from examples, which are not kept", step)
            texts = self._texts(step)
            if step.op == "assign":
                texts, moved_later = texts - moved_later, texts | moved_later
            if step.op != "undo" and (texts or step.op != "assign"):
                again.append((step, texts))
        return again[::-1]

    def _texts(self, step: Step) -> set[int]:
        if step.op not in ("assign", "add_topic") or step.topic is None:
            return set()
        return self._decided.get((step.model_id, self._current.codebook[step.topic].id), set())

    def _read_texts(self, corpus: tuple[str, int]) -> list[NamedTexts]:
        sample, given = read_sample(self._context, self.base.analyzer, corpus, lambda _: None), []
        for _, texts in self._again:
            serials = sample.serials[np.isin(sample.digests, np.array([*texts], np.uint64))]
            found = read_serials(self._context.db, corpus[0], serials) if len(serials) else {}
            given.append(NamedTexts(corpus[0], {s: found[s].content for s in sorted(found)}, []))
        return given

    def _with_unread(self, made: Edits) -> Edits:
        """Adds the later decisions about texts that the corpus does not have."""
        now = self._current.trained.edits
        undone = np.array(self._undone_texts, np.uint64)
        is_unread = (made.assigned(now.digests) < 0) & ~np.isin(now.digests, undone)
        unread = now.only(is_unread & np.isin(now.topics, [*self._numbers]))
        return made.assigning(unread.digests, [self._numbers[t] for t in unread.topics.tolist()])

    def _check_added_topics(
        self, editor: Editor, inputs: EditInputs, corpus: tuple[str, int] | None
    ) -> None:
        if not (steps := [step for step in self._kept if step.added_topics]):
            return
        present = EditInputs(self._context, self._current, corpus, [], [], lambda _: None)
        _, here, there = np.intersect1d(inputs.digests, present.digests, return_indices=True)
        for step in steps:
            for topic in step.topics or step.added_topics:
                new, old = (
                    editor.draft.top[here] == self._numbers[topic],
                    present.draft.top[there] == topic,
                )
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


def _edit_of(step: Step) -> ops.Edit:
    """Without its rows, which come as texts, and without its name, which the codebook has."""
    fields: dict[str, Any] = step.model_dump(exclude={"name"}) | {"document_ids": []}
    return _KINDS[step.op].model_construct(**fields)
