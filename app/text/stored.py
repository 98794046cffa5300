"""The stored form of a pipeline. Model files hold it, so every version must stay readable."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_serializer,
    model_validator,
)

from app.text.options import Preprocessing

# What a stem or phrase counts as, if not as a word of the vocabulary.
STOP = -1
UNKNOWN = -2

MAX_PHRASE_WORDS = 8
STOP_MARK = " "  # a stop word's stem, which only phrases need, is this and its form
OWN_MARK = "\t"  # opens the stem of a word that is not stemmed, or of a phrase that is kept
NUMBER_MARK = STOP_MARK + OWN_MARK  # opens that of a number, which is ignored outside a join
_LATER_SETTINGS = ("keep_phrases", "synonyms", "no_stem", "drop_inherited")  # these may be unset

Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$")]
Outcome = Annotated[int, Field(ge=UNKNOWN)]
VersionNumber = Literal[1, 2, 3]
Hash = Annotated[int, Field(ge=-(2**63), lt=2**63)]
WordId = Annotated[int, Field(ge=0)]
# Which word a negator denies. A determiner after one puts a subject in between.
Role = Literal["next", "next_or_previous", "previous_or_next", "determiner"]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Phrase(_Record):
    stems: list[Text] = Field(min_length=2, max_length=MAX_PHRASE_WORDS)
    word: Outcome


class Join(_Record):
    """Words that the caller wants as one, which they become before phrases are matched."""

    stems: list[Text] = Field(min_length=2, max_length=MAX_PHRASE_WORDS)
    stem: Text


class Negation(_Record):
    of: WordId
    word: WordId


class StoredHead(BaseModel):
    """As much of a `StoredPipeline` as is needed to show a model's words."""

    settings: Preprocessing
    words: list[str]


class StoredPipeline(_Record):
    # Names the rules in code too: how text is split, folded and matched. See `versions.py`.
    version: VersionNumber
    settings: Preprocessing  # `stop_words` is the list of forms in force
    verbatim: bool  # learned from ready-made tokens alone: each word is its own stem, case and all
    words: list[Text]
    stems: dict[Text, Outcome]
    forms: dict[Text, Text]  # every form seen in training, of those stems
    phrases: list[Phrase]
    boilerplate: list[Hash]  # see `passages.py`
    # From version 2. The defaults are what version 1 does.
    short_texts: bool = False  # then phrases with stop words, and negations, are learned
    phrases_beside: bool = False  # a phrase counts beside its words, not in their place
    negators: dict[Text, Role] = {}  # by form
    negations: list[Negation] = []
    hyphens: dict[Text, bool] = {}  # pairs that are one word, or two, against the general rule
    non_answers: list[Text] = []  # each is forms with spaces between
    # From version 3.
    telling: list[Text] = []  # stop words that are unknown words in a text that has no other
    # In any version, from the caller's lists.
    synonyms: dict[Text, Text] = {}  # a stem, to the one of `stems` that it counts as
    joins: list[Join] = []

    def phrase_parts(self) -> dict[int, tuple[int, ...]]:
        """Each phrase of the vocabulary, with those of its words that are in it too."""
        phrases = {phrase.word: phrase.stems for phrase in self.phrases if phrase.word >= 0}
        return {
            word: tuple(n for stem in stems if (n := self.stems[stem]) >= 0 and n not in phrases)
            for word, stems in phrases.items()
        }

    def parts_beside(self) -> dict[int, tuple[int, ...]]:
        """Return the phrases whose words are counted too, each with those words."""
        parts = self.phrase_parts() if self.phrases_beside else {}
        return {phrase: words for phrase, words in parts.items() if words}

    def retired_words(self) -> list[int]:
        """Return the inherited words that no text counts any more, as after a new stop word."""
        live = {*self.stems.values(), *(phrase.word for phrase in self.phrases)}
        live.update(negation.word for negation in self.negations if negation.of in live)
        return [word for word in range(len(self.words)) if word not in live]

    @field_serializer("stems", "forms")
    def _sorted(self, table: dict[str, Any]) -> dict[str, Any]:
        """Sort a table, since the order of training would spell out its first documents."""
        return dict(sorted(table.items()))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        unset = [name for name, value in self.settings if value is None]
        if unset := [name for name in unset if name not in _LATER_SETTINGS]:
            raise ValueError(f"settings lack {', '.join(unset)}")
        if not isinstance(self.settings.stop_words, list):
            raise ValueError("settings.stop_words is not a list")
        if len(set(self.words)) < len(self.words):
            raise ValueError("a word is listed twice")
        outcomes = [*self.stems.values(), *(phrase.word for phrase in self.phrases)]
        outcomes += [max(negation.of, negation.word) for negation in self.negations]
        if max(outcomes, default=STOP) >= len(self.words):
            raise ValueError("a stem, phrase or negation points past the last word")
        used = {*self.forms.values()} - self.synonyms.keys() | {*self.synonyms.values()}
        used.update(stem for phrase in self.phrases for stem in phrase.stems)
        used.update(stem for join in self.joins for stem in (*join.stems, join.stem))
        if not used <= self.stems.keys():
            raise ValueError("a form or phrase has a stem that is not listed")
        return self
