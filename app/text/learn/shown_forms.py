"""How a corpus spells each of its words and phrases, and which spelling is shown."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from app.text.count.matching import CONTINUED
from app.text.learn.encoding import N_MARKS
from app.text.learn.phrases import spell_phrase
from app.text.learn.terms import Terms, TermSequence


class Spellings:
    """Units are as in `Vocabulary`."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._alone = np.zeros(len(terms.slots), np.int64)  # by written id
        self._runs: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)  # of ids, by unit

    def add(self, ids: NDArray[np.int32], units: NDArray[np.int32]) -> None:
        is_continued = np.append(units == CONTINUED, False)
        self._alone += np.bincount(
            ids[(units >= 0) & ~is_continued[1:]], minlength=len(self._alone)
        )
        edges = np.flatnonzero(np.diff(is_continued)).tolist()
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            self._runs[int(units[first])][tuple(ids[first : last + 1].tolist())] += 1

    def seen(self) -> set[TermSequence]:
        """Each term that is written anywhere, and each run of terms that was counted as one."""
        runs = (list(run) for counted in self._runs.values() for run in counted)
        singles = {(term,) for term in self._terms.written_terms.tolist()}
        return singles | {tuple(self._terms.slots[run].tolist()) for run in runs}

    def shown(self, names: Mapping[int, str], beside: Container[int]) -> dict[int, str]:
        """A term with one of `names` shows that. The words of the phrases `beside` count too."""
        terms, alone = self._terms, self._alone.copy()
        spellings: dict[int, Counter[str]] = defaultdict(Counter)
        for unit, runs in self._runs.items():
            for run, count in runs.items():
                alone[list(run)] += count * (unit in beside)
                if unit < len(terms):
                    spellings[unit][spell_phrase([*map(terms.spelling, run)])] += count
        counts, slots = alone.tolist(), terms.slots.tolist()
        for n in range(N_MARKS, len(counts)):
            if counts[n]:
                spellings[slots[n]][terms.spelling(n)] += counts[n]
        named = {term: _in_usual_case(name, spellings[term]) for term, name in names.items()}

        def spelled(run: Sequence[int]) -> str:
            is_synonym = (terms.written_terms[n] != slots[n] for n in run)
            pairs = zip(run, is_synonym, strict=True)
            return spell_phrase(
                [named[slots[n]] if is_it else terms.spelling(n) for n, is_it in pairs]
            )

        for unit in (unit for unit in self._runs if unit >= len(terms)):
            for run, count in self._runs[unit].items():
                spellings[unit][spelled(run)] += count
        terms.tick()
        return {unit: _commonest(some) for unit, some in spellings.items() if some} | named


def _in_usual_case(name: str, spellings: Counter[str]) -> str:
    alike = Counter(
        {text: n for text, n in spellings.items() if text.casefold() == name.casefold()}
    )
    return _commonest(alike) if alike else name


def _commonest(spellings: Counter[str]) -> str:
    """A tie goes to lower case, then to the shortest."""
    return min(
        spellings, key=lambda text: (-spellings[text], text != text.lower(), len(text), text)
    )
