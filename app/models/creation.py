"""Asking for a training. Its settings come from its request, its corpus and any base model.

They say which topic each code, label and seed list gets, and so how many topics there are.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from app.codebook.codes import Code
from app.codebook.label_column import FIELD, LabelColumn, NoLabels, read_label_column
from app.codebook.spelling import name_key
from app.core.context import Context
from app.core.errors import Problem
from app.core.limits import Limits
from app.core.storage.columns import JsonObject, new_id
from app.corpora.rows import find_corpus
from app.corpora.tables import Corpus
from app.encoders.choice import check_allowed
from app.http.idempotency import NO_KEY, IdempotencyKey
from app.http.schemas import invalid
from app.jobs import queue
from app.models.erasing.tracking import record_sources, sources_of
from app.models.schemas import ModelReply, ModelRequest, SeedTopic
from app.models.store import (
    ServedModel,
    find_model,
    find_ready_model,
    model_reply,
    serve,
    start_lineage,
)
from app.models.tables import MODEL_ID_PREFIX, Model
from app.text.learn.settings import lists_in_force
from app.text.options import Preprocessing

_INHERITED = {"method", "spike_share", "embedding", "tags_per_row"}
DISSOLVED = -1


def create_model(
    context: Context, request: ModelRequest, key: IdempotencyKey = NO_KEY
) -> ModelReply:
    content = request.model_dump_json(exclude_unset=True)
    with context.db.write() as session:
        if earlier := key.earlier(session, content):
            return model_reply(find_model(session, earlier))
        corpus = lock_usable_corpus(session, request.corpus_id)
    settings = resolve_settings(context, request, corpus)
    n_topics = settings["n_topics"] or len(request.seed_words) + 1
    check_size(context.settings, n_topics, request.preprocessing)
    base_id = settings["base_model_id"]
    with context.db.write() as session:  # much may have happened while the labels were read
        if earlier := key.earlier(session, content):
            return model_reply(find_model(session, earlier))
        lock_usable_corpus(session, corpus.id)
        base = find_ready_model(session, base_id, lock=True) if base_id else None
        model_id = new_id(MODEL_ID_PREFIX)
        job = queue.enqueue(session, "train", model_id, corpus_id=corpus.id, model_id=base_id)
        model = Model(
            id=model_id,
            lineage_id=start_lineage(session, model_id),
            name=request.name,
            job=job,
            corpus_id=corpus.id,
            corpus_version=corpus.version,
            settings=settings,
        )
        session.add(model)
        inherited = sources_of(session, base.lineage_id) if base else ()
        record_sources(session, model_id, {corpus.id, *inherited})
        key.record(session, content, model_id)
        session.flush()
        return model_reply(model)


def lock_usable_corpus(session: Session, corpus_id: str) -> Corpus:
    """The corpus that a new job will read, which cannot be deleted before the job is queued."""
    corpus = find_corpus(session, corpus_id, lock=True)
    queue.require_success(corpus, "corpus", corpus.id)
    if not corpus.n_documents:
        raise Problem("unusable_corpus", "The corpus has no documents.", field="corpus_id")
    return corpus


def check_size(limits: Limits, n_topics: int, preprocessing: Preprocessing) -> None:
    if n_topics > limits.max_topics:
        raise limits.exceeded("max_topics", f"`n_topics`, {n_topics:,},", field="n_topics")
    if (preprocessing.max_vocabulary or 0) > limits.max_vocabulary:
        field = "preprocessing.max_vocabulary"
        raise limits.exceeded("max_vocabulary", f"`{field}`", field=field)


def resolve_settings(context: Context, request: ModelRequest, corpus: Corpus) -> JsonObject:
    """It may read every row of the corpus, so call it outside a transaction."""
    values = request.model_dump(mode="json", exclude={"corpus_id", "name"})
    base = None if request.base_model_id is None else serve(context, request.base_model_id)
    if base is not None:
        inherited = base.trained.facts.settings
        values |= inherited.model_dump(include=_INHERITED - request.model_fields_set)
        values["base_model_id"] = base.id
    # Bad lists are refused now, and not by the job.
    lists_in_force(request.preprocessing, base.trained.pipeline.settings if base else None)
    if base is None or values["embedding"] != inherited.embedding:
        check_allowed(context.settings, values["embedding"])
    codes = request.codebook
    if base is not None and "codebook" not in request.model_fields_set:
        codes = inherited.codebook
    if len(codes) > context.settings.max_topics:
        what = f"The number of codes, {len(codes):,},"
        raise context.settings.exceeded("max_topics", what, field="codebook")
    column = _label_column(context, request, corpus, base, codes)
    if column and len(column.labels) > context.settings.max_topics:
        what = f"The number of labels, {len(column.labels):,},"
        raise context.settings.exceeded("max_topics", what, field=FIELD)
    if column and values["tags_per_row"] == "auto":  # People have shown how they tag.
        values["tags_per_row"] = "several" if column.has_several else "one"
    return values | lay_out(request, codes, column, base)


def _label_column(
    context: Context,
    request: ModelRequest,
    corpus: Corpus,
    base: ServedModel | None,
    codes: list[Code],
) -> LabelColumn | None:
    name = request.label_column
    if base is not None and FIELD not in request.model_fields_set:
        name = base.trained.facts.settings.label_column
    if name is None:
        return None
    try:
        return read_label_column(context.db, corpus, corpus.version, name, codes)
    except NoLabels:
        if request.label_column is not None:
            raise
        return None  # new rows need no labels: the base has learned from the old ones


class _Numbers:
    """The base's topics come first. A name that none of them has gets the next number."""

    def __init__(self, base: ServedModel | None, seeds: list[SeedTopic]) -> None:
        self.n_taken = len(base.codebook) if base else 0
        self.now: list[int] = []  # where each of the base's topics has gone
        self._by_name: dict[str, int] = {}
        if base is None:
            return
        parameters, settings = base.trained.parameters, base.trained.facts.settings
        edited, emptied = parameters.corrections, parameters.emptied
        owners = edited.owners.tolist() if edited else range(self.n_taken)
        self.now = [DISSOLVED if emptied[owner] else owner for owner in owners]
        # A topic that has been renamed still answers to its label or seed list.
        names = [(label.name, topic) for topic, label in enumerate(base.codebook)]
        names += settings.label_topics.items()
        names += [
            (seed.name, topic)
            for topic, seed in settings.seeded_topics()
            # A list that did not hold gave no name, so a better one starts afresh.
            if seed in seeds or seed.name == base.trained.facts.topics[topic].default_name
        ]
        for name, topic in sorted(names, key=lambda pair: bool(emptied[pair[1]])):
            self._by_name.setdefault(name_key(name), self.now[topic])

    def of_label(self, label: str) -> int:
        if (key := name_key(label)) not in self._by_name:
            self._by_name[key] = self._next()
        return self._by_name[key]

    def of_seed(self, name: str) -> int:
        topic = self._by_name.get(name_key(name), DISSOLVED)
        return self._next() if topic == DISSOLVED else topic

    def _next(self) -> int:
        self.n_taken += 1
        return self.n_taken - 1


def lay_out(
    request: ModelRequest, codes: list[Code], column: LabelColumn | None, base: ServedModel | None
) -> dict[str, Any]:
    """The settings that say what the topics are. With no `n_topics`, the training chooses it."""
    numbers = _Numbers(base, request.seed_words)
    labels = dict.fromkeys([*(code.name for code in codes), *(column.labels if column else ())])
    label_topics = {label: numbers.of_label(label) for label in labels}
    n_before_seeds = numbers.n_taken
    seeds: Sequence[tuple[int, SeedTopic]]
    if base is None or "seed_words" in request.model_fields_set:
        seeds = [(numbers.of_seed(seed.name), seed) for seed in request.seed_words]
    else:
        moved = ((numbers.now[t], seed) for t, seed in base.trained.facts.settings.seeded_topics())
        seeds = [(topic, seed) for topic, seed in moved if topic != DISSOLVED]

    n_topics, n_inherited = request.n_topics, len(numbers.now)
    # Seeds, or a single label, leave the other rows in need of topics.
    is_open = n_topics is None and base is None and len(labels) < 2
    if n_topics is None or n_topics == n_inherited:  # the same topics, and any that are named
        n_topics = numbers.n_taken
    if n_topics < n_inherited:
        stay = f"the base model's {n_inherited} topics all stay"
        raise invalid("n_topics", f"{stay}, so ask for {numbers.n_taken}+.")
    if labels and n_topics < n_before_seeds:
        what = f"there are {len(labels):,} codes"
        if column and not codes:
            what = f"{column.title} has {len(labels):,} labels"
        raise invalid(
            "n_topics",
            f"{what}, and each needs a topic. "
            f"Ask for {numbers.n_taken:,} or more, or leave it out.",
        )
    if n_topics < numbers.n_taken:
        remedy = f"Raise `n_topics` to {numbers.n_taken:,}."
        raise invalid("seed_words", f"there are more lists than topics to take them. {remedy}")
    return {
        "n_topics": None if is_open else n_topics,
        "codebook": [c.model_dump() for c in codes if label_topics[c.name] != DISSOLVED],
        "label_column": column and column.name,
        "label_topics": {label: t for label, t in label_topics.items() if t != DISSOLVED},
        "seed_words": [seed.model_dump() for _, seed in seeds],
        "seed_topics": [topic for topic, _ in seeds],
    }
