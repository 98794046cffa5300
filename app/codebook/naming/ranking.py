"""The runs of words in a topic's documents that could name it, and how well each sums it up."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import and_
from typing import NamedTuple

from app.codebook.naming.clauses import Clause, ClauseWord, Part

# A name leaves the service in model files, so it is never what one or two people wrote.
MIN_DOCUMENTS = 3
_MAX_WORDS = 5
_MAX_CHARS = 40
_MAX_SMALL_WORDS = 2
_MIN_PROPER = 0.3  # People often leave out the capitals of "Echo Dot", and seldom add any.
_ENDS_A_RUN = (Part.QUESTION, Part.NUMBER, Part.OTHER)
_CONTINUES = (Part.CONTENT, Part.PARTICLE, Part.NUMBER)

# The numbers below were set by reading the names of tickets, questions and news.
# Of a topic's documents, the share that must hold all the words of its name. A lone word says
# little, and a proper name is often one story among many: "Red Sox" for baseball.
_MIN_COVERAGE = 0.12
_MIN_COVERAGE_OF_A_TERM = 0.4
# A cosine with the topic's words.
_MIN_COSINE = 0.5
_MIN_COSINE_OF_A_TERM = 0.65
_MIN_LEAD = 0.65  # the weight of its best word, over that of the topic's best
_MAX_CUT_SHORT = 0.5
_MIN_USE = 0.15  # of the documents that hold its words, those that put them this way
_MIN_USE_IN_ARTICLES = 0.15  # of all documents: in long ones, any two words meet now and then
_MAX_GOING_ON_IN_ARTICLES = 0.7  # "double Olympic" always has one noun or another after it
_MIN_PRECISION_OF_A_WORD = 0.45  # "card" names no topic of a bank's
# Each of these is added to the cosine.
_PER_LOG_USE = 0.05
_FOR_A_PHRASE = 0.15
_FOR_PRECISION = 0.25
_FOR_ENDING_A_CLAUSE = 0.1
_FOR_BEING_CUT_SHORT = -0.2
_PER_SMALL_WORD = -0.02
_WORDS_COMPARED = 10


class Candidate(NamedTuple):
    text: str
    senses: frozenset[int]
    n_documents: int
    n_small_words: int
    # These three are shares of its uses.
    cut_short: float  # beside its most usual neighbour, as "Prime" is beside "Minister"
    ends_clause: float
    goes_on: float  # with a space and a content word


class Use(NamedTuple):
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
                uses[keys[start:end]].append(Use(document, clause, start, end))
    found = (candidate(used) for used in uses.values() if len(used) >= MIN_DOCUMENTS)
    return [c for c in found if c.n_documents >= MIN_DOCUMENTS and len(c.text) <= _MAX_CHARS]


def _runs(clause: Clause, common: set[int]) -> Iterator[tuple[int, int]]:
    for start, first in enumerate(clause):
        if first.part is not Part.NEGATOR and not (first.senses and first.senses[0] in common):
            continue
        n_small = 0
        has_negator = has_denied = False
        n_words = 1 if is_asked(clause, start) else _MAX_WORDS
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


def is_asked(clause: Clause, start: int) -> bool:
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


def candidate(uses: list[Use]) -> Candidate:
    runs = [use.clause[use.start : use.end] for use in uses]
    # A capital that only opens a sentence is not the word's own.
    spellings: dict[str, float] = defaultdict(float)
    for use, run in zip(uses, runs, strict=True):
        text = _written(run)
        spellings[text] += 1 if use.start or text[:1].islower() else 0.1
    inside = [_written(run) for use, run in zip(uses, runs, strict=True) if use.start]
    proper = Counter(text for text in inside if _is_proper(text))
    if proper.total() >= max(_MIN_PROPER * len(inside), MIN_DOCUMENTS):
        spellings = dict(proper)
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


def _is_proper(text: str) -> bool:
    return not text.isupper() and all(word[0].isupper() for word in text.split())


def _written(run: Clause) -> str:
    return run[0].written + "".join(word.gap + word.written for word in run[1:])


def _most_usual(neighbours: list[ClauseWord]) -> int:
    counts = Counter(word.key for word in neighbours if word.part in _CONTINUES)
    return max(counts.values(), default=0)


class Ranked(NamedTuple):
    score: float
    text: str
    senses: frozenset[int]
    coverage: float  # the share of the topic's documents that hold all its words
    reach: float  # the same, of those with a word that is the topic's own: "pool" in "pool area"


class _Profile(NamedTuple):
    """What a topic's documents say."""

    n_documents: int
    document_bits: dict[int, int]  # for each sense, a bit for each document that holds it
    shares: dict[int, float]


def rank_phrases(topics: list[list[list[Clause]]], *, are_articles: bool) -> list[list[Ranked]]:
    """For each topic's documents, the phrases that are good enough to name it, best first."""
    profiles = [_profile(documents) for documents in topics]
    profiles_with = defaultdict(list)
    for profile in profiles:
        for sense in profile.shares:
            profiles_with[sense].append(profile)
    share_sums = {
        sense: sum(p.shares[sense] for p in using) for sense, using in profiles_with.items()
    }
    n_others = max(sum(map(bool, topics)) - 1, 1)

    ranked = []
    for documents, profile in zip(topics, profiles, strict=True):
        weights = {
            sense: _weight(share, (share_sums[sense] - share) / n_others)
            for sense, share in profile.shares.items()
        }
        common = {sense for sense, share in profile.shares.items() if share >= _MIN_COVERAGE}
        found = find_candidates(documents, common)
        candidates = [c for c in found if not are_articles or _suits_articles(c, len(documents))]
        ranked.append(_rank(candidates, weights, profile, profiles_with))
    return ranked


def _suits_articles(candidate: Candidate, n_documents: int) -> bool:
    is_used = candidate.n_documents >= _MIN_USE_IN_ARTICLES * n_documents
    return is_used and candidate.goes_on <= _MAX_GOING_ON_IN_ARTICLES


def _profile(documents: list[list[Clause]]) -> _Profile:
    document_bits: dict[int, int] = Counter()
    for number, clauses in enumerate(documents):
        for sense in {sense for clause in clauses for word in clause for sense in word.senses}:
            document_bits[sense] |= 1 << number
    counts = {sense: bits.bit_count() for sense, bits in document_bits.items()}
    shares = {sense: n / len(documents) for sense, n in counts.items() if n >= MIN_DOCUMENTS}
    return _Profile(len(documents), {sense: document_bits[sense] for sense in shares}, shares)


def _weight(share: float, share_elsewhere: float) -> float:
    """Weigh a word for a topic. One that others use as much, such as a greeting, gets nothing."""
    return max(share - share_elsewhere, 0) * math.sqrt(share / (share + 3 * share_elsewhere))


def _coverage(senses: frozenset[int], profile: _Profile) -> float:
    holding = reduce(and_, (profile.document_bits.get(sense, 0) for sense in senses))
    return holding.bit_count() / profile.n_documents


def _rank(
    candidates: list[Candidate],
    weights: dict[int, float],
    profile: _Profile,
    profiles_with: dict[int, list[_Profile]],
) -> list[Ranked]:
    heaviest = sorted(weights.values())[-_WORDS_COMPARED:]
    length = math.hypot(*heaviest) or 1
    ranked = []
    for candidate in candidates:
        senses = candidate.senses
        own = [weights.get(sense, 0) for sense in senses]
        cosine, coverage = sum(own) / length / math.sqrt(len(own)), _coverage(senses, profile)
        use = candidate.n_documents / profile.n_documents
        is_phrase = len(senses) > 1 or " " in candidate.text
        is_term = not is_phrase or all(word[0].isupper() for word in candidate.text.split())
        if (
            cosine < (_MIN_COSINE_OF_A_TERM if is_term else _MIN_COSINE)
            or coverage < (_MIN_COVERAGE_OF_A_TERM if is_term else _MIN_COVERAGE)
            or max(own) < _MIN_LEAD * heaviest[-1]
            or candidate.cut_short > _MAX_CUT_SHORT
            or use < _MIN_USE * coverage
            or _drops_a_negation(senses, profile)
        ):
            continue
        rivals = min((profiles_with[sense] for sense in senses), key=len)
        precision = coverage / sum(_coverage(senses, rival) for rival in rivals)
        if not is_phrase and precision < _MIN_PRECISION_OF_A_WORD:
            continue
        score = (
            cosine
            + _PER_LOG_USE * math.log(use)
            + _FOR_A_PHRASE * is_phrase
            + _FOR_PRECISION * precision
            + _FOR_ENDING_A_CLAUSE * candidate.ends_clause
            + _FOR_BEING_CUT_SHORT * candidate.cut_short
            + _PER_SMALL_WORD * candidate.n_small_words
        )
        owned = [
            profile.shares[sense]
            for sense in senses
            if profile.shares[sense]
            >= _MIN_PRECISION_OF_A_WORD * sum(rival.shares[sense] for rival in profiles_with[sense])
        ]
        reach = coverage / max(owned, default=coverage)
        ranked.append(Ranked(score, candidate.text, senses, coverage, reach))
    return sorted(ranked, key=lambda phrase: (-phrase.score, phrase.text))


def _drops_a_negation(senses: frozenset[int], profile: _Profile) -> bool:
    """Whether it omits a usual negation, as "card works" does if most people deny "work"."""
    shares = profile.shares
    return any(
        sense >= 0 and ~sense not in senses and 2 * shares.get(~sense, 0) >= shares[sense]
        for sense in senses
    )
