"""Gives a theme to each topic that is new, and leaves the other topics' themes alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform

from app.codebook.entries import CodebookEntry, spelled_theme
from app.codebook.naming.names import capitalised
from app.codebook.spelling import name_key
from app.codebook.themes.names import name_groups
from app.codebook.themes.subjects import Floats, Subjects
from app.encoders.identity import Encodes
from app.text.pipeline import TextPipeline
from slda_engine.service import Parameters

MANY_TOPICS = 12
_THEMES_PER_ROOT, _MOST_THEMES = 1.4, 15  # for the root of the number of topics
_SPARE_THEMES = 1  # for a topic that the other headings would misdescribe
_LEAST_LIKENESS = 0.08  # of a topic to the theme that it joins
_DIVIDER = r"[#:>|]|\s[-–/]\s"


def with_themes(
    entries: Sequence[CodebookEntry],
    new_topics: Sequence[int],
    parameters: Parameters,
    pipeline: TextPipeline,
    sizes: NDArray[np.intp],
    get_encoder: Callable[[], Encodes] | None,
) -> list[CodebookEntry]:
    """A new topic joins a theme that is like it. Where topics are many, the rest get new themes.

    They get none if most of the older topics have none, since people have then chosen so.
    """
    in_use = np.flatnonzero(~parameters.emptied).tolist()
    themes = [entries[topic].theme for topic in in_use]
    is_new = np.isin(in_use, new_topics)
    waiting = [at for at, theme in enumerate(themes) if is_new[at] and not theme]
    had_one = [bool(theme) for theme, new in zip(themes, is_new, strict=True) if not new]
    may_add = len(in_use) >= MANY_TOPICS and 2 * sum(had_one) >= len(had_one)
    if not waiting or not (may_add or any(themes)):
        return list(entries)

    names = [entries[topic].name for topic in in_use]
    coded = [at for at, topic in enumerate(in_use) if entries[topic].named_by == "label"]
    if may_add and (prefixes := _prefixes([names[at] for at in coded])):
        for at, prefix in zip(coded, prefixes, strict=True):
            themes[at] = prefix if at in waiting else themes[at]
    encode = get_encoder().encode if get_encoder else None
    subjects = Subjects.of(pipeline, parameters.beta[in_use], names, sizes[in_use], encode)
    likeness = subjects.likeness()
    nearest = {at: themes[at] or _nearest(likeness[at], themes) for at in waiting}
    if may_add and (left := [at for at in waiting if not nearest[at]]):
        n_themes = min(_THEMES_PER_ROOT * len(in_use) ** 0.5, _MOST_THEMES)
        groups = _groups(likeness, left, max(round(n_themes * len(left) / len(in_use)), 1))
        nearest |= name_groups(groups, pipeline, subjects, encode, len(groups) + _SPARE_THEMES)
    changed = list(entries)
    for at, theme in nearest.items():
        spelled = theme and spelled_theme(theme, changed)
        changed[in_use[at]] = entries[in_use[at]].model_copy(update={"theme": spelled})
    return changed


def _prefixes(names: list[str]) -> list[str] | None:
    """Codes such as "Food: taste" or "rooms comfort" may have their themes in their names."""
    starts = [re.split(_DIVIDER, name, maxsplit=1)[0].strip() or name for name in names]
    if 2 * sum(map(str.__ne__, starts, names)) <= len(names):
        words, by_first = [re.split("[ _]+", name.strip(" _")) for name in names], defaultdict(list)
        for own in words:
            by_first[own[0].casefold()].append(own[:-1] or own)
        starts = [_shared_start(by_first[own[0].casefold()]) for own in words]
    n_themes = len(set(map(name_key, starts)))
    is_named = all(re.search(r"[^\W\d_]{2}", start) for start in starts)
    if is_named and 1 < n_themes <= min(len(names) / 2, _MOST_THEMES):
        return list(map(capitalised, starts))
    return None


def _shared_start(names: list[list[str]]) -> str:
    places = zip(*names, strict=False)
    shared = takewhile(lambda words: len(set(map(str.casefold, words))) == 1, places)
    return " ".join(words[0] for words in shared)


def _nearest(likeness: Floats, themes: list[str | None]) -> str | None:
    """A wide theme has topics that are unlike each other, so its two nearest speak for it."""
    by_theme = defaultdict(list)
    for value, theme in zip(likeness.tolist(), themes, strict=True):
        if theme:
            by_theme[theme].append(value)
    scores = {theme: float(np.mean(sorted(own)[-2:])) for theme, own in by_theme.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= _LEAST_LIKENESS else None


def _groups(likeness: Floats, topics: list[int], n_groups: int) -> list[list[int]]:
    if len(topics) <= n_groups:
        return [[topic] for topic in topics]
    distances = squareform(1 - likeness[np.ix_(topics, topics)], checks=False)
    numbers = cut_tree(linkage(distances, "average"), n_groups).ravel()
    return [np.array(topics)[numbers == number].tolist() for number in np.unique(numbers)]
