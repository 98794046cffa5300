"""Which negations become words of the vocabulary, and how each is shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from app.text.count import counting
from app.text.count.matching import CONTINUED
from app.text.count.negation import Negator
from app.text.learn.phrases import spell_phrase
from app.text.learn.terms import Block, Terms
from app.text.stored import Negation, StoredPipeline

_MIN_DOCUMENTS = 2


def with_negations(
    stored: StoredPipeline, terms: Terms, blocks: Iterable[Block], min_df: int
) -> StoredPipeline:
    """`blocks` hold the corpus's outcomes under `stored`, whose own negations are kept."""
    frequencies, runs = _tally(stored, terms, blocks)
    frequencies[[negation.of for negation in stored.negations]] = 0
    assert stored.settings.max_vocabulary
    room = max(stored.settings.max_vocabulary - len(stored.words), 0)
    commonest = np.argsort(-frequencies, kind="stable")[:room]
    words, negations = dict.fromkeys(stored.words), list(stored.negations)
    for word in commonest[frequencies[commonest] >= max(min_df, _MIN_DOCUMENTS)].tolist():
        if (shown := _shown(runs[word], terms)) not in words:
            negations.append(Negation(of=word, word=len(words)))
            words[shown] = None
    return stored.model_copy(update={"words": list(words), "negations": negations})


def _tally(
    stored: StoredPipeline, terms: Terms, blocks: Iterable[Block]
) -> tuple[NDArray[np.int64], dict[int, Counter[tuple[int, ...]]]]:
    """For each word, the documents that deny it, and the runs of written ids that do so."""
    n_words, codes = len(stored.words), terms.codes()
    itself = {word: word for word in range(n_words)}
    negator = Negator(stored.negators, n_words, itself, stored.parts_beside())
    frequencies = np.zeros(n_words, np.int64)
    runs: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for ids, starts, outcomes in blocks:
        denied, distances = negator.find(codes[ids], outcomes, starts)
        frequencies += np.bincount(counting.count(denied, starts).bags.words, minlength=n_words)
        for place in np.flatnonzero(denied >= 0).tolist():
            cue, end = place + int(distances[place]), place + 1
            while end < len(outcomes) and outcomes[end] == CONTINUED:
                end += 1
            run = ids[cue:end] if cue < place else ids[end - 1 : cue + 1]
            runs[int(denied[place])][tuple(run.tolist())] += 1
    return frequencies, runs


def _shown(runs: Mapping[tuple[int, ...], int], terms: Terms) -> str:
    """As the corpus writes it, with short ways preferred: "not working", "can't log in"."""
    scores: dict[str, float] = defaultdict(float)
    for run, count in runs.items():
        scores[_spelled(run, terms)] += count / len(run) ** 2
    return min(scores, key=lambda text: (-scores[text], len(text), text))


def _spelled(run: Sequence[int], terms: Terms) -> str:
    first, *others = map(terms.spelling, run)
    return spell_phrase([first.lower() if terms.is_stop_word(run[0]) else first, *others])
