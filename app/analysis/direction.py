"""Which end of a score is the good one. On many surveys, 1 is "very good"."""

import re
from typing import Literal

import numpy as np

from app.analysis.columns import Quantity
from app.corpora.values.headings import kind_of
from app.models.tags import NEGATIVE, POSITIVE
from app.tagging.tagging import Tagging

Better = Literal["higher", "lower"]

_LEAST_CORRELATION, _LEAST_Z = 0.15, 3
# A bare "rating" or "score" can run either way, and so can "effort".
_HIGHER = re.compile(r"(?<!dis)satisf|(?<!un)zufrieden|recommend|\b(nps|csat|stars?|sterne)\b")


def better_end(tagging: Tagging, scores: Quantity) -> Better | None:
    """The end that praise goes with, in all rows. Failing that, the name may tell."""
    kind, tags = kind_of(scores.name), tagging.tags
    leans = (tags.sentiments == POSITIVE).astype(np.int64) - (tags.sentiments == NEGATIVE)
    tones = np.sign(np.bincount(tags.rows, leans, len(tagging.current)))
    rows = tagging.has_topics & ~np.isnan(scores.values)
    tones, values = tones[rows], scores.values[rows]
    if kind in ("score", "duration", None) and rows.any() and np.ptp(tones) and np.ptp(values):
        correlation = np.corrcoef(tones, values)[0, 1]
        if abs(correlation) >= max(_LEAST_CORRELATION, _LEAST_Z / np.sqrt(len(values))):
            return "higher" if correlation > 0 else "lower"
    words = f"{scores.name} {scores.unit or ''}".casefold().replace("_", " ")
    if _HIGHER.search(words):
        return "higher"
    is_wait = re.search(r"wait|delay|resol|respon|reply|handl|queue", words)
    return "lower" if kind == "duration" and is_wait else None
