"""Taking out of a pipeline whatever a corpus no longer has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.text.pipeline import TextPipeline
from app.text.stored import STOP, UNKNOWN, Negation, Phrase, StoredPipeline


class Survivors:
    """Which of a pipeline's words occur in the texts that it has been shown."""

    def __init__(self, pipeline: TextPipeline) -> None:
        stored = pipeline.stored
        # "Doe" may count as "Jane Doe", which is no sign that the phrase still occurs.
        phrases = {phrase.word for phrase in stored.phrases} - {STOP}
        stems = {stem: UNKNOWN if n in phrases else n for stem, n in stored.stems.items()}
        self._pipeline = TextPipeline(stored.model_copy(update={"stems": stems}))
        self._is_counted = np.zeros(len(stored.words), np.bool_)
        self._forms: set[int] = set()

    def read(self, contents: Sequence[Content]) -> None:
        self._is_counted[self._pipeline.count(contents).bags.words] = True
        texts = [text if isinstance(text, str) else " ".join(text) for text in contents]
        self._forms.update(np.unique(self._pipeline.form_keys(texts)[0]).tolist())

    def words(self) -> NDArray[np.bool_]:
        """V. A word's stem may live on while the form in which it is shown does not."""
        kept = self._is_counted & self.are_spelled(self._pipeline.words)
        for negation in self._pipeline.stored.negations:
            kept[negation.word] &= kept[negation.of]
        return kept

    def are_spelled(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each has only forms that occur."""
        keys, owners = self._pipeline.form_keys(texts)
        return ~np.isin(np.arange(len(texts)), owners[~np.isin(keys, list(self._forms))])

    def mention_lost_words(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        bags = self._pipeline.count(texts).bags
        return np.isin(np.arange(len(texts)), bags.owners()[~self.words()[bags.words]])

    def pipeline(self) -> TextPipeline:
        """Of those words alone, numbered afresh."""
        return TextPipeline(_narrowed(self._pipeline.stored, self.words()))


def _narrowed(stored: StoredPipeline, kept: NDArray[np.bool_]) -> StoredPipeline:
    """Forms, hyphens and boilerplate all go: a retraining finds those that are left again."""
    new = {old: n for n, old in enumerate(np.flatnonzero(kept).tolist())}
    phrases = [Phrase(stems=p.stems, word=new[p.word]) for p in stored.phrases if p.word in new]
    needed = {stem for phrase in phrases for stem in phrase.stems} | {*stored.synonyms.values()}
    needed.update(stem for join in stored.joins for stem in (*join.stems, join.stem))
    stems = {
        stem: new.get(word, STOP if word == STOP else UNKNOWN)
        for stem, word in stored.stems.items()
        if word in new or stem in needed
    }
    changes = {
        "words": [stored.words[old] for old in new],
        "stems": stems,
        "phrases": phrases,
        "negations": [
            Negation(of=new[each.of], word=new[each.word])
            for each in stored.negations
            if each.word in new
        ],
    }
    return stored.model_copy(update=changes | {"forms": {}, "hyphens": {}, "boilerplate": []})
