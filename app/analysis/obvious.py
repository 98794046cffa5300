"""What is true and yet no finding: a column that restates a score, or a group's own name."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.tagging.membership import Level, Series
from app.tagging.tagging import Tagging

_STEPS = 11  # a score of more values is cut into so many equal parts
_ROWS_PER_STEP = 5
_RESTATING = 0.6  # of the errors in guessing a row's group, which its score must save
_VERDICT = re.compile(r"(positi|negati)[vf]\w*|neutr\w+|mixed|(promot|detract|passiv)\w+", re.I)
_FIRST_WORDS = 3
# A name of these words alone says how people feel, and not about what.
_FEELINGS = """overall general experience satisfaction expectation impression praise thank
    appreciation would recommend recommendation likelihood love great bad worst disappointment
    frustration problem issue fault complaint nothing improve improvement star rating review
    difficulty difficulties"""
_FEELING_PHRASES = re.compile(
    "intention to return|first impression|buy again|com(e|ing) back|waste of money|no comment|"
    "overall quality|problem resolution|love the product|the product overall|if any|"
    "what could be better",
    re.I,
)
_LEAST_OF_A_BRAND = 0.05  # of the rows
_WORD = re.compile(r"[^\W\d_]{3,}|\b[A-Z]{2}\b")  # A short one counts in capitals, as "TV".
_JOINING = frozenset({"and", "the", "for", "not", "with", "other", "und", "der", "die", "les"})


def restates(groups: NDArray[np.int64], scores: NDArray[np.float64]) -> bool:
    """Whether a row's score all but tells its group, by Goodman and Kruskal's tau.

    Rows with a group of -1 or a score of NaN are left out.
    """
    both = (groups >= 0) & ~np.isnan(scores)
    groups, scores = groups[both], scores[both]
    steps = np.unique(scores)
    if len(steps) > _STEPS:
        steps = np.unique(np.quantile(scores, np.linspace(0, 1, _STEPS, endpoint=False)))
    if len(scores) < _ROWS_PER_STEP * len(steps) or len(np.unique(groups)) < 2:
        return False
    table = coo_array((np.ones(len(scores)), (steps.searchsorted(scores, "right"), groups)))
    counts = table.toarray()
    blind = np.square(counts.sum(axis=0) / len(scores)).sum()
    told = (np.square(counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum() / len(scores)
    return bool(told - blind >= _RESTATING * (1 - blind))


def are_verdicts(groups: Sequence[str]) -> bool:
    """As "negative" and "Detractor" are, among whom complaints are common by definition."""
    return all(_VERDICT.fullmatch(group) for group in groups if group)


def namesakes(tagging: Tagging, series: Series, groups: Sequence[str | None]) -> NDArray[np.bool_]:
    """Groups x series: whether a word that sets the group apart is in the name or first words."""
    trained, codebook = tagging.model.trained, tagging.model.codebook
    ranker = WordRanker(trained.parameters.beta, trained.word_counts)

    def words_of(topic: int | None, theme: str | None) -> set[str]:
        if topic is None:
            return _words(theme or "")
        first = ranker.rank(topic, _FIRST_WORDS, RELEVANCE_WEIGHT).ids.tolist()
        return _words(" ".join([codebook[topic].name, *(trained.pipeline.words[w] for w in first)]))

    # Run together too, as in "@VirginAmerica".
    own = [_words(f"{group} {group.replace(' ', '')}") if group else set() for group in groups]
    shared = set.intersection(*(some for some in own if some)) if any(own) else set()
    theirs = [words_of(*key) - shared for key in series.keys]
    found = [[not some.isdisjoint(others) for others in theirs] for some in own]
    return np.array(found, np.bool_).reshape(len(own), len(theirs))


def is_feeling(name: str) -> bool:
    """As "Great experience" and "Problems and faults" are, which only restate a score."""
    return set() < _words(_FEELING_PHRASES.sub("overall", name)) <= _words(_FEELINGS)


def brands(tagging: Tagging, level: Level) -> set[tuple[int | None, str | None]]:
    """As "Alexa" is in its reviews: a proper name that many use, and mostly not to complain.

    It is judged on all rows, since among the unhappy ones every topic is a complaint.
    """
    tagged, codebook = tagging.membership(level), tagging.model.codebook
    n_complaining = tagging.membership(level, tags=tagging.of_tone("negative")).counts
    is_background = (tagged.shares >= _LEAST_OF_A_BRAND) & (2 * n_complaining < tagged.counts)
    return {
        (topic, theme)
        for topic, theme in compress(tagged.series.keys, is_background)
        if (name := (theme or "") if topic is None else codebook[topic].name).istitle()
        and name in tagging.model.trained.pipeline.words
    }


def is_named_in(name: str, other: str) -> bool:
    """As "hold" is in "hours, hold, delayed"."""
    return set() < _words(name) <= _words(other) or name.casefold() == other.casefold()


def _words(text: str) -> set[str]:
    words = {word.casefold() for word in _WORD.findall(text)}
    return {word.removesuffix("s") for word in words - _JOINING}
