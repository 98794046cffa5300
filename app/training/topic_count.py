"""A number of topics for someone who has not chosen one. A search is slower, and finds more."""

import numpy as np
from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import in_version
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.attempt import Report
from app.models.schemas import TrainingOptions
from app.tagging.assignments.vectors import StoredVectors
from app.tagging.topics.sample import read_openings
from app.text.learning import learn_pipeline
from app.text.wording import count_wording
from app.training.vectors import choose_encoder
from slda_engine.service import suggest_n_topics

_SAMPLE = 3_000
_ENCODER_SAMPLE = 300
_CHARS = 3_000  # of each document


def choose_n_topics(
    context: Context, corpus: Corpus, options: TrainingOptions, report: Report
) -> int:
    """From a sample. Its sentence vectors are stored, so the training need not make them again."""
    with context.db.read() as session:
        rows = select(DocumentRow.serial).where(in_version(corpus.id, corpus.version))
        serials = np.random.default_rng(0).permutation(sorted(session.scalars(rows)))[:_SAMPLE]
    openings = read_openings(context.db, corpus.id, serials, _CHARS)
    distinct = {digest(content): serial for serial, content in openings.items()}
    chosen = [distinct[key] for key in sorted(distinct)]
    contents: list[Content] = [openings[serial] for serial in chosen]
    pipeline, counts, _ = learn_pipeline(lambda: iter(contents), options.preprocessing)
    wording = count_wording(pipeline, iter(contents)) if pipeline.stored.short_texts else None
    vectors = None
    if options.embedding is not None:
        sample = contents[:_ENCODER_SAMPLE]
        choice = choose_encoder(context, options.embedding, None, pipeline, sample, lambda _: None)
        if choice.id is not None:
            vectors = StoredVectors(context, choice.id, corpus.id).of_rows(pipeline, chosen, report)
    return suggest_n_topics(counts, vectors, wording)
