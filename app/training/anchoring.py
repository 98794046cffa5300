"""What lets the engine anchor the topics of passages to words, and spend them on complaints."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.context import Context
from app.encoders.store import load_encoder
from app.models.tone import Tone
from app.training.dataset import Dataset

_WORDS = 700  # The commonest are encoded, since a rare one would cover too little.
_COMPLAINT = -0.3  # a lean
# Complaints are weighted up toward this share of the corpus, or praise would take every topic.
_COMPLAINTS_SHARE, _MOST_WEIGHT = 0.5, 6.0


def passage_arguments(context: Context, dataset: Dataset, tone: Tone | None) -> dict[str, Any]:
    """Those of `SparseLDA.fit`.

    Whole rows go as passages too if the tags will come from passages, since only then does the
    engine learn a spike, without which more greetings and asides earn a tag.
    """
    if not dataset.tags_several:
        return {}
    if dataset.encoded is None or tone is None:
        return {"texts": dataset.document_texts}
    vectors, words = dataset.encoded.vectors, dataset.pipeline.words
    weights = _weights(vectors @ np.array(tone.lean[:-1], np.float32) + tone.lean[-1] < _COMPLAINT)
    listed = np.argsort(-(weights @ dataset.counts.sign()), kind="stable")[:_WORDS]
    word_vectors = np.zeros((len(words), vectors.shape[1]), np.float32)
    word_vectors[listed] = load_encoder(context, dataset.encoded.id).encode(
        [words[word] for word in listed], context.settings.job_threads
    )
    return {"texts": dataset.document_texts, "weights": weights, "word_vectors": word_vectors}


def _weights(complains: NDArray[np.bool_]) -> NDArray[np.float64]:
    odds = _COMPLAINTS_SHARE / (1 - _COMPLAINTS_SHARE)
    weight = odds * int((~complains).sum()) / max(int(complains.sum()), 1)
    return np.where(complains, np.clip(weight, 1, _MOST_WEIGHT), 1)
