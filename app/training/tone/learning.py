"""Fits the two scores of a `Tone`. No rating or other column of the corpus is used."""

import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from app.core.context import Context
from app.encoders.identity import EncoderId
from app.encoders.store import load_encoder
from app.models.analyzer import Vectors
from app.models.tone import CUE_WEIGHT, Cues, Floats, Tone, score, wording
from app.training.dataset import Dataset
from app.training.samples import Sampler

_SAMPLE = 8000  # documents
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
    phrases = _encoded_phrases(context, dataset.encoded.id, dataset.pipeline.settings.language)
    sample = np.sort(np.random.default_rng(0).permutation(len(dataset.encoded.vectors))[:_SAMPLE])
    texts = wording(dataset.pipeline, Sampler(context, corpus_id, dataset).texts(sample))
    return learn(phrases, texts, dataset.encoded.vectors[sample])


@cached(LRUCache(8), lambda _, encoder, language: (encoder.sha256, language), Lock())
def _encoded_phrases(context: Context, encoder: EncoderId, language: str | None) -> Phrases:
    encode = load_encoder(context, encoder).encode
    return read_phrases(language, lambda texts: encode(texts, context.settings.job_threads))


def read_phrases(language: str | None, encode: Callable[[Sequence[str]], Vectors]) -> Phrases:
    """The English ones, which a multilingual encoder carries over, and the language's own."""
    folder = files("app.training.tone")
    found, section = [], ""
    for line in (folder / "phrases.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif "|" in line and section in ("en", language):
            found += zip(map(str.strip, line.split("|")), (1.0, -1.0, 0.0), strict=True)
    texts, leans = zip(*(pair for pair in found if pair[0]), strict=True)
    lists = tomllib.loads((folder / "cues.toml").read_text("utf-8")).get(language or "", {})
    cues = Cues(**{kind: words.split() for kind, words in lists.items()})
    return Phrases(texts, encode(texts), np.array(leans), cues)


def learn(phrases: Phrases, texts: Sequence[str], vectors: Vectors) -> Tone:
    """`texts` are passages of the corpus. The phrases and cues give each a tone, and they then
    teach how this corpus words it."""
    ones, cues = np.ones(len(phrases.leans)), phrases.cues
    first = _ridge(phrases.vectors, phrases.leans, ones)
    guesses = score(first, vectors) + CUE_WEIGHT * cues.clues(texts).lean
    leans = np.sign(guesses) * (np.abs(guesses) > _CLEAR_LEAN)
    _, kinds, sizes = np.unique(leans, return_inverse=True, return_counts=True)
    weights = _CORPUS_WEIGHT / np.maximum(sizes, _FEW_PASSAGES)[kinds]
    lean = _ridge(
        np.vstack([phrases.vectors, vectors]), np.r_[phrases.leans, leans], np.r_[ones, weights]
    )
    lean[-1] -= _COMPLAINT_BIAS
    features = np.hstack([phrases.vectors, cues.clues(phrases.texts).signs])
    return Tone(cues=cues, lean=lean, feeling=_ridge(features, np.abs(phrases.leans), ones))


def _ridge(features: NDArray[np.floating], targets: Floats, weights: Floats) -> list[float]:
    """The bias comes last."""
    rows = np.column_stack([features, np.ones(len(features))])
    weighted = rows.T * weights
    solved = np.linalg.solve(weighted @ rows + 3 * np.eye(rows.shape[1]), weighted @ targets)
    return list(solved.round(6).tolist())
