"""Stock English headings, for subjects that rows speak of in many ways: "Waiting times"."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.codebook.naming.clauses import Clause, ClauseReader, Part

_DENIAL = "not"  # stands for any negator


class Heading(NamedTuple):
    text: str
    lean: int  # 1 if it praises, and -1 if it complains
    is_broad: bool
    sayings: tuple[str, ...]  # ways in which rows put it

    @property
    def gloss(self) -> str:
        """What is encoded. Alone, "intention to return" is as near to parcels as to guests."""
        return f"{self.text}: {', '.join(self.sayings)}" if self.sayings else self.text


@cache
def headings() -> list[Heading]:
    lines = (files("app.codebook.naming") / "headings.txt").read_text("utf-8").splitlines()
    entries = [entry for line in lines if line and line[0] != "#" for entry in line.split(" | ")]
    return list(map(_parsed, entries))


def _parsed(entry: str) -> Heading:
    text, _, sayings = entry.lstrip("+-*").partition(": ")
    lean = (entry[0] == "+") - (entry[0] == "-")
    return Heading(text, lean, entry[0] == "*", tuple(sayings.split(", ")) if sayings else ())


def from_rows(name: str) -> str:
    """A default name without its headings, which no row need ever have held."""
    stock = {heading.text.casefold() for heading in headings()}
    parts = [] if name.casefold() in stock else name.split(" and ")
    return " and ".join(part for part in parts if part.casefold() not in stock)


def shares_saying(reader: ClauseReader, topics: list[list[list[Clause]]]) -> NDArray[np.float64]:
    """Topics x headings: the share of the texts in which a clause has all of a saying's words."""
    places: dict[int | str, set[tuple[int, int, int]]] = defaultdict(set)
    for topic, texts in enumerate(topics):
        for text, clauses in enumerate(texts):
            for number, clause in enumerate(clauses):
                for term in _terms(clause):
                    places[term].add((topic, text, number))
    counts = np.zeros((len(topics), len(headings())))
    for column, heading in enumerate(headings()):
        found: set[tuple[int, int, int]] = set()
        for saying in heading.sayings:
            terms = set().union(*map(_terms, reader.read(saying)))
            holding = set.intersection(*(places[term] for term in terms)) if terms else set()
            found |= holding - places[_DENIAL] if heading.lean and _DENIAL not in terms else holding
        for topic, _ in {place[:2] for place in found}:
            counts[topic, column] += 1
    return np.asarray(counts / [[max(len(texts), 1)] for texts in topics])


def _terms(clause: Clause) -> set[int | str]:
    return {
        term
        for word in clause
        if word.part is not Part.LINK
        for term in ([_DENIAL] if word.part is Part.NEGATOR else word.senses or [word.key])
        if isinstance(term, str) or term >= 0
    }
