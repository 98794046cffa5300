"""What a person typed into a search box, as terms. Only quotes and a final `*` mean anything.

A word also finds its other forms: "charged" finds "charges", and "Karten" finds "Karte".
"""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import Stemmer

from app.core.documents import Content
from app.corpora.search.terms import terms_of, words_of
from app.text.language.languages import NAMES
from app.text.split.forms import has_snowball_stemmer

MAX_QUERY_CHARS = 200

_QUOTES = '"“”„«»「」'
_PART = re.compile(rf"[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|[^\s{_QUOTES}，、。]+")
_STARRED = re.compile(r"[^*]*[^*\x00-/:-@\[-`{-~]\*")

_ENGLISH_ENDINGS = ("", "e", "s", "es", "ed", "ing", "ings", "y", "ies", "ied", "ly")
# What a stemmer takes off the front of a word.
_PREFIXES = {
    "nl": "ge",
    "id": "di ke me mem men meng meny pe pem pen peng peny per ber ter diper memper",
    "ar": "ال و وال ب بال ل لل ف ك",
}
# These languages write no compounds, so a longer word that starts with a word is another word.
_WITHOUT_COMPOUNDS = ("en", "es", "fr", "it", "pt", "ca", "ro", "id")
_SHORTEST_START = 4  # letters; fewer would begin too many other words
_SHORTEST_STEM = 3
_REMEMBERED_TOKENS = 100_000


class Forms:
    """The words with a word's stem, in a language that has too many endings to list.

    The index finds the rows that have one of `starts`. A stem also starts unrelated words, and the
    index has no accents, so only a row's text tells whether it has a form.
    """

    def __init__(self, word: str, language: str) -> None:
        self._stemmer = Stemmer.Stemmer(NAMES[language].lower(), 0)
        self._term, self._stem = self._term_and_stem(word)
        self._is_open = _matches_longer_words(self._term, language)
        # A stemmer may cut too much, and a stem may be a word with a shorter stem. So all that lies
        # between the word and its stem counts as a stem too.
        cuts = (self._term[:n] for n in range(len(self._term)))
        self._wanted = {self._term, self._stem, *(cut for cut in cuts if self._stem in cut)}
        if language == "de":  # whose stemmer leaves the t of fehlt and fehlten
            self._wanted.add(f"{self._stem}t")
        self.starts = _starts(self._term, self._stem, language)
        self._is_in_token = lru_cache(_REMEMBERED_TOKENS)(self._look_in_token)

    def are_in(self, text: str) -> bool:
        return any(map(self._is_in_token, text.split()))

    def _look_in_token(self, token: str) -> bool:
        for term in terms_of(token).split():
            if term == self._term or (self._is_open and term.startswith(self._term)):
                return True
            if term.startswith(self.starts) and any(map(self._is_form, words_of(token))):
                return True
        return False

    def _is_form(self, word: str) -> bool:
        term, stem = self._term_and_stem(word)
        if not term.startswith(self.starts):
            return False
        return bool({term, stem} & self._wanted) or self._differs_in_ending(term)

    def _differs_in_ending(self, term: str) -> bool:
        """Whether only a short ending differs. Stemmers miss some, above all without accents."""
        shared = _shared_start(term, self._term)
        n_left = max(len(term), len(self._term)) - len(shared)
        is_short = (len(shared) >= 5 and n_left <= 2) or (len(shared) >= 7 and n_left <= 3)
        return is_short and self._stem in shared

    def _term_and_stem(self, word: str) -> tuple[str, str]:
        return terms_of(word).strip(), terms_of(self._stemmer.stemWord(word)).strip()


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    is_open: bool = False  # its last term may go on


class Wanted(NamedTuple):
    """One word or quotation. A row has it if it has one of `phrases`, or one of `forms`."""

    phrases: list[Phrase]
    forms: Forms | None = None

    @property
    def possible(self) -> list[Phrase]:
        """The phrases of which a matching row must have one, so other rows need not be read."""
        starts = self.forms.starts if self.forms else ()
        return self.phrases + [Phrase((start,), is_open=True) for start in starts]


# A row must have all of them.
Query = list[Wanted]


def parse_query(text: str, language: str) -> Query:
    query: Query = []
    for part in _PART.finditer(text):
        if not (terms := tuple(terms_of(part[0]).split())):
            continue
        if part["quoted"] is not None:
            wanted = Wanted([Phrase(terms)])
        elif _STARRED.fullmatch(part[0]):
            wanted = Wanted([Phrase(terms, is_open=True)])
        elif len(terms) > 1 or terms[0].isdigit():
            wanted = Wanted([Phrase(terms)])
        else:
            wanted = _word(part[0], terms[0], language)
        if all(wanted.phrases != earlier.phrases for earlier in query):
            query.append(wanted)
    return query


def matches(query: Query, content: Content) -> bool:
    """Decide by a row's own text, for the rows that the index cannot decide."""
    text, terms = content if isinstance(content, str) else " ".join(content), ""
    for phrases, forms in query:
        if forms:
            is_found = forms.are_in(text)
        else:
            terms = terms or f" {' '.join(terms_of(text).split())} "
            is_found = any(f" {' '.join(p.terms)}{' ' * (not p.is_open)}" in terms for p in phrases)
        if not is_found:
            return False
    return True


def _word(written: str, term: str, language: str) -> Wanted:
    if language == "en" and term.isascii():
        return Wanted([Phrase((form,)) for form in _english_forms(term)])
    itself = [Phrase((term,), _matches_longer_words(term, language))]
    if language == "en" or not has_snowball_stemmer(language):
        return Wanted(itself)
    word = next((word for word in words_of(written) if terms_of(word).strip() == term), term)
    return Wanted(itself, Forms(word, language))


def _english_forms(word: str) -> list[str]:
    """List a word's forms. English has so few endings that the index alone can find them."""
    stemmer = Stemmer.Stemmer("english", 0)
    stem = stemmer.stemWord(word)
    starts = {stem, stem + stem[-1], *(word[: len(word) - cut] for cut in range(5))} - {""}
    forms = {start + ending for start in starts for ending in _ENGLISH_ENDINGS}
    return sorted({word} | {form for form in forms if stemmer.stemWord(form) == stem})


def _matches_longer_words(term: str, language: str) -> bool:
    """Whether longer words that start with it are found too."""
    letters = unicodedata.normalize("NFD", term)  # a Korean syllable has several
    is_korean = "\u1100" <= letters[0] <= "\u11ff"  # which joins particles to every name
    return len(letters) >= _SHORTEST_START and (is_korean or language not in _WITHOUT_COMPOUNDS)


def _starts(term: str, stem: str, language: str) -> tuple[str, ...]:
    """Return how a word's forms may start, or nothing if its stem is too short to tell."""
    if len(stem) < _SHORTEST_STEM or " " in stem:
        return ()
    # A stemmer may respell a word, as it gives lees for lezen.
    shared = _shared_start(term, stem)
    own = shared if len(shared) >= _SHORTEST_STEM else term[: max(len(stem), len(term) - 3)]
    prefixes = ["", *_PREFIXES.get(language, "").split()]
    return tuple(sorted({prefix + start for prefix in prefixes for start in (stem, own)}))


def _shared_start(one: str, other: str) -> str:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return one[: len(list(alike))]
