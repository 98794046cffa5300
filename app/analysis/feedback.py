"""Whether texts are people's own feedback. Bad news is negative too, but nobody complains in it."""

import re

import numpy as np

from app.analysis.texts import as_text, read_openings
from app.models.tags import NEUTRAL
from app.tagging.tagging import Tagging

_SAMPLE, _OPENING_CHARS = 400, 200
_LEAST_PERSONAL, _LEAST_OPINIONS = 0.15, 0.6
# By language: the words of those who speak for themselves.
_FIRST_PERSON = {
    "en": r"i|im|ive|me|my|we|our",
    "de": r"ich|mir|mich|mein\w*|wir|uns\w*",
    "fr": r"je|j(?=['’])|moi|mon|ma|mes|nous|notre",
    "es": r"yo|me|mis?|nos|nuestr\w+|he|tengo|estoy",
    "pt": r"eu|me|meus?|minhas?|noss\w+|tenho|estou",
    "it": r"io|mi|mi[oae]|nostr\w|ho|abbiamo",
    "nl": r"ik|mij|mijn|wij|we|ons|onze",
    "ru": r"я|мне|меня|мо[йяеёи]|мы|нам|нас",
    "zh": r".*我.*",
}


def is_feedback(tagging: Tagging) -> bool:
    """True unless the writers neither speak of themselves nor give short opinions."""
    pattern = _FIRST_PERSON.get(tagging.model.trained.pipeline.settings.language or "")
    if pattern is None:
        return True
    serials = tagging.assignments.serials[tagging.has_topics]
    serials = np.random.default_rng(0).permutation(serials)[:_SAMPLE]
    found = read_openings(tagging.context.db, tagging.corpus.id, serials, _OPENING_CHARS)
    texts = list(map(as_text, found.values()))
    words = re.compile(rf"\b({pattern})\b", re.IGNORECASE)
    if sum(bool(words.search(text)) for text in texts) >= _LEAST_PERSONAL * len(texts):
        return True
    is_short = np.median(list(map(len, texts))) < _OPENING_CHARS
    return bool(is_short and (tagging.tags.sentiments != NEUTRAL).mean() >= _LEAST_OPINIONS)
