"""Which encoder, if any, a training uses."""

from contextlib import suppress
from functools import cached_property

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.core.settings import Settings, encoder_name, is_folder
from app.encoders.identity import EncoderId
from app.encoders.sources import (
    EncoderSource,
    HubUnreachable,
    Report,
    Unavailable,
    is_present,
    open_source,
    read_languages,
)
from app.encoders.store import Record, add_encoder, explained, fastest, find_by_name, load_encoder
from app.text.language.languages import NAMES, UNDETERMINED

AUTO = "auto"
# An encoder reads about 100 words. They stand for a news article, but not for a report or a speech.
MAX_MEDIAN_WORDS = 1000
_TOO_LONG = notice(
    "long_texts", "Reading by meaning takes in only a text's opening, and these are long texts."
)


def check_allowed(settings: Settings, asked: str | None) -> None:
    if asked not in (None, AUTO):
        _entry(settings, asked)


def choose(
    context: Context,
    asked: str | None,
    language: str,
    is_mixed: bool,
    median_words: float,
    report: Report,
) -> tuple[EncoderId | None, list[Notice]]:
    """Return the encoder, which is then stored, or None for words only; and any warnings."""
    if asked is None:
        return None, []
    is_long = median_words > MAX_MEDIAN_WORDS
    if asked != AUTO:
        candidate = _Candidate(context, _entry(context.settings, asked))
        warnings = _check_named(candidate, language, is_mixed)
        return candidate.obtain(report), [*warnings, *[_TOO_LONG] * is_long]
    id, reasons = (None, [_TOO_LONG]) if is_long else _first(context, language, is_mixed, report)
    if id is None:
        why = " ".join(reasons)
        return None, [notice("words_only", "The model was trained on words only. {why}", why=why)]
    return id, [
        notice("other_encoder", "{why} {encoder} was used instead.", why=why, encoder=id.name)
        for why in reasons
    ]


class _Candidate:
    """An allowed encoder. The hub is asked only for what the database lacks."""

    def __init__(self, context: Context, entry: str, only_cached: bool = False) -> None:
        self.name = encoder_name(entry)
        self._context, self._entry, self._only_cached = context, entry, only_cached
        # A folder that is here is read again, because the operator may have changed it.
        is_here = is_folder(entry) and is_present(entry)
        self.stored: Record | None = None if is_here else find_by_name(context.db, self.name)

    def languages(self) -> list[str] | None:
        if self.stored:
            return self.stored.languages
        with explained(self.name):
            return read_languages(self._source)

    def obtain(self, report: Report) -> EncoderId:
        if self.stored:
            with suppress(Problem):  # a damaged copy is replaced
                id = fastest(self._context, self.stored).id
                load_encoder(self._context, id)
                return id
        return add_encoder(self._context, self._source, report).id

    @cached_property
    def _source(self) -> EncoderSource:
        return open_source(self._entry, only_cached=self._only_cached)


def _first(
    context: Context, language: str, is_mixed: bool, report: Report
) -> tuple[EncoderId | None, list[str]]:
    """Return the first encoder that suits and can be had, and what went wrong before it."""
    if not context.settings.embeddings:
        return None, ["Reading by meaning is turned off on this service."]
    failures: list[str] = []
    unknown, is_offline = [], False
    for entry in context.settings.embeddings:
        candidate = _Candidate(context, entry, only_cached=is_offline)
        try:
            languages = candidate.languages()
            if languages is None:
                unknown.append(f"{_unknown_languages(candidate)} It is used only when named.")
            elif _reads(languages, language, is_mixed):
                return candidate.obtain(report), failures
        except Unavailable as problem:
            is_unreachable = isinstance(problem, HubUnreachable)
            if not (is_unreachable and is_offline):  # that has been said
                failures.append(problem.detail)
            is_offline |= is_unreachable
    unread = f"This service cannot read the meaning of {_described(language, is_mixed)}."
    return None, failures or [unread, *unknown]


def _check_named(candidate: _Candidate, language: str, is_mixed: bool) -> list[Notice]:
    languages = candidate.languages()
    if languages is None:
        return [_unknown_languages(candidate)]
    if _reads(languages, language, is_mixed):
        return []
    texts = _described(language, is_mixed)
    if len(languages) > 1:  # these often read more than they list
        return [
            notice(
                "encoder_language",
                "The encoder {encoder} is not known to read {language}.",
                encoder=candidate.name,
                language=texts,
            )
        ]
    raise Problem(
        "invalid_request",
        f"The encoder {candidate.name} reads only {NAMES.get(languages[0], languages[0])}, not "
        f"{texts}. Set `embedding` to `auto` or, if the language was mistaken, "
        "set `preprocessing.language`.",
        field="embedding",
    )


def _reads(languages: list[str], language: str, is_mixed: bool) -> bool:
    if is_mixed:
        return len(languages) > 1 and language in (*languages, UNDETERMINED)
    return language in languages


def _described(language: str, is_mixed: bool) -> str:
    if language == UNDETERMINED:
        return "a mix of languages" if is_mixed else "texts whose language is undetermined"
    return NAMES.get(language, language) + (" mixed with other languages" if is_mixed else "")


def _unknown_languages(candidate: _Candidate) -> Notice:
    return notice(
        "encoder_language",
        "The model card of the encoder {encoder} lists no language.",
        encoder=candidate.name,
    )


def _entry(settings: Settings, asked: str | None) -> str:
    for entry in settings.embeddings:
        if asked in (entry, encoder_name(entry)):
            return entry
    choices = [AUTO, *map(encoder_name, settings.embeddings)]
    raise Problem(
        "invalid_request",
        f"The encoder {quoted(asked)} is not allowed here. Use {' or '.join(map(repr, choices))}, "
        "or ask whoever runs the service to allow it.",
        field="embedding",
        choices=choices,
    )
