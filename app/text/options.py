"""What callers may set about text processing."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from app.core.errors import quoted
from app.core.validation import FailsFast
from app.text.language.languages import NAMES, language_code
from app.text.word_lists import WordLists, distinct, grouped

MAX_ENTRIES = 5_000
StopWord = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
StopWords = Annotated[list[StopWord], Field(max_length=100_000)]
Entries = Annotated[list[StopWord], Field(max_length=MAX_ENTRIES)]
Synonyms = Annotated[dict[StopWord, Entries], Field(max_length=MAX_ENTRIES)]
_MAX_DOCUMENTS = 2**31 - 1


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
