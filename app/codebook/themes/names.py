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

_LEAST_FIT, _CLEAR_FIT, _LEAST_GAIN = 0.2, 0.28, 0.12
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
    """By topic. Groups that take one name become one theme.

    A topic that another heading fits far better moves there, while there are under `most` themes.
    """
    language = pipeline.settings.language or ""
    is_plain = cues_of(language).clues(subjects.names).has_cue == 0
    weights, headings = np.sqrt(subjects.sizes + 1e-9), list(_headings())
    is_english = language == "en"
    fits = _fits(pipeline, subjects, encode) if is_english else np.zeros((len(weights), 1))
    themes: dict[int, str | int] = {}  # a heading, or the number of a group that none fits
    gains = np.zeros(len(weights))
    for number, group in enumerate(groups):
        fit = np.average(fits[group], axis=0, weights=weights[group])
        if fit.max() >= _LEAST_FIT:
            themes |= dict.fromkeys(group, headings[fit.argmax()])
            gains[group] = fits[group].max(axis=1) - fits[group, fit.argmax()]
        else:
            is_verdict = is_english and not is_plain[group].any()
            themes |= dict.fromkeys(group, headings[0] if is_verdict else number)
            gains[group] = fits[group].max(axis=1) - _LEAST_FIT / 2
    for topic in sorted(themes, key=lambda topic: -gains[topic] * weights[topic]):
        best, used = headings[fits[topic].argmax()], set(themes.values())
        is_misplaced = gains[topic] >= _LEAST_GAIN and fits[topic].max() >= _CLEAR_FIT
        if is_misplaced and (best in used or len(used) < most):
            themes[topic] = best
    names: dict[int, str] = {}
    for key in dict.fromkeys(themes.values()):
        own = [topic for topic in themes if themes[topic] == key]
        name = key if isinstance(key, str) else _after_topics(own, subjects, weights, is_plain)
        names |= dict.fromkeys(own, name)
    return names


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
