"""With no stop list, function words are told by their form and their places."""

import random

import numpy as np
import pytest

from app.text.function_words import function_shares
from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing

PARTICLES = [first + second for first in "bdgkmnt" for second in "aiou"]
LONG_PARTICLE, SHORT_NOUN = "tumbalar", "zu"
_random = random.Random(0)
NOUNS = [SHORT_NOUN, *("".join(_random.choices("aelrsvz", k=7)) for _ in range(299))]


def texts(order=1):
    """A made-up language, in which each noun has a particle before it, or with -1 after it."""
    drawn, particles = random.Random(1), [*PARTICLES, LONG_PARTICLE]
    for number in range(1500):
        nouns = drawn.choices(NOUNS[number % 10 :: 10], k=drawn.randint(2, 4))
        words = [word for noun in nouns for word in (drawn.choice(particles), noun)]
        yield " ".join(words[::order])


def shares_of(contents, **settings):
    options = Preprocessing(**{"language": "und", "strip_boilerplate": False} | settings)
    pipeline = learn_pipeline(lambda: iter(contents), options).pipeline
    return dict(zip(pipeline.words, function_shares(pipeline, contents), strict=True))


@pytest.mark.parametrize("order", [1, -1])
def test_places_overrule_length_whichever_way_the_language_runs(order):
    shares = shares_of(list(texts(order)))
    assert min(shares[word] for word in [*PARTICLES, LONG_PARTICLE]) == 1
    assert np.mean([shares.get(word, 0) for word in NOUNS]) < 0.05
    assert shares[SHORT_NOUN] < 0.6


def test_a_word_that_the_caller_asks_for_is_spared():
    assert shares_of(list(texts()), no_stem=["ba"])["ba"] == 0


@pytest.mark.parametrize(
    ("contents", "settings"),
    [
        (list(texts()), {"stop_words": ["ba"]}),
        ([" ".join(text.split()[1::2]) for text in texts()], {}),
        ([text.split() for text in texts()], {}),
        (list(texts())[:20], {}),
    ],
    ids=["a stop list", "keywords", "tokens", "few texts"],
)
def test_none_are_sought_where_there_are_none_to_find(contents, settings):
    assert not any(shares_of(contents, **settings).values())
