"""A word as written, to its spelling (for display), its form (without case) and its stem."""

import html
import re
import threading
import unicodedata
from collections.abc import Callable, Mapping

import Stemmer

from app.text.language.languages import NAMES
from app.text.split.joining import ACRONYMS, APOSTROPHES, LETTER_NAMES, LINE_HYPHEN

_TIDY = str.maketrans("’‘ʼ", "'''", "\xad\u200b\u200e\u200f\u2060\ufeff\u0640")
_ELISIONS = "l|d|j|m|n|s|t|c|qu|jusqu|lorsqu|puisqu|un|all|dall|dell|nell|sull|quest|quell"
_POSSESSIVE = re.compile("(?<=.)'s$", re.IGNORECASE)
_ELISION = re.compile(f"^(?:{_ELISIONS})'(?=.)|(?<=.)'s$", re.IGNORECASE)
_CLITICS = {"fr": _ELISION, "it": _ELISION, "ca": _ELISION, "tr": re.compile("(?<=..)'.*")}
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_FIRST_IDEOGRAPH, _LAST_IDEOGRAPH = "\u3400", "\u9fff"

_CAPITALS = ACRONYMS | LETTER_NAMES
_TYPED = str.maketrans(APOSTROPHES + "♯‐‑", "'" * len(APOSTROPHES) + "#--", LINE_HYPHEN)
_IDEOGRAPHS = re.compile("[\u4e00-\u9fff]+")  # no rule changes these
_CONTRACTION = re.compile(r"(?<=.)'(?:ve|ll|d|re|m)(?:'ve)?$", re.IGNORECASE)
_SILENT = re.compile(r"(?<=\w)(?:-(?=\w)|\.(?=js$))|(?<=\d)\((?=[a-z]\)$)|(?<=\d\([a-z])\)$")

_ARABIC_MARKS = "".join(map(chr, range(0x64B, 0x653)))
_PERSIAN = str.maketrans("يىك", "ییک", _ARABIC_MARKS + "\u200c\u0654")
# Letters that keyboards and code pages give in more than one way.
_LETTERS: dict[str, Mapping[int, int | None]] = {
    "ar": str.maketrans("أإآ", "ااا", _ARABIC_MARKS),
    "el": str.maketrans("άέήίόύώϊϋΐΰ", "αεηιουωιυιυ"),
    "fa": _PERSIAN,
    "he": dict.fromkeys(range(0x5B0, 0x5BE)),
    "ro": str.maketrans("şţ", "șț"),
    "ur": _PERSIAN,
}
_TONE_ON_SECOND_VOWEL = re.compile("(o(?=[ae])|(?<!q)u(?=y))(.)([\u0300\u0301\u0303\u0309\u0323])$")

# Case endings, and the polite forms of "do", "become" and "be", which are written onto a noun.
_KOREAN_ENDING = re.compile(
    """(?:(?<=[가-힣a-zA-Z0-9]) (?:을|를|에서|에게|으로|에는|에도)
        | (?<=[가-힣a-zA-Z0-9]{2}) (?:은|는|이|가|에|와|께서|한테|부터|까지|처럼|보다|이랑
            | 입니다|이에요|예요|[합됩]니다|[했됐]습니다|[했됐]어요|되었습니다|되었어요
            | [해돼]요|[하되][고지는면]|[했됐]는데|해서|하기|[할될된]
            | 해주세요|하세요|드립니다|드려요|[하되]나요)
       ) (?:는|도|만|요)? $""",
    re.VERBOSE,
)
_OPEN_SYLLABLES = "".join(map(chr, range(ord("가"), ord("힣"), 28)))  # "차이" is not "차"
# These also end nouns, so they come off only the stem, which nobody sees.
_AFFIXES = {
    "bn": re.compile("(?<=...)(?:গুলো|গুলি|টি|টা|কে|তে|ের|য়ের|ে|র)$"),
    "gu": re.compile("(?<=...)(?:માં|થી|નું|નો|ની|ના|ને)$"),
    "he": re.compile("^[והבלש](?=.{4})"),
    "ko": re.compile(f"(?<=..)[이가의도만로과와들]$|(?<=[^{_OPEN_SYLLABLES}])[이은에]$"),
    "mr": re.compile("(?<=...)(?:ा?(?:मध्ये|साठी|च्या|चा|ची|चे|ला|ने)|ात)$"),
}


class BasicSpeller:
    """One language's spelling rules, as in version 1 of the text rules. It is thread-safe."""

    def __init__(self, language: str, stem: bool) -> None:
        self._is_turkish = language == "tr"
        self._is_russian = language == "ru"
        self._clitic = _CLITICS.get(language, _POSSESSIVE)
        stems = stem and has_snowball_stemmer(language)
        self._algorithm = NAMES[language].lower() if stems else None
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


class Speller(BasicSpeller):
    """The rules since version 2, which add terms, typed contractions and attached particles."""

    def __init__(self, language: str, stem: bool) -> None:
        super().__init__(language, stem)
        self._ending = {"en": _CONTRACTION, "ko": _KOREAN_ENDING if stem else None}.get(language)
        self._affix = _AFFIXES.get(language) if stem else None
        self._fold = _folding(language)

    def spelling(self, written: str) -> str:
        if written.isascii() and written.isalnum():
            return written
        word = super().spelling(written.translate(_TYPED) or written)
        return self._ending.sub("", word) if self._ending else word

    def form(self, written: str) -> str:
        if written.isascii() and written.isalnum():
            return _CAPITALS.get(written) or super().form(written)
        if _IDEOGRAPHS.fullmatch(written):
            return written
        form = _CAPITALS.get(self.spelling(written)) or super().form(written)
        return self._fold(_SILENT.sub("", form)) or form

    def stem(self, form: str) -> str:
        while self._affix and (bare := self._affix.sub("", form)) != form:
            form = bare
        return super().stem(form)


def has_stemmer(language: str) -> bool:
    return language in _AFFIXES or has_snowball_stemmer(language)


def _folding(language: str) -> Callable[[str], str]:
    if language == "vi":
        return _with_tone_on_first_vowel
    if language == "th":
        return lambda form: form.replace("\u0e4d\u0e32", "\u0e33")
    letters = _LETTERS.get(language)
    return (lambda form: form.translate(letters)) if letters else str


def _with_tone_on_first_vowel(form: str) -> str:
    """Move a Vietnamese tone mark to the first vowel, since both "khóa" and "khoá" are in use."""
    moved = _TONE_ON_SECOND_VOWEL.sub(r"\1\3\2", unicodedata.normalize("NFD", form))
    return unicodedata.normalize("NFC", moved)
