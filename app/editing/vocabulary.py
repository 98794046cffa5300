"""The words that edits name, and new ones for the vocabulary where a topic needs them."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence

from app.core.documents import Content
from app.core.errors import quoted
from app.http.schemas import invalid
from app.text.pipeline import TextPipeline
from app.text.split.forms import storable
from app.text.split.splitting import MAX_WORD_CHARS
from app.text.stored import UNKNOWN
from app.text.versions import version_of

_MOST_NEW_WORDS = 300  # from one topic's texts
_READ_CHARS, _READ_TEXTS = 3000, 500


def word_id(pipeline: TextPipeline, word: str, field: str) -> int:
    """The one word of the vocabulary that the caller means, in whatever form."""
    ids = pipeline.word_ids(word.strip())
    if len(ids) == 1 and not unknown_words(pipeline, word):
        return ids[0]
    if len(ids) == 1 and pipeline.words[ids[0]].casefold() == word.strip().casefold():
        return ids[0]
    if ids:
        cause, choices = "is not one word or phrase of the model", [pipeline.words[n] for n in ids]
    elif unknown_words(pipeline, word):
        cause = "is not in the model's vocabulary"
        choices = difflib.get_close_matches(word.lower(), pipeline.words, 5, 0.75)
    else:
        cause, choices = "is a stop word, or is ignored, so it is in no topic", []
    raise invalid(field, f"{quoted(word)} {cause}.", choices=choices or None)


def unknown_words(pipeline: TextPipeline, content: Content) -> list[str]:
    tokens = pipeline.tokens(content[:_READ_CHARS])
    return [t.text for t in tokens if t.kind == "unknown" and len(t.text) <= MAX_WORD_CHARS]


def shared_unknown_words(pipeline: TextPipeline, texts: Sequence[Content], least: int) -> list[str]:
    """Those that at least so many of the texts have."""
    counts, spellings = Counter[str](), dict[str, str]()
    for text in texts[:_READ_TEXTS]:
        found = {word.casefold(): word for word in unknown_words(pipeline, text)}
        counts.update(found.keys())
        spellings |= {key: max(word, spellings.get(key, word)) for key, word in found.items()}
    return [spellings[key] for key, n in counts.most_common(_MOST_NEW_WORDS) if n >= least]


def with_words(pipeline: TextPipeline, written: Iterable[str]) -> TextPipeline:
    """With these unknown words at the end of its vocabulary."""
    stored, settings = pipeline.stored, pipeline.settings
    speller = version_of(stored).speller(settings.language or "", bool(settings.stem))
    words, stems, forms = dict.fromkeys(stored.words), dict(stored.stems), dict(stored.forms)
    for word in written:
        form = speller.form(word)
        shown = storable(word) if stored.verbatim else speller.spelling(word)
        stem = forms.get(form) or (shown if stored.verbatim else speller.stem(form))
        stem = stored.synonyms.get(stem, stem)
        if stem and stems.get(stem, UNKNOWN) == UNKNOWN and shown not in words:
            stems[stem], forms[form], words[shown] = len(words), stem, None
    if len(words) == len(stored.words):
        return pipeline
    return TextPipeline(
        stored.model_copy(update={"words": [*words], "stems": stems, "forms": forms})
    )
