"""Text as the terms that the index holds. Both databases get these, so both find the same rows.

This is a stored format: a change needs a migration that empties the index, as 0008 does.
"""

import re
import unicodedata
from collections.abc import Callable

from app.core.documents import Content

# Characters within a word that nobody sees: soft hyphens, joiners, marks of direction, variation
# selectors, tags and skin tones. Those that enclose a name, such as U+2068, part words instead.
_UNSEEN = re.compile(
    "[\u00ad\u061c\u180b-\u180f\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff"
    "\U0001f3fb-\U0001f3ff\U000e0000-\U000e01ef]"
)
# Accents, optional vowel points, and the stroke that stretches Arabic words.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    "\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]"
)
# In scripts without spaces each character is a term, and a word is a phrase. So is an emoji.
_ALONE = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\u3005-\u3007"
    "\u3040-\u312f\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\U0001f000-\U0001faff"
    "\U00020000-\U0003ffff]"
)
# Unicode takes these apostrophes for letters, and would spell these signs as letters.
_NOT_LETTERS = "\u02b9\u02ba\u02bb\u02bc\u02bd\u02be\u02bf\u2122\u2120"
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"ي": "ی", "ك": "ک"}
)
_NOT_ASCII = re.compile("[^\x00-\x7f][^A-Za-z]*")
_ASCII = bytes(
    ord(chr(code).lower()) if chr(code).isalnum() else ord(" ") for code in range(128)
) + bytes(range(128, 256))
# A number is a term of its own, so that `500` finds Rs500, and `smith` finds smith85.
_NUMBER = re.compile(rb"([0-9][0-9]*)")
# C++ and C# are not C. Their signs become letters that hardly any text has.
_SIGNS = {"++": "\u2c7e", "#": "\u2c7f"}
_SIGN = re.compile(r"(?<=\b[A-Za-z])(?:\+\+|#)(?![A-Za-z])", re.ASCII)


def terms_of(content: Content) -> str:
    """Return the terms in order, in lower case and without accents, with spaces between."""
    text = content if isinstance(content, str) else " ".join(content)
    if "#" in text or "++" in text:
        text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _with_word_breaks(run[0]).translate(_FOLDING), text)
    return b" ".join(_NUMBER.split(text.encode().translate(_ASCII))).decode()


def words_of(text: str) -> list[str]:
    """Return the words in lower case, but with their accents, which a stemmer needs."""
    return _with_word_breaks(text).lower().split()


def _with_word_breaks(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_BREAKING))


def _break_at(character: str) -> str:
    """Put spaces at a word break, before NFKC can join a name to its footnote or sign."""
    category = unicodedata.category(character)
    if _UNSEEN.match(character):
        return ""
    if category[0] in "PZ" or category in ("Cc", "Cf", "Sk") or character in _NOT_LETTERS:
        return " "
    if category[0] in "LM" or category == "Nd" or character.lower() != character.upper():
        return character
    return f" {character} "


def _fold(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    # An unassigned character is most likely an emoji that is newer than this Python.
    if category == "Cn" or (_ALONE.match(character) and category[0] != "P"):
        return f" {character} "
    if category[0] not in "LMN" or character in _NOT_LETTERS:
        return " "
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", character.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


class _LazyTable(dict[int, str]):
    """A table for `str.translate` that fills on demand, since Unicode is too large to list."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        self[code] = self._replace(chr(code))
        return self[code]


_BREAKING, _FOLDING = _LazyTable(_break_at), _LazyTable(_fold)
