"""Makes a request's edits on a model, one after another, and names the topics that they change."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.codebook.entries import CodebookEntry, check_name
from app.codebook.naming.names import name_topics
from app.codebook.themes.grouping import with_themes
from app.core.context import Context
from app.core.errors import quoted
from app.core.storage.columns import now
from app.editing import schemas as ops
from app.editing.inputs import EditInputs, word_id
from app.editing.sample import digests_of
from app.http.schemas import invalid
from app.models.edits import LACKS, ROW_OPS, Digests, Edits, Step
from app.models.store import ServedModel
from app.models.tags import SENTIMENTS
from app.models.trained import Trained
from slda_engine.service import editing

# A word of a name has gone to another part of a split if it is this many times likelier there.
_MISLEADING = 3.0
_RARE = 1e-3  # the probability that stands in for that of a word which a topic lacks


class Editor:
    def __init__(
        self, context: Context, parent: ServedModel, inputs: EditInputs, edits: Sequence[ops.Edit]
    ) -> None:
        self._context, self._parent, self._inputs, self._edits = context, parent, inputs, edits
        self.sample, self.draft, self._record = inputs.sample, inputs.draft, parent.trained.edits
        self._is_several = parent.trained.parameters.tags_several
        self.names = Names(parent, inputs)
        self.decided = Edits()  # by this request, with the topics that it named
        self._steps: list[dict[str, Any]] = []

    def edited(self, model_id: str) -> Trained:
        """The model after all the edits. It still has its parent's measures."""
        numbered = enumerate(self._edits)
        for of_rows, run in groupby(numbered, lambda pair: pair[1].op in ROW_OPS):
            # Rows that are corrected together teach the model more than one topic's at a time.
            for group in [list(run)] if of_rows else ([pair] for pair in run):
                try:
                    self._make(group)
                except editing.Refused as refusal:
                    number, edit = group[0]
                    raise invalid(f"edits[{number}]", str(refusal), op=edit.op) from None
        made = {"model_id": model_id, "parent_model_id": self._parent.id, "created_at": now()}
        history = [*self._record.history, *(Step(**step, **made) for step in self._steps)]
        old, parameters = self._parent.trained, self.draft.parameters
        n_new = parameters.n_words - len(old.word_counts)
        new_counts = self.draft.texts.counts.sum(axis=0)[parameters.n_words - n_new :]
        return replace(
            old,
            parameters=parameters,
            pipeline=self._inputs.pipeline,
            word_counts=np.r_[old.word_counts, new_counts],
            edits=replace(self._record, history=history),
            erased_words=old.erased_words[:0],  # the version stores evidence of its own
        )

    def _make(self, group: list[tuple[int, ops.Edit]]) -> None:
        (number, edit), before = group[0], self.draft
        match edit:
            case ops.Merge():
                self._merge(edit, f"edits[{number}]")
            case ops.Split():
                self._split(edit, f"edits[{number}]")
            case ops.Dissolve():
                self._check(edit.topic, f"edits[{number}].topic")
                self.draft = editing.dissolve(before, edit.topic)
                self._log_step(edit, f"Dissolved {self._name(edit.topic)}", topic=edit.topic)
            case ops.AddWord() | ops.RemoveWord():
                self._change_word(edit, f"edits[{number}]")
            case ops.AddTopic():
                self._add_topic(edit, number)
            case _:
                self._decide([(n, edit) for n, edit in group if isinstance(edit, ops.RowEdit)])
        self._follow()

    def _follow(self) -> None:
        owners, emptied = self.draft.parts.owners, self.draft.parameters.emptied
        self._record = self._record.following(owners, emptied)

    def _merge(self, edit: ops.Merge, field: str) -> None:
        for topic in edit.topics:
            self._check(topic, f"{field}.topics")
        if len(set(edit.topics)) < len(edit.topics):
            raise invalid(f"{field}.topics", "a topic is listed twice.")
        first, *others = edit.topics
        has_any = (self.draft.tags & (self._verdicts() != LACKS))[:, edit.topics].any(axis=1)
        self.draft = editing.merge(self.draft, edit.topics)
        self._follow()
        self._record = self._record.allowing(self._inputs.digests[has_any], first)
        sentence = f"Merged {self._list(others)} into {self._name(first)}"
        previous_name = None
        if edit.name is not None:
            previous_name = self.names.entries[first].given_name
            self.names.check(self.draft, first, edit.name, f"{field}.name")
            self.names.give(first, edit.name)
            sentence += f", which is now {self._name(first)}"
        self._log_step(
            edit, sentence, topics=edit.topics, name=edit.name, previous_name=previous_name
        )

    def _split(self, edit: ops.Split, field: str) -> None:
        topic, before = edit.topic, self.draft
        self._check(topic, f"{field}.topic")
        self._check_room(edit.n_parts - 1, field)
        asked = before, topic, edit.n_parts, self._inputs.wording
        if self._is_several:
            self.draft = editing.several.split(*asked, self._verdicts())
        else:
            labelled = self._record.digests[self._record.is_label]
            self.draft = editing.split(*asked, np.isin(self._inputs.digests, labelled))
        added, old_name = list(range(before.n_topics, self.draft.n_topics)), self._name(topic)
        nearest = self.draft.nearest(np.array([topic, *added]))
        self._record = self._record.split([topic, *added], self._inputs.digests, nearest)
        self.names.after_split(self.draft, topic)
        sentence = f"Split {old_name} into {self._list([topic, *added])}"
        self._log_step(edit, sentence, topic=topic, topics=[topic, *added], n_parts=edit.n_parts)

    def _change_word(self, edit: ops.AddWord | ops.RemoveWord, field: str) -> None:
        if edit.topic is not None:
            self._check(edit.topic, f"{field}.topic")
        word = word_id(self._inputs.pipeline, edit.word, f"{field}.word")
        shown = self._inputs.pipeline.words[word]
        if isinstance(edit, ops.AddWord):
            if self._inputs.is_unseen(word):
                raise invalid(f"{field}.word", f"no document has {quoted(edit.word)}.")
            self.draft = editing.add_word(self.draft, word, edit.topic)
            sentence = f"Added the word “{shown}” to {self._name(edit.topic)}"
        else:
            words = [word, *self._inputs.pipeline.holders(word)]
            self.draft = editing.remove_words(self.draft, words, edit.topic)
            place = "every topic" if edit.topic is None else self._name(edit.topic)
            sentence = f"Removed the word “{shown}” from {place}"
            if self.names.after_removal(self.draft) and edit.topic is not None:
                sentence += f", which is now {self._name(edit.topic)}"
        self._log_step(edit, sentence, topic=edit.topic, word=shown)

    def _add_topic(self, edit: ops.AddTopic, number: int) -> None:
        field, topic, pipeline = f"edits[{number}]", self.draft.n_topics, self._inputs.pipeline
        self._check_room(1, field)
        if edit.name is not None:
            self.names.check(self.draft, topic, edit.name, f"{field}.name")
        # Words that the model does not know as a phrase count one by one.
        words = [
            word
            for text in edit.words or ()
            for word in pipeline.word_ids(text) or [word_id(pipeline, text, f"{field}.words")]
        ]
        given = self._inputs.given[number]
        digests = digests_of(given.contents)
        rows = np.flatnonzero(np.isin(self._inputs.digests, digests))
        if not len(rows) and not words:
            raise invalid(field, "none of its texts has a word that could explain a tag.")
        add = editing.several.add_topic if self._is_several else editing.add_topic
        self.draft = add(self.draft, rows, np.unique(np.array(words, np.intp)))
        decide = Edits.deciding if self._is_several else Edits.assigning
        self._record = decide(self._record, digests, topic)
        self.decided = decide(self.decided, digests, topic)
        self.names.after_adding(self.draft, edit.name)
        starts = {"row": given.rows, "example": given.examples, "word": edit.words or ()}
        start = " and ".join(_count(len(some), what) for what, some in starts.items() if some)
        self._log_step(
            edit,
            f"Added {self._name(topic)} from {start}",
            topic=topic,
            name=self.names[topic],
            words=edit.words,
            n_documents=len(given.rows) or None,
            n_examples=len(given.examples) or None,
        )

    def _decide(self, edits: list[tuple[int, ops.RowEdit]]) -> None:
        only: dict[int, int] = {}  # the topic that each text is assigned, by its digest
        before = self._verdicts()
        for number, edit in edits:
            self._check(edit.topic, f"edits[{number}].topic")
            digests = digests_of(self._inputs.given[number].contents)
            for text in digests.tolist() if edit.op == "assign" else ():
                if (other := only.setdefault(text, edit.topic)) != edit.topic:
                    raise invalid(
                        f"edits[{number}].document_ids",
                        f"this request gives one of these texts to topic {other} too, and rows "
                        "with the same text have the same topic.",
                    )
            self._log_step(
                edit,
                self._sentence(edit, digests),
                n_documents=len(digests),
                **edit.model_dump(include={"topic", "sentiment"}),
            )
            self._record = _with_decisions(self._record, edit, digests)
            self.decided = _with_decisions(self.decided, edit, digests)
        if self._is_several:
            verdicts, by_hand = self._verdicts(), self._record.is_corrected(self._inputs.digests)
            self.draft = editing.several.teach(self.draft, verdicts, verdicts != before, by_hand)
            return
        # A model of one tag could only learn a second tag by taking away alike rows' first.
        assigned = self._record.assigned(self._inputs.digests).astype(np.intp)
        is_new = np.isin(self._inputs.digests, np.array([*only], np.uint64)) & (assigned >= 0)
        if is_new.any():
            self.draft = editing.assign(self.draft, np.where(is_new, assigned, -1))
        self.draft = self.draft.with_assigned(assigned)

    def _verdicts(self) -> NDArray[np.int8]:
        return self._record.verdicts(self._inputs.digests, self.draft.n_topics)

    def _sentence(self, edit: ops.RowEdit, digests: Digests) -> str:
        rows, name = _count(len(digests), "row"), self._name(edit.topic)
        if isinstance(edit, ops.SetSentiment):
            return f"Marked {name} as {edit.sentiment} in {rows}"
        if edit.op == "untag":
            return f"Removed {name} from {rows}"
        is_named = np.isin(self._inputs.digests, digests)
        verdicts = self._record.verdicts(self._inputs.digests[is_named], self.draft.n_topics)
        tags = np.where(verdicts, verdicts > 0, self.draft.tags[is_named])
        is_confirmed = len(tags) and tags[:, edit.topic].all()
        if is_confirmed and (edit.op == "tag" or tags.sum() == len(tags)):
            return f"Confirmed {rows} in {name}"
        return f"Tagged {rows} with {name}" if edit.op == "tag" else f"Moved {rows} to {name}"

    def _check(self, topic: int, field: str) -> None:
        if topic >= (n_topics := self.draft.n_topics):
            raise invalid(field, f"there is no topic {topic}. The topics are 0 to {n_topics - 1}.")
        if self.draft.parameters.emptied[topic]:
            owner = self.draft.parts.owners[topic]
            fate = "dissolved" if owner == topic else f"merged into topic {owner}"
            raise invalid(field, f"topic {topic} was {fate}.")

    def _check_room(self, n_added: int, field: str) -> None:
        if self.draft.n_topics + n_added > self._context.settings.max_topics:
            raise self._context.settings.exceeded("max_topics", "The number of topics", field=field)

    def _name(self, topic: int) -> str:
        return f"“{self.names[topic]}”"

    def _list(self, topics: list[int]) -> str:
        *first, last = map(self._name, topics)
        return f"{', '.join(first)} and {last}" if first else last

    def _log_step(self, edit: ops.Edit, sentence: str, **fields: Any) -> None:
        self._steps.append({"op": edit.op, "description": f"{sentence}.", **fields})


def _with_decisions(record: Edits, edit: ops.RowEdit, digests: Digests) -> Edits:
    if edit.op == "assign":
        return record.assigning(digests, edit.topic)
    tone = SENTIMENTS.index(edit.sentiment if isinstance(edit, ops.SetSentiment) else None)
    return record.deciding(digests, edit.topic, is_present=edit.op != "untag", tone=tone)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Names:
    """Topics' names through a request's edits. One that a person chose never changes."""

    def __init__(self, parent: ServedModel, inputs: EditInputs) -> None:
        self._inputs = inputs
        self.entries = list(parent.codebook)  # A new topic gets its id when it is published.
        self.defaults: dict[int, str] = {}  # of the topics that were added or renamed

    def __getitem__(self, topic: int) -> str:
        return self.entries[topic].name

    def check(self, draft: editing.Draft, topic: int, name: str, field: str) -> None:
        check_name(name, topic, self.entries, draft.parameters.emptied, field)

    def give(self, topic: int, name: str) -> None:
        self._change(topic, name=name, named_by="person")

    def after_adding(self, draft: editing.Draft, name: str | None) -> None:
        topic = len(self.entries)
        self.entries.append(CodebookEntry.automatic(0, str(topic)))
        if name is not None:
            self.give(topic, name)
        self._find(draft, [topic], by_phrase=name is None)
        inputs, sizes = self._inputs, draft.tags.sum(axis=0)
        self.entries = with_themes(
            self.entries, [topic], draft.parameters, inputs.pipeline, sizes, inputs.get_encoder
        )

    def after_split(self, draft: editing.Draft, topic: int) -> None:
        """The new parts have the topic's theme and hidden flag."""
        added = list(range(len(self.entries), draft.n_topics))
        self.entries += [self.entries[topic].model_copy(update={"named_by": "model"})] * len(added)
        beta = draft.parameters.beta[[topic, *added]][:, self._words(self[topic])].toarray()
        has_left = beta[1:].max(axis=0) > _MISLEADING * (beta[0] + _RARE)
        misleads = self._is_automatic(topic) and has_left.any()
        self._find(draft, [topic, *added] if misleads else added)

    def after_removal(self, draft: editing.Draft) -> list[int]:
        """Renames the topics that were named by a word which they have lost."""
        stale = [
            topic
            for topic in np.flatnonzero(~draft.parameters.emptied).tolist()
            if self._is_automatic(topic) and self._is_stale(draft, topic, self[topic])
        ]
        if stale:
            self._find(draft, stale)
        return stale

    def _find(self, draft: editing.Draft, topics: list[int], *, by_phrase: bool = True) -> None:
        """A default name for each, unlike any other topic's."""
        others = np.setdiff1d(np.flatnonzero(~draft.parameters.emptied), topics).tolist()
        order = [*others, *topics]
        samples = self._inputs.samples(draft, topics) if by_phrase else {}
        names = name_topics(
            self._inputs.pipeline,
            draft.parameters.beta[order],
            draft.texts.counts,
            [samples.get(topic, []) for topic in order],
            given=[self[topic] for topic in others],
            meanings=self._inputs.meanings(draft, order) if samples else None,
        )
        with_removed_words = []
        for topic, name in zip(topics, names[len(others) :], strict=True):
            self.defaults[topic] = name
            self._change(topic, automatic_name=name)
            if self._is_automatic(topic):
                self._change(topic, name=name)
            if self._is_stale(draft, topic, name):
                with_removed_words.append(topic)
        if by_phrase and with_removed_words:
            self._find(draft, with_removed_words, by_phrase=False)

    def _change(self, topic: int, **changes: str) -> None:
        self.entries[topic] = self.entries[topic].model_copy(update=changes)

    def _is_automatic(self, topic: int) -> bool:
        return self.entries[topic].named_by == "model"

    def _is_stale(self, draft: editing.Draft, topic: int, name: str) -> bool:
        removed = editing.banned(draft.parts, topic)
        return bool(len(removed) and np.isin(self._words(name), removed).any())

    def _words(self, name: str) -> list[int]:
        words: list[int] = self._inputs.pipeline.count([name]).bags.words.tolist()
        return words
