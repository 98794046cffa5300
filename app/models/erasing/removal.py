"""Taking fragments out of a pipeline, and out of names and other short texts."""

import re
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.models.erasing.fragments import Fragment, FragmentReader, is_written_as_name
from app.text.options import Preprocessing
from app.text.pipeline import TextPipeline
from app.text.stored import NUMBER_MARK, STOP, STOP_MARK, UNKNOWN, Negation, Phrase, StoredPipeline

MARK = "[erased]"
_MARKS = re.compile(rf"{re.escape(MARK)}(?:[ -]?{re.escape(MARK)})+")


def fragments_of_words(stored: StoredPipeline, chosen: Container[int]) -> set[Fragment]:
    """The forms and pairs that count as these words. STOP and UNKNOWN may be among them."""
    phrases = [phrase for phrase in stored.phrases if phrase.word in chosen]
    stems = {stem for stem, word in stored.stems.items() if word in chosen}
    stems.update(stem for phrase in phrases for stem in phrase.stems)
    stems.update([stem for stem, other in stored.synonyms.items() if other in stems])
    joined = {join.stem for join in stored.joins}  # these stand for more than what is written
    pairs = (pair for p in phrases if p.word >= 0 for pair in pairwise(p.stems))
    return {
        *(form for form, stem in stored.forms.items() if stem in stems),
        *(p for p in pairs if joined.isdisjoint(p) and not any(map(_is_number, p))),
    }


def table_fragments(reader: FragmentReader, stored: StoredPipeline) -> set[Fragment]:
    """All that a pipeline holds, but for the caller's lists."""
    odd = [word for word in stored.words if reader.form(word) not in stored.forms]
    return {
        *fragments_of_words(stored, range(UNKNOWN, len(stored.words))),
        *(pair for phrase in stored.phrases for pair in pairwise(phrase.stems)),
        *(pair for join in stored.joins for pair in pairwise(join.stems)),
        *reader.of_texts([*odd, *stored.hyphens]),
        *stored.boilerplate,
    }


class Eraser:
    """Removes the `lost` fragments: those that erased rows held, and no other row does."""

    def __init__(self, reader: FragmentReader, lost: Iterable[Fragment]) -> None:
        self.reader = reader
        self.lost = set(lost) - reader.common_forms - reader.of_texts([MARK])

    def text(self, text: str) -> str:
        """A lost word becomes another form of its stem that is left, or else a mark."""
        words = self.reader.words(text)
        changes = {
            word: self._respelled(word.stem, text[word.start])
            for word in words
            if word.form in self.lost
            or (word.stem in self._formless_stems and is_written_as_name(text, word))
        }
        for pair in pairwise(words):
            stems = pair[0].stem, pair[1].stem
            is_plain = any(stem.startswith(STOP_MARK) for stem in stems)
            if stems in self.lost and (not is_plain or is_written_as_name(text, *pair)):
                changes |= dict.fromkeys(pair, MARK)
        for word in sorted(changes, reverse=True):
            text = text[: word.start] + changes[word] + text[word.end :]
        return _MARKS.sub(MARK, text) if changes else text

    def pipeline(self, stored: StoredPipeline) -> tuple[TextPipeline, NDArray[np.bool_]]:
        """The new pipeline, and which of the old words it has, in their order."""
        forms = {form: stem for form, stem in stored.forms.items() if form not in self.lost}
        gone = self._lost_stems(stored, set(forms.values()))
        joins = [j for j in stored.joins if j.stem not in gone and self._stays(j.stems, gone)]
        phrases = [phrase for phrase in stored.phrases if self._stays(phrase.stems, gone)]
        words = self._words(stored, gone, phrases)
        new = {old: n for n, old in enumerate(words)} | {STOP: STOP, UNKNOWN: UNKNOWN}
        changes: dict[str, Any] = {
            "settings": Preprocessing(**without_entries(dict(stored.settings), self.is_lost)),
            "words": list(words.values()) or [MARK],  # a model must have a word
            "stems": {s: new.get(w, UNKNOWN) for s, w in stored.stems.items() if s not in gone},
            "synonyms": {a: b for a, b in stored.synonyms.items() if gone.isdisjoint((a, b))},
            "phrases": [Phrase(stems=p.stems, word=new[p.word]) for p in phrases if p.word in new],
            "joins": joins,
            "negations": [
                Negation(of=new[each.of], word=new[each.word])
                for each in stored.negations
                if each.word in new
            ],
            "hyphens": {k: v for k, v in stored.hyphens.items() if not self.is_lost(k)},
            "boilerplate": [each for each in stored.boilerplate if each not in self.lost],
            "forms": {
                form: stem
                for form, stem in forms.items()
                if stem not in gone and stored.synonyms.get(stem) not in gone
            },
        }
        kept = np.isin(np.arange(len(stored.words)), list(words))
        return TextPipeline(StoredPipeline(**dict(stored) | changes)), kept

    def is_lost(self, text: str) -> bool:
        return self.reader.form(text) in self.lost or self.text(text) != text

    def _lost_stems(self, stored: StoredPipeline, with_forms: set[str]) -> set[str]:
        """A stem that never had a form is written out: a token, a stop word or a kept phrase."""
        had_forms = set(stored.forms.values())
        return {
            stem
            for stem in (*stored.stems, *stored.synonyms)
            if stem not in with_forms and (stem in had_forms or self.is_lost(stem.strip()))
        }

    def _stays(self, stems: list[str], gone: set[str]) -> bool:
        return gone.isdisjoint(stems) and self.lost.isdisjoint(pairwise(stems))

    def _words(
        self, stored: StoredPipeline, gone: set[str], phrases: list[Phrase]
    ) -> dict[int, str]:
        """Those that stay, by their old positions, each spelled as the rows that are left allow."""
        dropped = set(stored.stems.values())
        dropped -= {word for stem, word in stored.stems.items() if stem not in gone}
        # "Doe" may count as "Jane Doe", which is no reason to keep that phrase.
        dropped |= {phrase.word for phrase in stored.phrases}
        dropped -= {phrase.word for phrase in phrases}
        words, taken = {}, set(stored.words)
        for position, shown in enumerate(stored.words):
            if position in dropped:
                continue
            if self.is_lost(shown):
                shown = self.text(shown)
                if MARK in shown or shown in taken or stored.verbatim:
                    continue
                taken.add(shown)
            words[position] = shown
        for negation in stored.negations:
            if negation.of not in words:
                words.pop(negation.word, None)
        return words

    def _respelled(self, stem: str, first_letter: str) -> str:
        form = self._other_forms.get(stem)
        return MARK if form is None else form.capitalize() if first_letter.isupper() else form

    @cached_property
    def _formless_stems(self) -> set[str]:
        """Those with no form left. A typed name may have an ending that no row had."""
        forms = self.reader.pipeline.stored.forms if self.reader.pipeline else {}
        return {forms[form] for form in forms.keys() & self.lost} - self._other_forms.keys()

    @cached_property
    def _other_forms(self) -> dict[str, str]:
        """By stem, the shortest form that is left."""
        forms = self.reader.pipeline.stored.forms if self.reader.pipeline else {}
        left = sorted(forms.keys() - self.lost, key=lambda form: (len(form), form), reverse=True)
        return {forms[form]: form for form in left}


def without_entries(options: dict[str, Any], is_lost: Callable[[str], bool]) -> dict[str, Any]:
    """The values of a `Preprocessing`, less the lost entries of its lists of words."""

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            groups = {word: kept(others) for word, others in value.items() if not is_lost(word)}
            return {word: others for word, others in groups.items() if others}
        return [e for e in value if not is_lost(e)] if isinstance(value, list) else value

    return {name: kept(value) for name, value in options.items()}


def _is_number(stem: str) -> bool:
    return stem.startswith(NUMBER_MARK)
