"""Which phrases and negations of a vocabulary hold a word."""

from collections import defaultdict
from collections.abc import Iterator

from app.text.stored import STOP_MARK, StoredPipeline

_Stems = tuple[str, ...]


class Compounds:
    def __init__(self, stored: StoredPipeline) -> None:
        self._ways: dict[int, list[_Stems]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[_Stems, int]]] = defaultdict(list)
        self._negations = {negation.of: negation.word for negation in stored.negations}
        # A word's first join spells it. The others, and those of a single word, are synonyms.
        kept = {stored.stems[join.stem]: join.stems for join in reversed(stored.joins)}
        phrases = [(stems, word) for word, stems in kept.items() if " " in stored.words[word]]
        phrases += [(phrase.stems, phrase.word) for phrase in stored.phrases]
        for word, shown in enumerate(() if stored.verbatim else stored.words):
            if "-" in shown and " " not in shown:  # it may be read as one word
                forms = shown.casefold().split("-")
                phrases.append(([stored.forms.get(f, STOP_MARK + f) for f in forms], word))
        for stem, word in stored.stems.items():
            self._ways[word].append((stem,))
        for stems, word in phrases:
            self._ways[word].append(tuple(stems))
            for stem in stems if word >= 0 else ():
                self._by_stem[stem].append((tuple(stems), word))

    def __call__(self, word: int) -> list[int]:
        """For "card", these are "card payment", "e-card" and "no card"."""
        found, pending = {word}, [word]
        while pending:
            new = set(self._around(pending.pop())) - found
            found |= new
            pending += new
        return sorted(found - {word})

    def _around(self, word: int) -> Iterator[int]:
        if word in self._negations:
            yield self._negations[word]
        for way in self._ways.get(word, ()):
            for stems, phrase in self._by_stem.get(way[0], ()):
                if any(stems[start : start + len(way)] == way for start in range(len(stems))):
                    yield phrase
