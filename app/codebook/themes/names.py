"""A theme's name: a stock heading if one fits, and otherwise the names of its leading topics."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from app.codebook.naming.names import capitalised
from app.codebook.naming.subjects import Encode
from app.codebook.themes.subjects import Floats, Subjects
from app.text.language.cues import cues_of
from app.text.pipeline import TextPipeline
from slda_engine.service import unit

_LEAST_FIT, _SURE_FIT = 0.2, 0.7
_LEAST_GAIN = 0.25  # in fit, that a heading must bring to a usual topic
_OF_BEST = 0.65  # A heading that fits less than this share of a topic's best would mislead.
_FAR = 0.03  # Neighbours count half if their squared likenesses sum to this.
_OF_NAME = 0.25  # for a heading that lists all the words of a topic's name
_OTHER = "Other"
_WITH_WORDS_ONLY = 1.3  # Words alone fit less than they do with vectors.
_WORDS_LISTED = 8  # by a heading, about
_FEELING_WEIGHT = 0.5  # A topic that is mostly praise or blame is a verdict on the whole.
_COMMON = 0.5  # how much of what all topics share is taken from each one's vector
_SHORT = re.compile(r"[^\s,、&]+(?: [^\s,、&]+)?")


def name_groups(
    groups: list[list[int]],
    pipeline: TextPipeline,
    subjects: Subjects,
    encode: Encode | None,
    most: int,
) -> dict[int, str]:
    """By topic. Each takes the heading that fits it best, of at most `most` that cover them all.

    Those that none fits stay with the rest of their group, and are named after their topics.
    Small ones that this leaves alone are gathered.
    """
    language = pipeline.settings.language or ""
    is_plain = cues_of(language).clues(subjects.names).has_cue == 0
    weights = np.sqrt(subjects.sizes + 1e-9)
    names: dict[int, str] = {}
    if language == "en":
        topics, headings = [topic for group in groups for topic in group], list(_headings())
        fits = _with_neighbours(_fits(pipeline, subjects, encode), subjects.likeness())[topics]
        chosen = _cover(fits, np.sqrt(weights[topics]), most)
        for topic, own, best in zip(topics, fits[:, chosen], fits.max(axis=1), strict=True):
            if own.max(initial=0) >= max(_LEAST_FIT, _OF_BEST * best):
                names[topic] = headings[chosen[own.argmax()]]
    strays = []
    for group in groups:
        if left := [topic for topic in group if topic not in names]:
            names |= dict.fromkeys(left, _after_topics(left, subjects, weights, is_plain))
            if len(left) == 1 < len(group) and weights[left[0]] < weights.mean():
                strays += left
    return names | dict.fromkeys(strays, _OTHER) if len(strays) > 1 else names


def _with_neighbours(fits: Floats, likeness: Floats) -> Floats:
    """A topic leans toward the headings of those like it, so "Tuna" goes where "Fish" does."""
    near = (likeness - np.eye(len(likeness))).clip(0) ** 2
    around = near @ fits / (near.sum(axis=1, keepdims=True) + _FAR)
    doubt = (1 - fits.max(axis=1, keepdims=True) / _SURE_FIT).clip(0)
    return np.asarray(fits + doubt * around)


def _cover(fits: Floats, weights: Floats, most: int) -> list[int]:
    """Greedy facility location: each heading adds the most to how well the topics are named."""
    chosen: list[int] = []
    while len(chosen) < most:
        best = fits[:, chosen].max(axis=1, initial=_LEAST_FIT)
        gains = weights @ (fits - best[:, None]).clip(0) / weights.mean()
        if gains.max() < _LEAST_GAIN:
            break
        chosen.append(int(gains.argmax()))
    return chosen


def _after_topics(
    topics: list[int], subjects: Subjects, weights: Floats, is_plain: NDArray[np.bool_]
) -> str:
    """The largest lead, if their names have no tone."""
    ranked = sorted(topics, key=lambda topic: (not is_plain[topic], -weights[topic]))
    names = [subjects.names[topic] for topic in ranked if is_plain[topic] or topic == ranked[0]]
    first, *others = (re.split("[,、]", name)[0].strip() or name for name in names)
    for other in filter(_SHORT.fullmatch, others if _SHORT.fullmatch(first) else ()):
        if not {*first.casefold().split()} & {*other.casefold().split()}:
            return f"{capitalised(first)} & {other}"[:200]
    return capitalised(first)


def _fits(pipeline: TextPipeline, subjects: Subjects, encode: Encode | None) -> Floats:
    """Topics x headings."""
    texts = [f"{name}: {covered}" for name, covered in _headings().items()]
    has_word = pipeline.count(texts).bags.to_matrix(len(pipeline.words)).sign()
    by_words = (subjects.words @ has_word.T).toarray() / _WORDS_LISTED**0.5
    named = pipeline.count(subjects.names).bags.to_matrix(len(pipeline.words)).sign()
    by_words += _OF_NAME * (named @ has_word.T).toarray() / named.sum(axis=1).clip(1)[:, None]
    by_words[:, 0] += _FEELING_WEIGHT * subjects.feeling
    if encode is None:
        return np.asarray(_WITH_WORDS_ONLY * by_words)
    vectors = unit(subjects.vectors - _COMMON * subjects.vectors.mean(axis=0))
    by_meaning = vectors @ unit(encode(texts)).T
    return np.asarray((by_meaning + by_words) / 2)


@cache
def _headings() -> dict[str, str]:
    lines = (files("app.codebook.themes") / "headings.txt").read_text("utf-8").splitlines()
    return dict(line.split(": ") for line in lines if line and not line.startswith("#"))
