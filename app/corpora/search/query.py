"""What a person typed into a search box, as terms. Only quotes and a final `*` mean anything."""

import re
from typing import NamedTuple

from app.core.documents import Content
from app.corpora.search.forms import Forms, english_forms, may_go_on
from app.corpora.search.terms import terms_of, words_of
from app.text.split.forms import has_snowball_stemmer

MAX_QUERY_CHARS = 200

_QUOTES = '"“”„«»「」'
_PART = re.compile(rf"[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|[^\s{_QUOTES}，、。]+")
_STARRED = re.compile(r"[^*]*[^*\x00-/:-@\[-`{-~]\*")


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    is_open: bool = False  # its last term may go on


class Wanted(NamedTuple):
    """One word or quotation. A row has it if it has one of `phrases`, or one of `forms`."""

    phrases: list[Phrase]
    forms: Forms | None = None

    @property
    def possible(self) -> list[Phrase]:
        """A row that has none of these need not be read."""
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
    """Decides by a row's own text, for where the index cannot."""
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
        return Wanted([Phrase((form,)) for form in english_forms(term)])
    itself = [Phrase((term,), may_go_on(term, language))]
    if language == "en" or not has_snowball_stemmer(language):
        return Wanted(itself)
    word = next((word for word in words_of(written) if terms_of(word).strip() == term), term)
    return Wanted(itself, Forms(word, language))
