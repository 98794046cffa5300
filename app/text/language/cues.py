"""Words that give tone away. Stored models' answers depend on how they are read."""

import re
import tomllib
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from app.text.language.conjunctions import contrasts

Floats = NDArray[np.float64]
Words = Annotated[list[Annotated[str, Field(max_length=60)]], Field(max_length=2000)]

_TOKEN = re.compile(r"\w+|[.,;:!?？؟\u2600-\u27bf\U0001f300-\U0001f9ff]")  # with emoji
_NEGATION_REACH, _STOPS = 3, frozenset(".,;:!?")  # It reaches so many words, or to one of these.
_STEM = 3  # letters, by which a beginning is looked up


class Clues(NamedTuple):
    """What the words of P passages give away."""

    praise: Floats
    blame: Floats
    has_cue: Floats
    has_negation: Floats
    asks: Floats
    turns: Floats  # It opens with a word such as "but".
    n_words: Floats

    @property
    def lean(self) -> Floats:
        """It grows with the root of the cues' number, so in a long text they outweigh the rest."""
        return (self.praise - self.blame) / np.sqrt(np.maximum(self.praise + self.blame, 1))

    def beside(self, vectors: NDArray[np.float32]) -> Floats:
        """With the three signs that tell an opinion from a question or a fact."""
        return np.column_stack([vectors, self.has_cue / 2, self.has_negation / 2, self.asks / 2])


class Cues(BaseModel):
    """Words that give tone away. `_` joins a pair, and a word that ends in `*` is a beginning."""

    positive: Words = []
    negative: Words = []
    negations: Words = []
    plain: Words = []  # pairs whose first word is no cue there
    questions: Words = []  # pairs that open one
    contrasts: Words = []

    def clues(self, texts: Sequence[str]) -> Clues:
        found = np.array([self._read(text) for text in texts], np.float64)
        return Clues(*found.reshape(-1, len(Clues._fields)).T)

    @cached_property
    def _values(self) -> dict[str, int]:
        kinds = (self.positive, 1), (self.negative, -1), (self.plain, 0)
        return {word: value for words, value in kinds for word in words}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """Each stem that may matter, with the beginnings that have it. Most words have none."""
        found: dict[str, list[str]] = {word[:_STEM]: [] for word in [*_STOPS, *self.negations]}
        for word in self._values:
            beginnings = found.setdefault(word.partition("_")[0][:_STEM], [])
            beginnings += [word[:-1]] * word.endswith("*")
        return found

    def _read(self, text: str) -> tuple[float, ...]:
        tokens = _TOKEN.findall(text.lower().replace("'", "").replace("’", ""))
        values, by_stem = self._values, self._by_stem
        praise = blame = n_negations = n_turned = negated_until = next_at = 0
        for at, word in enumerate(tokens):
            if (beginnings := by_stem.get(word[:_STEM])) is None or at < next_at:
                continue
            if "_" in (pair := "_".join(tokens[at : at + 2])) and pair in values:
                value, next_at = values[pair], at + 2
            elif word in self.negations:
                value, n_negations, negated_until = 0, n_negations + 1, at + 1 + _NEGATION_REACH
            elif word in _STOPS:
                value = negated_until = 0
            else:
                value = values.get(
                    next((f"{b}*" for b in beginnings if word.startswith(b)), word), 0
                )
            if value and at < negated_until:
                value, n_turned, negated_until = -value, n_turned + 1, 0
            praise, blame = praise + (value > 0), blame + (value < 0)
        opening = "_".join(tokens[:2])
        return (
            praise,
            blame + 0.4 * (n_negations - n_turned),  # Most of what is said not to be is missed.
            praise + blame > 0,
            n_negations > 0,
            opening in self.questions or tokens[-1:] in (["?"], ["？"], ["؟"]),
            opening in self.contrasts or opening.partition("_")[0] in self.contrasts,
            sum(map(str.isalnum, tokens)),
        )


def cues_of(language: str) -> Cues:
    lists = tomllib.loads((files("app.text.language") / "cues.toml").read_text("utf-8"))
    cues = Cues(contrasts=[words.replace(" ", "_") for words in contrasts(language)])
    for kind, words in [*lists["any"].items(), *lists.get(language, {}).items()]:
        getattr(cues, kind).extend(words.split())
    return cues
