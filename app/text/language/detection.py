"""Which languages a corpus is in, and the stop words that suit that mixture."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from app.text.language.languages import NAMES, UNDETERMINED, language_code
from app.text.language.non_answers import is_listed
from app.text.language.stop_words import ENGLISH, ENGLISH_CORE, stop_list
from app.text.split.forms import BasicSpeller
from app.text.versions import words_of

_MIN_SHARE = 0.005  # of the sample, for a second language to count
_MIN_DOCUMENTS = 3
_MIN_CONFIDENCE = 0.5
_PLAINLY_ENGLISH = 0.25  # the share of a text's words that are English stop words
_MIN_STOP_SHARE = 0.15  # below this, a few texts are likelier names or code than another language
_MAJOR_SHARE = 0.1
_POOLED_WORDS = 2_000
_MIN_VOTES = 3  # stop words of another language in a sentence, for a text to be cut before it
_LETTERS = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n|\s[/|]\s")


class Mixture(NamedTuple):
    """The words of a sample by language, the commonest language first."""

    words: dict[str, list[str]]
    shares: dict[str, float]

    @property
    def main(self) -> str:
        return next(iter(self.words))


def detect(texts: Sequence[str], tick: Callable[[], None]) -> Mixture:
    parts = (words_of(part) for text in texts for part in _by_language(text))
    sample = [words for words in parts if words and not is_listed(words)]
    needed = max(_MIN_DOCUMENTS, _MIN_SHARE * len(sample))
    groups: dict[str | None, list[list[str]]] = defaultdict(list)
    for words in sample:
        groups["en" if _english_share(words) >= _PLAINLY_ENGLISH else None].append(words)
    # Plain English never loads the detector, which takes a second and 100 MB.
    if len(groups[None]) >= min(needed, max(len(groups["en"]), 1)):
        for words in groups.pop(None):
            groups[_language(words)].append(words)
            tick()
    unsure = groups.pop(None, [])
    if len(unsure) > len(sample) / 2:  # texts too short to tell one by one
        pooled = [word for words in unsure for word in words][:_POOLED_WORDS]
        groups[_language(pooled) or _fallback(pooled)] += unsure
    ranked = sorted((-len(group), code) for code, group in groups.items() if code and group)
    codes = [code for _, code in ranked[:1]] + [
        code
        for _, code in ranked[1:]
        if len(groups[code]) >= max(needed, _MAJOR_SHARE * len(sample))
        or _n_with_stop_words(groups[code], code) >= needed
    ]
    if not codes:
        return Mixture({"en": []}, {"en": 1.0})
    return Mixture(
        {code: [word for words in groups[code] for word in words] for code in codes},
        {code: len(groups[code]) / len(sample) for code in codes},
    )


def stop_forms(mixture: Mixture, speller: BasicSpeller) -> set[str]:
    """Return all the languages' stop words, less those such as "die" that mostly occur as words."""
    counts = {code: Counter(map(speller.form, words)) for code, words in mixture.words.items()}
    lists = {code: set(map(speller.form, stop_list(code))) for code in counts}
    forms = set().union(*lists.values())
    for form in forms & set().union(*counts.values()):
        as_stop = sum(counts[code][form] for code in counts if form in lists[code])
        as_content = sum(counts[code][form] for code in counts if form not in lists[code])
        if as_content > as_stop and form not in lists[mixture.main]:
            forms.remove(form)
    return forms if mixture.main == UNDETERMINED else forms | ENGLISH_CORE


def _by_language(text: str) -> list[str]:
    """Cut a text where its sentences change language, as when a translation follows."""
    sentences, listing = _SENTENCE_END.split(text), _languages_by_stop_word()
    if len(sentences) == 1:
        return sentences
    parts, so_far = [""], Counter[str]()
    for sentence in sentences:
        words = listing.keys() & _LETTERS.findall(sentence.lower())
        votes = Counter(chain.from_iterable(map(listing.__getitem__, words)))
        if so_far and (most := max(votes.values(), default=0)) >= _MIN_VOTES:
            lead = max(so_far.values())
            if most > 2 * max(votes[code] for code, n in so_far.items() if n == lead):
                parts.append("")
                so_far.clear()
        parts[-1] += sentence + "\n"
        so_far.update(votes)
    return parts


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for code in NAMES:
        for word in stop_list(code):
            languages[word].append(code)
    return {word: codes for word, codes in languages.items() if len(word) > 1}


def _n_with_stop_words(texts: list[list[str]], language: str) -> int:
    listed = {word for word in stop_list(language) if len(word) > 1 or not word.isascii()}
    shares = (sum(word.lower() in listed for word in words) / len(words) for words in texts)
    return sum(share >= _MIN_STOP_SHARE for share in shares)


def _english_share(words: list[str]) -> float:
    found = [word for word in map(str.lower, words) if word in ENGLISH]
    # Short ones, such as "a", "no" and "me", are words of many languages.
    is_telling = any(len(word) > 2 or word in ("my", "of", "it") for word in found)
    return len(found) / len(words) if is_telling else 0.0


def _language(words: list[str]) -> str | None:
    """Return the language's code, or None if the detector is unsure."""
    text = " ".join(words)
    scores: dict[str, float] = defaultdict(float)
    for label, probability in _identifier().rank(text)[:5]:
        scores[language_code(label) or label] += probability
    label = max(scores, key=scores.__getitem__)
    if scores[label] < _MIN_CONFIDENCE:
        return None
    return language_code(label) or (None if text.isascii() else UNDETERMINED)


def _fallback(words: list[str]) -> str:
    text = " ".join(words)
    if 2 * sum(map(str.isascii, words)) > len(words):
        return "en"
    return language_code(_identifier().classify(text)[0]) or UNDETERMINED


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
