"""What a column's name says about the numbers in it."""

import re
from typing import Literal

Kind = Literal["score", "duration", "weight", "price", "amount", "code"]

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
# The first that fits counts, so "Rate the delivery time" is a score.
_KINDS: dict[Kind, str] = {
    "weight": r"weight|\bwg?t\b|gewicht|poids|\bpeso|pond[eé]ra",
    "score": r"rating|score|satisf|recommend|likely|bewertung|zufrieden|puntua|valora|calific|оценк"
    r"|评分|^rate\b|\b(you rate|scale|agree|nps|csat|ces|stars?|sterne|notes?|nota)\b",
    "duration": r"\b(hours?|hrs|minut\w+|mins|days|time|stunden|horas|heures)\b|duration|dauer",
    "price": r"[$€£¥₹]|\b(prices?|costs?|amount|fees?|spen[dt]|paid|mrr|usd|eur|gbp|preis|prix)\b",
    "amount": r"\b(how many|(number|no|nr)\.? of|count|num|qty|quantity|total|change|anzahl)\b",
    "code": r"\b(id|no|nr|code|zip|postcode|phone|year|month|week|quarter|wave|version)\b",
}
_CODE_WORDS = 3  # a longer name is a question, in which "month" says nothing of the answers
_ENDS_AT_TEN = re.compile(r"\bnps\b|(\bof|\bto|\bbis|[-–/]) ?10\b")


def kind_of(name: str) -> Kind | None:
    words = _as_words(name)
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), None)
    return None if kind == "code" and len(words.split()) > _CODE_WORDS else kind


def ends_at_ten(name: str) -> bool:
    """Whether it names a scale that runs to 10."""
    return bool(_ENDS_AT_TEN.search(_as_words(name)))


def _as_words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).casefold()
