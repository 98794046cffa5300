"""What steers a training: seed lists, and what a retraining takes from its base.

From its base it takes the topics' words, their names and the edits.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from app.codebook.entries import CodebookEntry
from app.codebook.spelling import name_key
from app.core.context import Context
from app.core.notices import Notice, notice
from app.editing.inputs import texts_of, with_assigned_rows
from app.editing.sample import read_sample
from app.encoders.store import load_encoder
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.schemas import ModelSettings, SeedTopic
from app.models.store import ServedModel
from app.models.trained import Trained
from app.tagging.assignments import Assignments
from app.text.pipeline import TextPipeline
from app.training.dataset import Dataset
from slda_engine.service import Parameters, Predictor, editing, without_words

_MAIN_WORDS = 10


class Seeds:
    def __init__(self, settings: ModelSettings, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        self._lists: list[tuple[int, SeedTopic, dict[str, list[int]]]] = []
        self.warnings: list[Notice] = []
        for topic, seed in settings.seeded_topics():
            known = {word: ids for word in seed.words if (ids := pipeline.word_ids(word))}
            self._lists.append((topic, seed, known))
            if missing := [word for word in dict.fromkeys(seed.words) if word not in known]:
                effect = "they were left out" if known else "nothing anchors the topic"
                self.warnings.append(
                    notice(
                        "unknown_seed_words",
                        "Seed words of {name!r} are not in the vocabulary, so {effect}: {words!r}.",
                        name=seed.name,
                        effect=effect,
                        words=missing,
                    )
                )

    def word_ids(self) -> list[list[int]]:
        """For topics 0, 1 and so on, up to the last that has a list."""
        ids: defaultdict[int, set[int]] = defaultdict(set)
        for topic, _, known in self._lists:
            ids[topic].update(*known.values())
        return [sorted(ids[topic]) for topic in range(max(ids, default=-1) + 1)]

    def held(self, beta: csr_array, dataset: Dataset, table: Assignments) -> dict[int, str]:
        """By topic, the names of the lists that held. Each that did not adds a warning.

        A list holds if a seed is among its topic's main words, and most seeds either are or bring
        most of their documents with them. A rare seed can only do the second.
        """
        names: dict[int, str] = {}
        if not self._lists:
            return names
        tags, serials = table.tags, dataset.serials[dataset.document_rows]
        by_word = dataset.counts.tocsc()
        for topic, seed, known in self._lists:
            row = beta[[topic]]
            main = row.indices[np.argsort(-row.data, kind="stable")[:_MAIN_WORDS]].tolist()
            others = [word for word, ids in known.items() if set(ids).isdisjoint(main)]
            has_tag = np.isin(serials, table.serials[tags.rows[tags.topics == topic]])
            found = (has_tag[by_word[:, known[word]].indices] for word in others)
            n_strays = sum(2 * is_here.sum() < len(is_here) for is_here in found)
            # With several tags, the tagger learns a list whatever its topic's main words are.
            is_led = dataset.tags_several or len(others) < len(known)
            if is_led and 2 * n_strays < len(known):
                names.setdefault(topic, seed.name)
            elif known:
                words = [self._pipeline.words[word] for word in main]
                self.warnings.append(
                    notice(
                        "seeds_did_not_hold",
                        "The seed words of {name!r} did not hold: topic {topic} is led by "
                        "{main_words!r}, and not by {words!r}. So the list does not name it. "
                        "Use more seeds, with no second meaning, or more topics.",
                        name=seed.name,
                        topic=topic,
                        main_words=words[:5],
                        words=others,
                    )
                )
        return names


def base_parameters(base: ServedModel, dataset: Dataset) -> Parameters:
    """What a base model learned of one encoder's vectors says nothing of another's."""
    parameters = editing.unmerged(base.trained.parameters)
    if retired := dataset.pipeline.stored.retired_words():
        parameters = replace(parameters, beta=without_words(parameters.beta, retired))
    if base.trained.facts.summary.encoder in (None, dataset.encoder):
        return parameters
    if edited := parameters.corrections:
        edited = replace(edited, directions=edited.directions[:, :0])
    return replace(parameters, main_topics=None, corrections=edited)


def first_codebook(
    names: list[str],
    given: Mapping[int, str],
    settings: ModelSettings,
    dataset: Dataset,
    base: ServedModel | None,
) -> list[CodebookEntry]:
    """A base's codebook carries over, but for a name that no person chose and that is now false.

    `names` are the training's own. `given` has those of labels, and of the seed lists that held.
    """
    inherited, labelled = base.codebook if base else [], settings.labelled_topics()
    ids = chain((e.id for e in inherited), count(max((e.id + 1 for e in inherited), default=0)))
    entries = [CodebookEntry.automatic(next(ids), name) for name in names]
    for topic in given:
        entries[topic].named_by = "label" if topic in labelled else "seed"
    for topic, code in settings.coded_topics():
        entries[topic].theme = code.theme
    if base is None:
        return entries
    retired = dataset.pipeline.stored.retired_words()
    seeds = {(topic, name_key(seed.name)) for topic, seed in settings.seeded_topics()}
    seeded_before = dict(base.trained.facts.settings.seeded_topics())
    themed_before = {t: code.theme for t, code in base.trained.facts.settings.coded_topics()}
    for topic, (old, new) in enumerate(zip(inherited, entries, strict=False)):
        if new.theme in (None, themed_before.get(topic)):  # Only a codebook's new word outranks it.
            new.theme = old.theme
        new.hidden = old.hidden
        if old.named_by == "person":
            is_stale = False
        elif (topic, name_key(old.name)) in seeds:
            is_stale = topic not in given
        elif old.named_by == "label":
            is_stale = False
        else:
            words = base.trained.pipeline.count([old.name]).bags.words
            holds_at_last = topic in given and topic in seeded_before
            is_stale = holds_at_last or bool(np.isin(words, retired).any())
        if not is_stale:
            new.name = old.name
            if old.named_by != "model":
                new.named_by = old.named_by
            elif new.named_by == "model":
                new.automatic_name = old.name
    return entries


def keep_edits(
    context: Context,
    base: Trained,
    corpus: tuple[str, int],
    dataset: Dataset,
    parameters: Parameters,
    labelled: Edits,
) -> tuple[Parameters, Edits]:
    """`labelled` has the texts with a label, over which an edit prevails."""
    if (parts := base.parameters.corrections) is None:
        return parameters, labelled
    by_hand, backend = base.edits.only(~base.edits.is_label), context.settings.backend
    get_encoder = partial(load_encoder, context, dataset.encoder) if dataset.encoder else None
    predictor = Predictor(parameters, backend)
    reader = Analyzer(dataset.pipeline, predictor, None, get_encoder, dataset.encoder)
    sample = read_sample(context, reader, corpus, lambda _: None)
    found = with_assigned_rows(context, reader, sample, by_hand)
    read, texts, assigned = texts_of(found, sample, by_hand, parameters)

    edits = replace(labelled.overruled_by(by_hand), history=by_hand.history, codes=labelled.codes)
    added = np.arange(len(parts.owners), parameters.n_topics, dtype=np.int32)
    emptied = np.pad(base.parameters.emptied, (0, len(added)))
    edits = edits.following(np.r_[parts.owners, added], emptied)
    n_old_words = base.parameters.n_words
    kept = editing.keep_edits(
        editing.widened(base.parameters, parameters.n_words),
        parameters,
        texts,
        assigned,
        edits.verdicts(read.digests, parameters.n_topics),
        edits.is_corrected(read.digests),
        backend,
        same_vectors=base.facts.summary.encoder == dataset.encoder,
        retired_words=dataset.pipeline.stored.retired_words(),
        new_holders=lambda word: [n for n in dataset.pipeline.holders(word) if n >= n_old_words],
    )
    return kept.parameters, edits
