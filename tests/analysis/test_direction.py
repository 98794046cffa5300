from types import SimpleNamespace

import numpy as np
import pytest

from app.analysis.direction import better_end
from app.models.tags import NEGATIVE, NO_TONE, POSITIVE

GLAD = np.arange(200) % 2 == 0
TONES, TONELESS = np.where(GLAD, POSITIVE, NEGATIVE), np.full(200, NO_TONE)
NOISE = np.random.default_rng(0).normal(size=200)


@pytest.mark.parametrize(
    ("name", "tones", "scores", "better"),
    [
        ("rating", TONES, NOISE + GLAD, "higher"),
        ("rating", TONES, NOISE - GLAD, "lower"),
        ("satisfaction", TONES, NOISE - GLAD, "lower"),
        ("rating", TONES, NOISE, None),
        ("price", TONES, NOISE + GLAD, None),
        ("rating", TONELESS, NOISE, None),
        ("Dissatisfaction", TONELESS, NOISE, None),
        ("NPS_score", TONELESS, NOISE, "higher"),
        ("hours to resolve", TONELESS, NOISE, "lower"),
        ("hours played", TONELESS, NOISE, None),
    ],
)
def test_the_tones_tell_a_scores_good_end_and_else_only_a_plain_name(name, tones, scores, better):
    every, tags = np.ones(200, bool), SimpleNamespace(rows=np.arange(200), sentiments=tones)
    tagging = SimpleNamespace(tags=tags, current=every, has_topics=every)
    assert better_end(tagging, SimpleNamespace(name=name, unit=None, values=scores)) == better
