"""Who speaks in a chat, and the prefixes that say so in a transcript, such as "Agent:"."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto

from app.text.clean.edits import TextEdit


class Side(Enum):
    BOT = auto()
    AGENT = auto()
    CUSTOMER = auto()


# Stored models depend on these words, since they ignore such prefixes.
_ROLES = {
    Side.BOT: "bot chatbot system assistant automation autoreply trigger ivr robot sistema système",
    Side.AGENT: "agent operator support admin advisor adviser representative rep teammate outbound "
    "outgoing agente berater mitarbeiter conseiller atendente operatore medewerker оператор",
    Side.CUSTOMER: "customer visitor user client caller guest contact lead human inbound incoming "
    "kunde cliente usuario utilisateur klant клиент",
}
_SIDES = {word: side for side, words in _ROLES.items() for word in words.split()}
_MIN_TURNS, _MAX_SPEAKERS = 3, 6

_CLOCK = r"[\[(]?\d[\d/.,: -]{2,22}(?:[AaPp][Mm])?[\])]?"
_NAME = r"[^\W\d_a-z][\w'’.-]{0,24}+"
_ROLE = "|".join(_SIDES)
_PREFIX = re.compile(
    rf"""
    (?: ^[ \t>*]{{0,9}}+ (?:{_CLOCK}[ -]{{1,3}})?
        (?P<speaker> {_NAME}(?:[ ]{_NAME}){{0,2}} | (?i:{_ROLE}) )
      | (?<=[ |]) (?P<role> (?![a-z]) (?i:{_ROLE}) ) )
    (?P<aside> [ ]?[(\[][^()\[\]\n]{{1,30}}+[)\]] )? \*{{0,2}} : (?=[\s*])
    """,
    re.VERBOSE | re.MULTILINE,
)
_REVERSED_WORD = re.compile(r":(?<=[\s*]:)\*{0,2}+(?:[)\]][^(\[\n]{1,30}+[(\[] ?)?([\w'’.-]++)")


def side_of(speaker: str) -> Side | None:
    """Return the first `Side` that fits, so "Customer Support" is an agent."""
    sides = {_SIDES.get(word) for word in re.findall(r"[^\W\d_]+", speaker.casefold())}
    return next((side for side in Side if side in sides), None)


def is_transcript(text: str) -> bool:
    """Whether prefixes recur or name roles. Those of a form ("Screen: dim") do neither."""
    # The words before its colons rule out most texts, in a tenth of the time of the pattern.
    words = [
        w.casefold()
        for w in _REVERSED_WORD.findall(text[::-1])
        if not w.islower() or w[::-1] in _SIDES
    ]
    if len(words) < 2 or (
        len(set(words)) == len(words) and not any(w[::-1] in _SIDES for w in words)
    ):
        return False
    turns = Counter(prefix["speaker"] or prefix["role"] for prefix in _PREFIX.finditer(text))
    if len(turns) > _MAX_SPEAKERS:
        return False
    has_both_sides = len({*map(side_of, turns)} - {None}) > 1
    return has_both_sides or (turns.total() >= _MIN_TURNS and 1 < len(turns) < turns.total())


def turns_of(text: str, writer: Side | None) -> Iterator[tuple[Side | None, str]]:
    """Yield each turn of a transcript with its speaker. Any other text is one turn by `writer`."""
    prefixes = list(_PREFIX.finditer(text)) if is_transcript(text) else []
    side, start = None if prefixes else writer, 0
    for prefix in prefixes:
        yield side, text[start : prefix.start()]
        side, start = side_of(prefix[0]), prefix.end()
    yield side, text[start:]


SPEAKER_PREFIXES = TextEdit((": ", ":\n", ":*"), _PREFIX, applies=is_transcript)
