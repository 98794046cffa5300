"""The runs of words in a topic's documents that could stand alone as its name."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from app.codebook.naming.clauses import Clause, ClauseWord, Part

# A name leaves the service in model files, so it is never what one or two people wrote.
MIN_DOCUMENTS = 3
_MAX_WORDS = 5
_MAX_CHARS = 40
_MAX_SMALL_WORDS = 2
_ENDS_A_RUN = (Part.QUESTION, Part.OTHER)


class Candidate(NamedTuple):
    text: str
    senses: frozenset[int]
    n_documents: int
    n_small_words: int
    # These three are shares of its uses.
    cut_short: float  # beside its most usual neighbour, as "Prime" is beside "Minister"
    ends_clause: float
    goes_on: float  # with a space and a content word


class _Use(NamedTuple):
    document: int
    clause: Clause
    start: int
    end: int


def find_candidates(documents: list[list[Clause]], common: set[int]) -> list[Candidate]:
    """Find the runs that could be names. Their senses must be among the `common` ones."""
    uses = defaultdict(list)
    for document, clauses in enumerate(documents):
        for clause in clauses:
            keys = tuple(word.key for word in clause)
            for start, end in _runs(clause, common):
                uses[keys[start:end]].append(_Use(document, clause, start, end))
    found = (_candidate(used) for used in uses.values() if len(used) >= MIN_DOCUMENTS)
    return [c for c in found if c.n_documents >= MIN_DOCUMENTS and len(c.text) <= _MAX_CHARS]


def _runs(clause: Clause, common: set[int]) -> Iterator[tuple[int, int]]:
    for start, first in enumerate(clause):
        if first.part is not Part.NEGATOR and not (first.senses and first.senses[0] in common):
            continue
        n_small = 0
        has_negator = has_denied = False
        n_words = 1 if _is_asked(clause, start) else _MAX_WORDS
        for at in range(start, min(start + n_words, len(clause))):
            word = clause[at]
            if word.part in _ENDS_A_RUN or (word.senses and word.senses[0] not in common):
                break
            if at > start and word.senses and clause[at - 1].key == "to":
                break  # mostly a verb, whose sentence is missing: "card to arrive"
            n_small += word.part is not Part.CONTENT
            if n_small > _MAX_SMALL_WORDS:
                break
            if at == start + 1 and has_negator and word.part is Part.LINK:
                break  # a question: "isn't my card working"
            has_negator |= word.part is Part.NEGATOR
            has_denied |= word.is_denied
            if has_negator == has_denied and _may_end(clause, start, at):
                yield start, at + 1


def _is_asked(clause: Clause, start: int) -> bool:
    before = [word.part for word in clause[max(start - 2, 0) : start] if word.part is not Part.LINK]
    return before[-1:] == [Part.QUESTION]


def _may_end(clause: Clause, start: int, at: int) -> bool:
    part = clause[at].part
    if part is Part.CONTENT or at == start:
        return part is Part.CONTENT
    if part is Part.NEGATOR:  # "funktioniert nicht"
        return clause[at - 1].is_denied
    # "top up" can end a clause, and "win over" cannot.
    return part is Part.PARTICLE and clause[at - 1].part is Part.CONTENT and at + 1 == len(clause)


def _candidate(uses: list[_Use]) -> Candidate:
    runs = [use.clause[use.start : use.end] for use in uses]
    # A capital that only opens a sentence is not the word's own.
    spellings: dict[str, float] = defaultdict(float)
    for use, run in zip(uses, runs, strict=True):
        text = _written(run)
        spellings[text] += 1 if use.start or text[:1].islower() else 0.1
    before = [use.clause[use.start - 1] for use in uses if use.start]
    after = [use.clause[use.end] for use in uses if use.end < len(use.clause)]
    return Candidate(
        text=max(spellings, key=spellings.__getitem__),
        senses=frozenset(sense for word in runs[0] for sense in word.senses),
        n_documents=len({use.document for use in uses}),
        n_small_words=sum(word.part in (Part.LINK, Part.PARTICLE) for word in runs[0]),
        cut_short=max(_most_usual(before), _most_usual(after)) / len(uses),
        ends_clause=1 - len(after) / len(uses),
        goes_on=sum(bool(word.senses and word.gap) for word in after) / len(uses),
    )


def _written(run: Clause) -> str:
    return run[0].written + "".join(word.gap + word.written for word in run[1:])


def _most_usual(neighbours: list[ClauseWord]) -> int:
    counts = Counter(word.key for word in neighbours if word.part in (Part.CONTENT, Part.PARTICLE))
    return max(counts.values(), default=0)
