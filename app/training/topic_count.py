"""A number of topics for someone who has not chosen one."""

from itertools import islice

import numpy as np
from sqlalchemy import select, update

from app.analysis.texts import read_openings
from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import in_version, read_batches
from app.corpora.tables import DocumentRow
from app.jobs.cluster import Cluster, cluster_of
from app.jobs.queue import Attempt, Report
from app.models.schemas import ModelSettings, TrainingOptions
from app.models.tables import Model
from app.tagging.vectors import StoredVectors
from app.text.learn.learning import learn_pipeline
from app.text.learn.stock.chats import RowSample
from app.text.wording import count_wording
from app.training.dataset import choose_encoder
from app.training.documents import choose_reading, read_passages
from app.training.pace import N_TO_CHOOSE_BY, Pace
from slda_engine.service import Bags, suggest_n_anchors, suggest_n_topics, training_documents

_ENCODER_SAMPLE = 300
_CHARS = 3_000  # of each document


def settings_to_train(attempt: Attempt, model: Model) -> ModelSettings:
    """A chosen number is saved at once, so that a resumed training keeps it."""
    values = model.settings
    if values["n_topics"] is None:
        assert model.corpus_id is not None and model.corpus_version is not None
        options = TrainingOptions(
            **{n: v for n, v in values.items() if n in TrainingOptions.model_fields}
        )
        context, corpus = attempt.context, (model.corpus_id, model.corpus_version)
        pace = Pace.of(context, *corpus, has_encoder=options.embedding is not None)
        report = pace.stage(attempt, "choose", "choosing the number of topics")
        with cluster_of(context.settings, is_wanted=pace.has_encoder) as cluster:
            found = choose_n_topics(context, *corpus, options, report, cluster)
        n_named = len({*values["label_topics"].values(), *values["seed_topics"]})
        n_topics = min(max(found, n_named + 1), context.settings.max_topics)
        values = values | {"n_topics": n_topics}
        with attempt.write() as session:
            session.execute(update(Model).filter_by(id=model.id).values(settings=values))
    return ModelSettings.model_validate(values)


def choose_n_topics(
    context: Context,
    corpus_id: str,
    version: int,
    options: TrainingOptions,
    report: Report,
    cluster: Cluster | None = None,
) -> int:
    """From a sample. Its sentence vectors are stored, so the training need not make them again."""
    with context.db.read() as session:
        rows = select(DocumentRow.serial).where(in_version(corpus_id, version))
        serials = np.random.default_rng(0).permutation(sorted(session.scalars(rows)))[
            :N_TO_CHOOSE_BY
        ]
    openings = read_openings(context.db, corpus_id, serials, _CHARS)
    distinct = {digest(content): serial for serial, content in openings.items()}
    chosen = [distinct[key] for key in sorted(distinct)]
    contents: list[Content] = [openings[serial] for serial in chosen]
    batches = read_batches(context.db, corpus_id, version)
    first_rows = RowSample(
        islice((row for batch in batches for row in batch.values()), N_TO_CHOOSE_BY)
    )
    pipeline, counts, _ = learn_pipeline(
        lambda: iter(contents), options.preprocessing, rows=first_rows
    )
    stored = None
    if options.embedding is not None:
        sample = contents[:_ENCODER_SAMPLE]
        choice = choose_encoder(context, options.embedding, None, pipeline, sample, lambda _: None)
        if choice.id is not None:
            stored = StoredVectors(context, choice.id, corpus_id, cluster)
    # Whole texts tell the number better, if they mostly keep to one subject.
    if choose_reading(options.tags_per_row, pipeline, contents, needs_passages=False)[1]:
        found = read_passages(pipeline, contents, np.array(chosen), stored, report)
        _, index = training_documents(Bags.from_matrix(found.counts), len(pipeline.words))
        some = np.random.default_rng(0).permutation(index.rows)[:N_TO_CHOOSE_BY]
        counts, wording, vectors = (None if part is None else part[some] for part in found[1:])
        if vectors is not None and (n_anchors := suggest_n_anchors(vectors, len(found.texts))):
            return n_anchors
        return suggest_n_topics(counts, vectors, wording, of_passages=True)
    wording = count_wording(pipeline, iter(contents)) if pipeline.stored.short_texts else None
    vectors = stored.of_rows(pipeline, chosen, report) if stored else None
    return suggest_n_topics(counts, vectors, wording)
