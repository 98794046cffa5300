"""How well each phrase sums up a topic."""

import math
from collections import Counter, defaultdict
from functools import reduce
from operator import and_
from typing import NamedTuple

from app.codebook.naming.candidates import MIN_DOCUMENTS, Candidate, find_candidates
from app.codebook.naming.clauses import Clause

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


class Ranked(NamedTuple):
    score: float
    text: str
    senses: frozenset[int]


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
        ranked.append(Ranked(score, candidate.text, senses))
    return sorted(ranked, key=lambda phrase: (-phrase.score, phrase.text))


def _drops_a_negation(senses: frozenset[int], profile: _Profile) -> bool:
    """Whether it omits a usual negation, as "card works" does if most people deny "work"."""
    shares = profile.shares
    return any(
        sense >= 0 and ~sense not in senses and 2 * shares.get(~sense, 0) >= shares[sense]
        for sense in senses
    )
