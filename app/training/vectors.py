"""A training's encoder and vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.core.context import Context
from app.core.documents import Content
from app.core.notices import Notice, notice
from app.encoders.choice import AUTO, choose
from app.encoders.identity import EncoderId
from app.jobs.attempt import Report
from app.models.trained import Trained
from app.tagging.vectors import Vectors
from app.text.language.detection import detect
from app.text.pipeline import TextPipeline
from app.text.prose import prose

_NO_SENTENCES = notice(
    "words_only",
    "The model was trained on words only. The corpus holds ready-made tokens or counts, "
    "and reading by meaning takes sentences.",
)


class EncoderChoice(NamedTuple):
    id: EncoderId | None
    warnings: list[Notice]


def choose_encoder(
    context: Context,
    asked: str,
    base: Trained | None,
    pipeline: TextPipeline,
    sample: Sequence[Content],
    report: Report,
) -> EncoderChoice:
    """A retraining keeps its base's encoder, unless it names another or is in another language."""
    if pipeline.stored.verbatim and asked == AUTO:
        return EncoderChoice(None, [_NO_SENTENCES])
    openings = [prose(pipeline, content)[:400] for content in sample]
    mixture = detect(openings, lambda: None)
    language = pipeline.settings.language
    assert language is not None
    if base and mixture.shares and mixture.main != language:  # the pipeline's is the base's
        language = mixture.main
    elif base and (inherited := base.facts.summary.encoder) and asked in (AUTO, inherited.name):
        return EncoderChoice(inherited, [])
    median_words = float(np.median(pipeline.count(sample).n_tokens))
    # About half of a text's words are stop words, which `n_tokens` leaves out.
    return EncoderChoice(
        *choose(context, asked, language, len(mixture.shares) > 1, 2 * median_words, report)
    )


class CorpusVectors(NamedTuple):
    id: EncoderId
    vectors: Vectors  # of the training documents
