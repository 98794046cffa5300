"""What callers may set about text processing, and how a retraining merges their lists of words."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from app.core.errors import Problem, quoted
from app.core.validation import FailsFast
from app.text.language.languages import NAMES, language_code

MAX_ENTRIES = 5_000
StopWord = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
StopWords = Annotated[list[StopWord], Field(max_length=100_000)]
Entries = Annotated[list[StopWord], Field(max_length=MAX_ENTRIES)]
Synonyms = Annotated[dict[StopWord, Entries], Field(max_length=MAX_ENTRIES)]
_MAX_DOCUMENTS = 2**31 - 1


class WordLists(NamedTuple):
    """The fields are those of `Preprocessing`."""

    extra_stop_words: list[str]
    keep_phrases: list[str]
    synonyms: dict[str, list[str]]
    no_stem: list[str]

    def check(self) -> None:
        heads = {_key(word): word for word in self.synonyms}
        owners: dict[str, str] = {}
        for word, spellings in self.synonyms.items():
            for spelling in spellings:
                key = _key(spelling)
                if key in heads and key != _key(word):
                    raise ValueError(
                        f"In `synonyms`, {quoted(spelling)} is a spelling of {quoted(word)} and "
                        "has spellings of its own. List them all under one word"
                    )
                if _key(owner := owners.setdefault(key, word)) != _key(word):
                    raise ValueError(
                        f"In `synonyms`, {quoted(spelling)} is a spelling of both "
                        f"{quoted(owner)} and {quoted(word)}. List it under one"
                    )
        stopped = _keys(self.extra_stop_words)
        for name, texts in ("keep_phrases", self.keep_phrases), ("synonyms", self.spellings):
            if both := [text for text in texts if _key(text) in stopped]:
                raise ValueError(
                    f"{quoted(both[0])} is in both `{name}` and `extra_stop_words`. "
                    "Take it out of one"
                )

    @property
    def spellings(self) -> list[str]:
        return [text for word, others in self.synonyms.items() for text in (word, *others)]

    @property
    def entries(self) -> list[str]:
        """Every word and phrase that the caller wants counted."""
        return [*self.spellings, *self.keep_phrases, *self.no_stem]

    def without(self, texts: Sequence[str]) -> "WordLists":
        """Return a base model's lists without the entries of `drop_inherited`."""
        gone, present = _keys(texts), _keys(self.entries)
        if missing := [text for text in texts if _key(text) not in present]:
            field = "preprocessing.drop_inherited"
            cause = "is not inherited from a base model's phrases, synonyms or unstemmed words"
            faults = [{"field": field, "message": f"{quoted(missing[0])} {cause}."}]
            detail = f"{field}: {faults[0]['message']}"
            raise Problem("invalid_request", detail, field=field, faults=faults)
        return self._replace(
            keep_phrases=_left(self.keep_phrases, gone),
            synonyms=grouped(_groups_left(self.synonyms.items(), gone)),
            no_stem=_left(self.no_stem, gone),
        )

    def over(self, base: "WordLists") -> tuple["WordLists", list[str]]:
        """Return these lists merged with the base's, and the base's entries that they overrule."""
        stopped, wanted = _keys(self.extra_stop_words), _keys([*self.spellings, *self.keep_phrases])
        overruled = [text for text in base.extra_stop_words if _key(text) in wanted]
        overruled += [t for t in (*base.keep_phrases, *base.spellings) if _key(t) in stopped]
        heads = {_key(text): word for word, more in self.synonyms.items() for text in (word, *more)}
        groups = []
        for word, spellings in base.synonyms.items():
            head = heads.get(_key(word), word)  # its spellings follow it into a new group
            overruled += [t for t in spellings if _key(heads.get(_key(t), head)) != _key(head)]
            groups.append((head, spellings))
        gone = _keys(overruled)
        merged = WordLists(
            self.extra_stop_words or _left(base.extra_stop_words, gone),
            distinct([*_left(base.keep_phrases, gone), *self.keep_phrases]),
            grouped([*_groups_left(groups, gone), *self.synonyms.items()]),
            distinct([*base.no_stem, *self.no_stem]),
        )
        return merged, distinct(overruled)


def distinct(texts: Iterable[str]) -> list[str]:
    """Drop blanks, repeats and stray spaces. Case is kept, since "IT" is not "it"."""
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))


def grouped(pairs: Iterable[tuple[str, Sequence[str]]]) -> dict[str, list[str]]:
    """Merge the spellings of each word, however often and in whatever case it is listed."""
    groups: dict[str, tuple[str, list[str]]] = {}
    for word, spellings in pairs:
        groups.setdefault(_key(word), (" ".join(word.split()), []))[1].extend(spellings)
    return {word: others for word, listed in groups.values() if (others := distinct(listed))}


def _left(texts: Iterable[str], gone: set[str]) -> list[str]:
    return [text for text in texts if _key(text) not in gone]


def _groups_left(
    groups: Iterable[tuple[str, list[str]]], gone: set[str]
) -> list[tuple[str, list[str]]]:
    return [(word, _left(spellings, gone)) for word, spellings in groups if _key(word) not in gone]


def _key(text: str) -> str:
    return " ".join(text.casefold().split())


def _keys(texts: Iterable[str]) -> set[str]:
    return set(map(_key, texts))


class Preprocessing(FailsFast):
    """How text becomes words. What is left out is chosen to suit the corpus."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: str | None = Field(
        default=None,
        description="An ISO 639-1 code such as `de`, or `und` for no language's stop words and "
        "stems. Left out, or `auto`, it is detected.",
        examples=["en"],
    )
    stem: bool | None = Field(
        default=None, description="Count the forms of a word as one. On by default."
    )
    stop_words: bool | StopWords | None = Field(
        default=None,
        description="`true` (the default) for the lists of the corpus's languages, `false` for "
        "none, or a list to use in their place.",
    )
    extra_stop_words: StopWords | None = Field(
        default=None, description="More words or phrases to leave out, in all their forms."
    )
    keep_phrases: Entries | None = Field(
        default=None,
        description="Phrases to count as one word, stop words and all. A retraining adds to its "
        "base's, as it does to `synonyms` and `no_stem`.",
        examples=[["cost of living"]],
    )
    synonyms: Synonyms | None = Field(
        default=None,
        description="From a word or phrase to its other spellings, which all count as it.",
        examples=[{"refund": ["reimbursement", "money back"]}],
    )
    no_stem: Entries | None = Field(
        default=None,
        description="Words to count apart from others of their stem.",
        examples=[["housing"]],
    )
    drop_inherited: Entries | None = Field(
        default=None,
        description="In a retraining, entries of the base's `keep_phrases`, `synonyms` and "
        "`no_stem` to do without. A word of `synonyms` takes its spellings with it.",
        exclude_if=lambda entries: entries is None,  # a trained model has only what is left
    )
    phrases: bool | None = Field(
        default=None, description="Count frequent phrases as one word. On by default."
    )
    strip_boilerplate: bool | None = Field(
        default=None,
        description="Ignore signatures and other passages that many documents repeat. "
        "On by default.",
    )
    min_df: int | float | None = Field(
        default=None,
        description="Drop words in fewer documents than this: a count, or a share below 1. "
        "The default grows with the corpus, from 1 to 5.",
    )
    max_df: int | float | None = Field(
        default=None,
        description="Drop words in more documents than this: a share up to 1, or a count above 1.",
    )
    max_vocabulary: int | None = Field(
        default=None,
        ge=1,
        le=_MAX_DOCUMENTS,
        description="Keep at most this many words, those in the most documents.",
    )

    @property
    def word_lists(self) -> WordLists:
        return WordLists(
            self.extra_stop_words or [],
            self.keep_phrases or [],
            self.synonyms or {},
            self.no_stem or [],
        )

    def model_post_init(self, context: Any, /) -> None:
        if self.keep_phrases or self.synonyms:
            self.word_lists.check()

    @field_validator("keep_phrases", "no_stem", "drop_inherited")
    @classmethod
    def _distinct(cls, value: list[str] | None) -> list[str] | None:
        return value and distinct(value)

    @field_validator("synonyms")
    @classmethod
    def _grouped(cls, value: dict[str, list[str]] | None) -> dict[str, list[str]] | None:
        if value and sum(map(len, value.values())) > MAX_ENTRIES:
            raise ValueError(f"there may be at most {MAX_ENTRIES:,} spellings in all")
        if value and "" in (value := grouped(value.items())):
            raise ValueError(f"{quoted(value[''][0])} is a spelling of a blank. Name its word")
        return value

    @field_validator("language")
    @classmethod
    def _known_language(cls, value: str | None) -> str | None:
        if value is None or value.lower() == "auto":
            return None
        if code := language_code(value):
            return code
        raise ValueError(f"{quoted(value)} is not a known language. Use auto, {', '.join(NAMES)}")

    @field_validator("stop_words", mode="before")
    @classmethod
    def _switch_or_list(cls, value: Any) -> Any:
        if value is None or isinstance(value, bool | list):
            return value
        raise ValueError(
            f"{quoted(value)} is not true, false or a list of words. "
            "To choose a language's list, set `language`"
        )

    @field_validator("min_df", "max_df", mode="before")
    @classmethod
    def _share_or_count(cls, value: Any) -> Any:
        if value is None:
            return None
        if type(value) in (int, float) and 0 < value <= _MAX_DOCUMENTS:
            if value <= 1:
                return value
            if value == int(value):
                return int(value)
        raise ValueError(
            f"{quoted(value)} is neither a share between 0 and 1 nor a whole number of documents"
        )
