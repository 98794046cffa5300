"""Settings that the caller left out, chosen to suit the corpus."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.text.count.matching import IGNORED
from app.text.language.detection import Mixture, detect, stop_forms
from app.text.language.function_words import negators
from app.text.language.languages import NAMES, UNDETERMINED
from app.text.language.stop_words import has_stop_list, stop_list
from app.text.learn.numbering import NumberedCorpus
from app.text.learn.terms import Terms
from app.text.options import MAX_ENTRIES, Preprocessing, WordLists
from app.text.split.forms import BasicSpeller, has_stemmer
from app.text.split.splitting import MAX_WORD_CHARS
from app.text.stored import Role, StoredPipeline
from app.text.versions import LATEST, Splitter

DEFAULT_MAX_VOCABULARY = 50_000
_TOKEN_DEFAULTS: dict[str, Any] = {
    "stop_words": False,
    "phrases": False,
    "strip_boilerplate": False,
    "min_df": 1,
    "max_df": 1.0,
    "max_vocabulary": 500_000,
}
_MIN_DF_BY_SIZE = ((20_000, 5), (1_000, 3), (100, 2), (0, 1))
_MAX_DF_WITHOUT_STOP_LIST = 0.5
_MAX_DF_IF_LONG = 0.8
_LONG_DOCUMENT_SPANS = 2_000
_MIN_DOCUMENTS_FOR_MAX_DF = 100
_NOTABLE_SHARE = 0.05  # of the texts, for a second language to form topics of its own
_FIXED_BY_BASE = ("language", "stem")
_SHORT_TEXT_WORDS = 60  # in the median document: a news summary has 40, a post or review over 80


class Style(NamedTuple):
    """How phrases and negations are counted. The fields are those of `StoredPipeline`."""

    short_texts: bool
    phrases_beside: bool
    negators: dict[str, Role]


def resolve_settings(
    options: Preprocessing,
    corpus: NumberedCorpus,
    base: StoredPipeline | None,
    keep_words: Sequence[str],
    tick: Callable[[], None],
) -> tuple[Preprocessing, list[Notice]]:
    """Return the settings with every field set and `stop_words` as forms, and any warnings."""
    given = options.model_dump(exclude_none=True, exclude={"drop_inherited"})
    lists, warnings = lists_in_force(options, base.settings if base else None)
    if base is not None:
        for name in _FIXED_BY_BASE:
            if given.pop(name, fixed := getattr(base.settings, name)) != fixed:
                warnings.append(
                    notice(
                        "fixed_by_base",
                        "`{field}` stays as in the base model, whose words depend on it.",
                        field=name,
                    )
                )
        given = base.settings.model_dump() | given
    elif corpus.is_all_tokens:
        given = _TOKEN_DEFAULTS | given | {"stem": False}
        if given["stop_words"] is not True:
            given.setdefault("language", UNDETERMINED)
    language = given.get("language")
    mixture = Mixture({language: []}, {}) if language else detect(corpus.sample, tick)
    values = _text_defaults(mixture.main, corpus) | given | lists._asdict()
    values["stem"] = values["stem"] and has_stemmer(mixture.main)
    if values["stop_words"] is True:
        warnings += _language_warnings(mixture)
    speller = LATEST.speller(mixture.main, stem=False)
    wanted = *keep_words, *lists.entries
    kept = {speller.form(word) for text in wanted for word in _kept_words(text, corpus.splitter)}
    forms = _stop_forms(values["stop_words"], mixture, speller)
    if base is not None and options.stop_words is None and _has_built_in_list(base, speller):
        forms |= _of_new_languages(detect(corpus.sample, tick), base, speller)
    values["stop_words"] = sorted(forms - kept)
    return Preprocessing(**values), warnings


def choose_style(terms: Terms, passages: Sequence[int]) -> Style:
    """Short texts need all their evidence, so they count negations and a phrase's words too."""
    settings, base = terms.settings, terms.base
    if base is not None:
        return Style(base.short_texts, base.phrases_beside, base.negators)
    if not terms.keys.any() or _median_words(terms, passages) > _SHORT_TEXT_WORDS:
        return Style(False, False, {})
    assert settings.language
    roles = {terms.speller.form(word): role for word, role in negators(settings.language).items()}
    # Most Vietnamese phrases are single words, whose syllables mean something else.
    return Style(True, settings.language != "vi", roles)


def lists_in_force(
    options: Preprocessing, base: Preprocessing | None
) -> tuple[WordLists, list[Notice]]:
    """Return the caller's lists merged with the inherited ones, and any warnings."""
    earlier = (base or Preprocessing()).word_lists.without(options.drop_inherited or [])
    if options.extra_stop_words is not None:  # unlike the other lists, it replaces the base's
        earlier = earlier._replace(extra_stop_words=[])
    lists, overruled = options.word_lists.over(earlier)
    n_spellings = sum(map(len, lists.synonyms.values()))
    if max(len(lists.keep_phrases), n_spellings, len(lists.no_stem)) > MAX_ENTRIES:
        detail = f"With the base model's, a list of words has over {MAX_ENTRIES:,} entries."
        raise Problem("invalid_request", detail, field="preprocessing")
    warning = notice(
        "base_entries_overruled",
        "The new lists of words overrule the base model's for {entries!r}.",
        entries=overruled,
    )
    return lists, [warning] if overruled else []


def _median_words(terms: Terms, passages: Sequence[int]) -> float:
    lengths = np.concatenate(
        [
            np.diff(np.searchsorted(np.flatnonzero(units != IGNORED), starts))
            for _, starts, units in terms.resolved_blocks([], passages)
        ]
    )
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 0.0


def _default_max_df(language: str, corpus: NumberedCorpus) -> float:
    if corpus.n_documents < _MIN_DOCUMENTS_FOR_MAX_DF:
        return 1.0
    if not has_stop_list(language):
        return _MAX_DF_WITHOUT_STOP_LIST
    # Long documents share so many words that the background cannot take them all.
    is_long = np.median(np.diff(corpus.starts)) >= _LONG_DOCUMENT_SPANS
    return _MAX_DF_IF_LONG if is_long else 1.0


def _text_defaults(language: str, corpus: NumberedCorpus) -> dict[str, Any]:
    return {
        "language": language,
        "stem": True,
        "stop_words": True,
        "phrases": True,
        "strip_boilerplate": True,
        "min_df": next(min_df for size, min_df in _MIN_DF_BY_SIZE if corpus.n_documents >= size),
        "max_df": _default_max_df(language, corpus),
        "max_vocabulary": DEFAULT_MAX_VOCABULARY,
    }


def _kept_words(text: str, splitter: Splitter) -> list[str]:
    """Return a seed if it is one word. "cost of living" must not save "of" from the stop list."""
    words = splitter.words(text)
    return words if len(words) == 1 else []


def _stop_forms(choice: bool | list[str], mixture: Mixture, speller: BasicSpeller) -> set[str]:
    if choice is True:
        return stop_forms(mixture, speller)
    words = filter(None, map(str.strip, choice or ()))
    return {form for form in map(speller.form, words) if len(form) <= MAX_WORD_CHARS}


def _has_built_in_list(base: StoredPipeline, speller: BasicSpeller) -> bool:
    """Whether the base used the built-in stop list. Only its words show that."""
    assert base.settings.language and isinstance(base.settings.stop_words, list)
    built_in = set(map(speller.form, stop_list(base.settings.language)))
    return len(built_in.intersection(base.settings.stop_words)) > len(built_in) / 2


def _of_new_languages(mixture: Mixture, base: StoredPipeline, speller: BasicSpeller) -> set[str]:
    """Return the stop words of a retraining's new languages, less those that the base counts."""
    if set(mixture.words) == {base.settings.language}:
        return set()
    return stop_forms(mixture, speller) - base.forms.keys()


def _language_warnings(mixture: Mixture) -> list[Notice]:
    warnings = []
    if sum(share >= _NOTABLE_SHARE for share in mixture.shares.values()) > 1:
        shares = ", ".join(f"{NAMES[code]} {share:.0%}" for code, share in mixture.shares.items())
        warnings.append(
            notice(
                "mixed_languages",
                "The corpus mixes languages ({languages}). The stop words of each are left out, "
                "but topics tend to form within a language; a model for each may read better.",
                languages=shares,
            )
        )
    if mixture.shares and not has_stop_list(mixture.main):
        warnings.append(
            notice(
                "no_stop_list",
                "There is no stop list for the corpus's language ({language}). "
                "If topics fill with function words, set `stop_words` or lower `max_df`.",
                language=NAMES[mixture.main],
            )
        )
    return warnings
