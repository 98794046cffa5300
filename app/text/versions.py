"""The rules in code that a stored pipeline names by its version.

A change that moves an answer needs a new version. Lists that a pipeline stores may change freely.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from app.text.clean import markup
from app.text.clean.edits import EditedText, TextEdit, TextEditor
from app.text.clean.mail import MAIL
from app.text.clean.markup import MASKS, TRANSLATION
from app.text.clean.speakers import SPEAKER_PREFIXES
from app.text.split.forms import BasicSpeller, Speller
from app.text.split.joining import SPELLING, Joiner
from app.text.split.splitting import Kind, Span, split_chunk
from app.text.stored import StoredPipeline, VersionNumber

_NUMBER = re.compile(r"\d[\d.,]*[a-z]{0,2}")


class Splitter(NamedTuple):
    """Text to spans: first edits to the whole, then each chunk between white space by itself."""

    editor: TextEditor
    joiner: Joiner | None
    numbers: frozenset[str] = frozenset()  # split as words while their phrases are learned

    def split(self, chunk: str) -> Iterator[Span]:
        spans = split_chunk(chunk, self.joiner.mask if self.joiner else str)
        if not self.numbers:
            return spans
        return ((a, b, Kind.WORD if chunk[a:b] in self.numbers else kind) for a, b, kind in spans)

    def with_numbers_of(self, phrases: Iterable[str]) -> "Splitter":
        ignored = (
            chunk[start:end]
            for phrase in phrases
            for chunk in phrase.split()
            for start, end, kind in self.split(chunk)
            if kind is Kind.IGNORED
        )
        return self._replace(numbers=frozenset(filter(_NUMBER.fullmatch, ignored)))

    def prose(self, text: str) -> str:
        return EditedText(text, self.editor).text

    def words(self, text: str) -> list[str]:
        """Return the words of a text as they are written."""
        return [
            chunk[start:end]
            for chunk in self.prose(text).split()
            for start, end, kind in self.split(chunk)
            if kind is Kind.WORD
        ]


@dataclass(frozen=True, eq=False)
class Version:
    number: VersionNumber
    speller: type[BasicSpeller]
    markup: Sequence[TextEdit]
    mail: Sequence[TextEdit] = ()  # these go with `strip_boilerplate`
    spelling: Sequence[TextEdit] = ()

    def splitter(self, strips_boilerplate: bool, hyphens: Mapping[str, bool]) -> Splitter:
        joiner = Joiner(hyphens) if self.number > 1 else None
        return Splitter(_editor(self, strips_boilerplate), joiner)


@cache
def _editor(version: Version, strips_boilerplate: bool) -> TextEditor:
    mail = version.mail if strips_boilerplate else ()
    return TextEditor([*version.markup, *mail, *version.spelling])


_FIRST = Version(1, BasicSpeller, [markup.HTML])
_SECOND = Version(2, Speller, [markup.HTML, *markup.LIGHT_MARKUP], MAIL, SPELLING)
LATEST = Version(
    3, Speller, [*MASKS, *_SECOND.markup], [TRANSLATION, SPEAKER_PREFIXES, *MAIL], SPELLING
)
_VERSIONS = {version.number: version for version in (_FIRST, _SECOND, LATEST)}

PLAIN = _SECOND.splitter(False, {})  # for text that belongs to no model
words_of = PLAIN.words


def version_of(stored: StoredPipeline) -> Version:
    return _VERSIONS[stored.version]
