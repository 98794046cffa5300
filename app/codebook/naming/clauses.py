"""A text as clauses of words, each with the part that it may play in a name."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from app.core.documents import Content
from app.text.language.function_words import negators, particles
from app.text.language.stop_words import stop_list
from app.text.pipeline import TextPipeline, Token
from app.text.split.forms import storable

# English stop words that may stand inside a name. With any, "long does a transfer" would be one.
_ENGLISH_LINKS = (
    "a an the my our your of for to in on at by with from into and is are was were has have be been"
)
# Not stop words, and yet they only lead up to the point: "need to change".
_ENGLISH_LEAD_INS = "need needs needed help able possible wondering"
# What follows these is in a question's order: "did the app deny my top up".
_ENGLISH_QUESTIONS = "do does did will would can could should which"
_NUMBER = re.compile(r"\d+|two|three|four|five|six|seven|eight|nine|ten", re.IGNORECASE)
# In other languages, articles and prepositions are told from the rest of the list by their length.
_LINK_CHARS = 3
_MAX_SUBJECT = 5  # words from a negator to its verb
_BETWEEN_WORDS = re.compile(r"[ \xa0]{0,2}|[-/]")


class Part(Enum):
    CONTENT = auto()
    NEGATOR = auto()
    PARTICLE = auto()  # may end a name: "top up"
    LINK = auto()  # only inside one: "lost my card"
    QUESTION = auto()
    NUMBER = auto()  # in no name, though what follows may be nothing without it: "star hotel"
    OTHER = auto()


class ClauseWord(NamedTuple):
    written: str
    gap: str  # what is written before it
    key: int | str  # the same for all forms of a word
    part: Part
    senses: tuple[int, ...] = ()  # its words of the vocabulary; `~word` for one that is denied

    @property
    def is_denied(self) -> bool:
        return bool(self.senses) and self.senses[-1] < 0


Clause = list[ClauseWord]


class ClauseReader:
    def __init__(self, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        language = pipeline.settings.language or ""
        self._roles = roles = negators(language)
        self._particles = particles(language)
        # The language's list counts even if the model was trained without it.
        listed = stop_list(language)
        links = [word for word in listed if len(word) <= _LINK_CHARS]
        questions = []
        if language == "en":
            questions = _ENGLISH_QUESTIONS.split()
            listed, links = listed.union(_ENGLISH_LEAD_INS.split()), _ENGLISH_LINKS.split()
        self._parts = {
            **dict.fromkeys(listed, Part.OTHER),
            **dict.fromkeys(self._particles, Part.PARTICLE),
            **dict.fromkeys(questions, Part.QUESTION),
            **dict.fromkeys(links, Part.LINK),
            **{word: Part.NEGATOR for word, role in roles.items() if role != "determiner"},
        }
        self._kept_whole = {pipeline.stored.stems[join.stem] for join in pipeline.stored.joins}
        self._words: dict[tuple[str, str, int], list[ClauseWord]] = {}

    def read(self, content: Content) -> list[Clause]:
        return [self._with_denials(clause) for clause in self._clauses(content) if clause]

    def _clauses(self, content: Content) -> Iterator[Clause]:
        text = content if isinstance(content, str) else " ".join(content)
        clause: Clause = []
        end = 0
        for token in self._pipeline.tokens(content):
            gap, end = text[end : token.start], token.end
            if token.kind == "ignored" or (gap != " " and not _BETWEEN_WORDS.fullmatch(gap)):
                yield clause
                clause = []
            if token.kind != "known" and _NUMBER.fullmatch(token.text):
                clause.append(ClauseWord(token.text, gap, "0", Part.NUMBER))
            elif token.kind != "ignored":
                key = token.text, gap, token.word
                if key not in self._words:
                    self._words[key] = [self._word(token, gap)]
                    is_learned = " " in token.text and token.word not in self._kept_whole
                    if isinstance(content, str) and is_learned:
                        self._words[key] = self._taken_apart(*self._words[key])
                clause += self._words[key]
        yield clause

    def _taken_apart(self, phrase: ClauseWord) -> list[ClauseWord]:
        """Split a learned phrase into its words, since a name may hold only some of them."""
        pieces = phrase.written.split()
        tokens = self._pipeline.tokens(", ".join(pieces))
        if [token.text for token in tokens if token.kind in ("known", "stop")] != pieces:
            return [phrase]
        words = [self._word(token, " " if n else phrase.gap) for n, token in enumerate(tokens)]
        is_one_word = words[0].senses and words[-1].key in self._particles  # "top up", "log in"
        return [phrase] if is_one_word else words

    def _word(self, token: Token, gap: str) -> ClauseWord:
        written, gap = storable(" ".join(token.text.split())), " " if gap.isspace() else gap
        form = written.casefold().replace("’", "'")
        if form in self._parts or token.kind != "known":
            part = self._parts.get(form, Part.OTHER)
            return ClauseWord(written, gap, form, part)
        usual = self._pipeline.words[token.word]
        if usual.lower() == written:
            written = usual  # "PIN", however carelessly typed
        phrase = self._pipeline.compounds.get(token.word)
        senses = phrase.parts if phrase and phrase.parts else (token.word,)
        return ClauseWord(written, gap, token.word, Part.CONTENT, senses)

    def _with_denials(self, clause: Clause) -> Clause:
        """Mark the denied words.

        A name must never lose a negation, even if the model reads none.
        """
        for at, word in enumerate(clause):
            if word.part is Part.NEGATOR and (target := self._denied_by(clause, at)) is not None:
                senses = clause[target].senses
                clause[target] = clause[target]._replace(senses=(*senses, ~senses[0]))
        return clause

    def _denied_by(self, clause: Clause, at: int) -> int | None:
        roles = [self._roles.get(str(word.key)) for word in clause[at : at + 2]]
        steps = (1, 2, 3) if roles[0] == "next" else (1, -1, 2, -2)
        places = (at + step for step in steps if 0 <= at + step < len(clause))
        target = next((place for place in places if clause[place].senses), None)
        if target and roles[1:] == ["determiner"]:  # "isn't my new card working"
            while target + 1 < min(len(clause), at + _MAX_SUBJECT) and clause[target + 1].senses:
                target += 1
        return target
