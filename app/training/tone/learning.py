"""Fits the two scores of a `Tone`. No rating or other column of the corpus is used."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.resources import files
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.exc import IntegrityError

from app.core.context import Context
from app.core.documents import digest
from app.core.storage.blobs import MissingBlob, read_blob, write_blob
from app.encoders.identity import EncoderId
from app.encoders.store import find_by_hash, load_encoder
from app.models.analyzer import Vectors
from app.models.tone import CUE_WEIGHT, Floats, Tone, score, wording
from app.text.language.cues import Cues, cues_of
from app.training.dataset import Dataset
from app.training.samples import Sampler

_SAMPLE = 4000  # documents
_CLEAR_LEAN = 0.4
_CORPUS_WEIGHT = 500  # as many phrases, for each of the three tones
_FEW_PASSAGES = 250  # A tone with fewer weighs less.
# Praise is mostly said outright, and a complaint often as a plain fact, which leans to neither.
_COMPLAINT_BIAS = 0.1


class Phrases(NamedTuple):
    texts: Sequence[str]
    vectors: Vectors
    leans: Floats  # 1, -1 or 0
    cues: Cues


def learn_tone(context: Context, corpus_id: str, dataset: Dataset) -> Tone | None:
    if dataset.encoded is None:
        return None
    encode = partial(_encoded_once, context, dataset.encoded.id)
    phrases = read_phrases(dataset.pipeline.settings.language or "", encode)
    sample = np.sort(np.random.default_rng(0).permutation(len(dataset.encoded.vectors))[:_SAMPLE])
    texts = wording(dataset.pipeline, Sampler(context, corpus_id, dataset).texts(sample))
    return learn(phrases, texts, dataset.encoded.vectors[sample])


def _encoded_once(context: Context, encoder: EncoderId, texts: Sequence[str]) -> Vectors:
    """They are kept beside the encoder's files, since each training is a process of its own."""
    record, name = find_by_hash(context.db, encoder.sha256), f"phrases {digest(list(texts))}"
    assert record is not None
    try:
        data = read_blob(context.db, record.owner_id, name)
    except MissingBlob:
        vectors = load_encoder(context, encoder).encode(texts, context.settings.job_threads)
        data = vectors.astype("<f4").tobytes()
        with suppress(IntegrityError):  # Another training is storing the same.
            write_blob(context.db.write, record.owner_id, name, BytesIO(data))
    return np.frombuffer(data, "<f4").reshape(len(texts), -1)


def read_phrases(language: str, encode: Callable[[Sequence[str]], Vectors]) -> Phrases:
    """The English ones, which a multilingual encoder carries over, and the language's own."""
    folder = files("app.training.tone")
    found: list[tuple[str, float]] = []
    section = ""
    for line in (folder / "phrases.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif "|" in line and section in ("en", language):
            found += zip(map(str.strip, line.split("|")), (1.0, -1.0, 0.0), strict=True)
    texts, leans = zip(*(pair for pair in found if pair[0]), strict=True)
    return Phrases(texts, encode(texts), np.array(leans), cues_of(language))


def learn(phrases: Phrases, texts: Sequence[str], vectors: Vectors) -> Tone:
    """`texts` are passages of the corpus. The phrases and cues give each a tone, and they then
    teach how this corpus words it."""
    ones, cues = np.ones(len(phrases.leans)), phrases.cues
    feeling = _ridge(cues.clues(phrases.texts).beside(phrases.vectors), abs(phrases.leans), ones)
    clues = cues.clues(texts)
    guesses = score(_ridge(phrases.vectors, phrases.leans, ones), vectors) + CUE_WEIGHT * clues.lean
    is_clear = (abs(guesses) > _CLEAR_LEAN) & (score(feeling, clues.beside(vectors)) > 0.5)
    leans = np.sign(guesses) * is_clear
    leans[(leans > 0) & (clues.asks > 0)] = 0  # "Is there a better way?" is no praise.
    _, kinds, sizes = np.unique(leans, return_inverse=True, return_counts=True)
    weights = _CORPUS_WEIGHT / np.maximum(sizes, _FEW_PASSAGES)[kinds]
    lean = _ridge(
        np.vstack([phrases.vectors, vectors]), np.r_[phrases.leans, leans], np.r_[ones, weights]
    )
    lean[-1] -= _COMPLAINT_BIAS
    return Tone(cues=cues, lean=lean, feeling=feeling)


def _ridge(features: NDArray[np.floating], targets: Floats, weights: Floats) -> list[float]:
    """The bias comes last."""
    rows = np.column_stack([features, np.ones(len(features))])
    weighted = rows.T * weights
    solved = np.linalg.solve(weighted @ rows + 3 * np.eye(rows.shape[1]), weighted @ targets)
    return list(solved.round(6).tolist())
