"""What a person typed into a search box, as terms. Only quotes and a final `*` mean anything."""

import re
import unicodedata
from itertools import takewhile
from typing import NamedTuple

import Stemmer

from app.corpora.search.terms import terms_of
from app.text.forms import has_snowball_stemmer
from app.text.languages import NAMES

MAX_QUERY_CHARS = 200

_QUOTES = '"“”„«»「」'
_PART = re.compile(rf"[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|[^\s{_QUOTES}，、。]+")
_STARRED = re.compile(r"[^*]*[^\W_]\*")
_ENGLISH_ENDINGS = ("", "e", "s", "es", "ed", "ing", "ings", "y", "ies", "ied", "ly")
_SHORTEST_BEGINNING = 4  # letters; fewer would begin too many other words


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    is_open: bool = False  # its last term may go on


# A row must have one phrase of each list.
Query = list[list[Phrase]]


def parse_query(text: str, language: str) -> Query:
    query: Query = []
    for part in _PART.finditer(text):
        if not (terms := tuple(terms_of(part[0]).split())):
            continue
        if part["quoted"] is not None:
            choices = [Phrase(terms)]
        elif _STARRED.fullmatch(part[0]):
            choices = [Phrase(terms, is_open=True)]
        elif len(terms) > 1 or any(map(str.isdigit, terms[0])):
            choices = [Phrase(terms)]
        elif language == "en":
            choices = [Phrase((form,)) for form in _english_forms(terms[0])]
        else:
            choices = [_beginning(part[0], terms[0], language)]
        if choices not in query:
            query.append(choices)
    return query


def _english_forms(word: str) -> list[str]:
    """Spelled out, since as a beginning "fee" would find "feel"."""
    stemmer = Stemmer.Stemmer("english", 0)
    stem = stemmer.stemWord(word)
    starts = {stem, stem + stem[-1], *(word[: len(word) - cut] for cut in range(5))} - {""}
    forms = {start + ending for start in starts for ending in _ENGLISH_ENDINGS}
    return sorted({word} | {form for form in forms if stemmer.stemWord(form) == stem})


def _beginning(written: str, term: str, language: str) -> Phrase:
    """Other languages have too many endings to list, and many join words into one."""
    stem = term
    if has_snowball_stemmer(language):  # a stemmer needs the accents
        stemmer = Stemmer.Stemmer(NAMES[language].lower(), 0)
        stem = terms_of(stemmer.stemWord(re.sub(r"^\W+|[,.;:!?)]+$", "", written).lower())).strip()
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(term, stem, strict=False))
    beginning = term[: max(len(list(shared)), _SHORTEST_BEGINNING)]
    n_letters = len(unicodedata.normalize("NFD", beginning))  # a Korean syllable has several
    return Phrase((beginning,), is_open=n_letters >= _SHORTEST_BEGINNING)
