"""A word as written, to its spelling (for display), its form (without case) and its stem."""

import html
import re
import threading
import unicodedata

import Stemmer

from app.text.language.languages import NAMES

_TIDY = str.maketrans("’‘ʼ", "'''", "\xad\u200b\u200e\u200f\u2060\ufeff\u0640")
_ELISIONS = "l|d|j|m|n|s|t|c|qu|jusqu|lorsqu|puisqu|un|all|dall|dell|nell|sull|quest|quell"
_POSSESSIVE = re.compile("(?<=.)'s$", re.IGNORECASE)
_ELISION = re.compile(f"^(?:{_ELISIONS})'(?=.)|(?<=.)'s$", re.IGNORECASE)
_CLITICS = {"fr": _ELISION, "it": _ELISION, "ca": _ELISION, "tr": re.compile("(?<=..)'.*")}
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_FIRST_IDEOGRAPH, _LAST_IDEOGRAPH = "\u3400", "\u9fff"


class BasicSpeller:
    """One language's rules, as in version 1. Thread-safe."""

    def __init__(self, language: str, stem: bool) -> None:
        self._is_turkish = language == "tr"
        self._is_russian = language == "ru"
        self._clitic = _CLITICS.get(language, _POSSESSIVE)
        self._algorithm = (
            NAMES[language].lower() if stem and has_snowball_stemmer(language) else None
        )
        self._local = threading.local()

    def spelling(self, written: str) -> str:
        """The word without what differs only by encoding, or by a possessive or an elision."""
        if written.isascii() and written.isalnum():
            return written
        word = html.unescape(written) if "&" in written and ";" in written else written
        word = _compose(storable(word).translate(_TIDY)).strip("_ ")
        if "'" in word:
            word = self._clitic.sub("", word)
        return word + "." if _INITIALS.fullmatch(word) else word or storable(written)

    def form(self, written: str) -> str:
        if written.isascii() and written.isalnum() and not self._is_turkish:
            return written.lower()
        word = self.spelling(written)
        if self._is_turkish:
            word = word.replace("I", "ı")
        if word.isascii():
            return word.lower()
        word = unicodedata.normalize("NFC", word.replace("İ", "i").casefold())
        return word.replace("ё", "е") if self._is_russian else word

    def stem(self, form: str) -> str:
        if self._algorithm is None:
            return form
        if not hasattr(self._local, "stemmer"):  # a stemmer has state
            self._local.stemmer = Stemmer.Stemmer(self._algorithm, 0)
        return self._local.stemmer.stemWord(form) or form


def has_snowball_stemmer(language: str) -> bool:
    return NAMES[language].lower() in Stemmer.algorithms()


def is_fragment(form: str) -> bool:
    """Whether this is one letter, or a Japanese ending: neither means much outside a phrase."""
    if len(form) == 1:
        return form < _FIRST_IDEOGRAPH
    return len(form) == 2 and is_hiragana(form)


def is_hiragana(form: str) -> bool:
    return all("\u3041" <= character <= "\u309f" for character in form)


def is_ideograph(form: str) -> bool:
    return len(form) == 1 and _FIRST_IDEOGRAPH <= form <= _LAST_IDEOGRAPH


def storable(text: str) -> str:
    """The text without NUL and lone surrogates, which JSON files and databases refuse."""
    return _UNSTORABLE.sub("\ufffd", text)


def _compose(word: str) -> str:
    # Compatibility forms would take the Thai and Lao vowel "am" apart.
    is_thai = "\u0e33" in word or "\u0eb3" in word
    return unicodedata.normalize("NFC" if is_thai else "NFKC", word)
