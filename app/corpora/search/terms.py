"""Text as the terms that the index holds. Both databases get these, so both find the same rows.

This is a stored format: SQLite takes a row out of its index only if given the same terms again.
Hence the frozen Unicode tables, which no upgrade of Python changes.
"""

import re
from unicodedata import ucd_3_2_0 as unicode

from app.core.documents import Content

# Accents, optional vowel points, variation selectors and skin tones.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d"
    "\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]"
)
# In scripts without spaces each character is a term, and a word is a phrase. So is an emoji.
_ALONE = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u2b00-\u2bff\u3040-\u30ff\u3400-\u9fff"
    "\U0001f000-\U0001faff\U00020000-\U0003ffff]"
)
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ي": "ی", "ك": "ک"}
_NOT_ASCII = re.compile("[^\x00-\x7f][^A-Za-z]*")
_ASCII = bytes(
    ord(chr(code).lower()) if chr(code).isalnum() else ord(" ") for code in range(128)
) + bytes(range(128, 256))
# C++ and C# are not C. Their signs become letters that no text has after folding.
_SIGNS = {"++": "\u2c7e", "#": "\u2c7f"}
_SIGN = re.compile(r"(?<=\b[A-Za-z])(?:\+\+|#)(?![A-Za-z])", re.ASCII)


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicode.category(character)
        if _IGNORED.match(character):
            folded = ""
        elif _ALONE.match(character) and category[0] != "P":
            folded = f" {character} "
        elif category == "Cn":  # newer than the tables
            return character
        elif category == "Nd":
            folded = str(unicode.decimal(character))
        elif category[0] in "LMN":
            folded = character.casefold()
        else:
            folded = " "
        self[code] = _PLAIN.get(folded, folded)
        return self[code]


_FOLDING = _Folding()


def terms_of(content: Content) -> str:
    """In order, in lower case and without accents, parted by spaces."""
    text = content if isinstance(content, str) else " ".join(content)
    if "#" in text or "++" in text:
        text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    if not text.isascii():
        text = _NOT_ASCII.sub(_fold, text)
    return text.encode().translate(_ASCII).decode()


def _fold(run: re.Match[str]) -> str:
    return unicode.normalize("NFC", unicode.normalize("NFKD", run[0]).translate(_FOLDING))
