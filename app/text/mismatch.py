"""Whether texts are in another language than a model's."""

from collections.abc import Sequence

from app.core.documents import Content
from app.core.notices import Notice, notice
from app.text.language.detection import detect
from app.text.language.languages import NAMES, UNDETERMINED
from app.text.language.stop_words import stop_list
from app.text.learn.numbering import opening
from app.text.pipeline import TextPipeline
from app.text.split.forms import Speller

SAMPLE_SIZE = 200
_WELL_KNOWN = 0.7  # of the words; then the language is not in doubt, and no detector is loaded
_MIN_SHARE = 0.25  # of the texts
_LAST_LATIN = "\u024f"


def language_warnings(pipeline: TextPipeline, contents: Sequence[Content]) -> list[Notice]:
    """Warn if many of the texts are in a language whose words the model does not know."""
    own = pipeline.settings.language
    if own is None or own == UNDETERMINED:
        return []
    sample = [opening(content) for content in contents[:: -(-len(contents) // SAMPLE_SIZE) or 1]]
    counted = pipeline.count(sample)
    is_strange = counted.n_known < _WELL_KNOWN * counted.n_tokens
    n_texts = (counted.n_tokens > 0).sum()
    if is_strange.sum() < max(_MIN_SHARE * n_texts, 1):
        return []
    strange = [text for text, chosen in zip(sample, is_strange, strict=True) if chosen]
    mixture = detect(strange, lambda: None)
    share = mixture.shares[mixture.main] * len(strange) / n_texts
    if share < _MIN_SHARE or not _is_likelier(mixture.main, own, mixture.words[mixture.main]):
        return []
    found = "another language" if mixture.main == UNDETERMINED else NAMES[mixture.main]
    return [
        notice(
            "other_language",
            "About {share:.0%} of the texts are in {language}, but the model's language is "
            "{model_language}. It knows few of their words, so its topics say little about them. "
            "Train a model on texts in their language.",
            share=share,
            language=found,
            model_language=NAMES[own],
        )
    ]


def _is_likelier(found: str, own: str, words: list[str]) -> bool:
    """Whether stop words or the script confirm the detector, which guesses on names and codes."""

    def n_stop_words(language: str) -> int:
        form = Speller(language, stem=False).form
        listed = set(map(form, stop_list(language)))
        return sum(form(word) in listed for word in words)

    if found == own:
        return False
    n_own = n_stop_words(own)
    is_latin = 2 * sum(word[0] <= _LAST_LATIN for word in words) > len(words)
    return n_stop_words(found) > n_own or not (is_latin or n_own)
