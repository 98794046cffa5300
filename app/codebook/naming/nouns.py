"""The nouns and noun phrases in a topic's texts, told from other words by their neighbours."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from app.codebook.naming.clauses import Clause, ClauseWord, Part
from app.codebook.naming.ranking import MIN_DOCUMENTS, Candidate, Use, candidate, is_asked

_MAX_WORDS, _MAX_CHARS = 3, 30
_MAX_CUT_SHORT = 0.6


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEFORE_A_NOUN = _words("a an the my our your their his its any some no every of for about with")
_AFTER_A_NOUN = _words("is are was were has isn't wasn't")
_BEFORE_OTHERS = _words(
    """i we you they he she it who to will would can could should not don't didn't doesn't won't
    can't never very so too really quite more most is are was were be been am i'm it's feel felt"""
)
_AFTER_A_VERB = _words("a an the my our your their me us him them it")
SAY_NOTHING = _words(
    """lot lots bit time times day days week weeks month months year years hour hours minute minutes
    night nights today tonight tomorrow yesterday product products item items device people
    person place stuff end part kind sort couple fact new old little big small long better"""
)


class Nouns:
    """Where a language gives no sign of its nouns, any word may be one."""

    def __init__(self, language: str, clauses: Iterable[Clause]) -> None:
        self._language = language
        self._votes: Counter[str] = Counter()
        for clause in clauses:
            if language == "en":
                self._vote(clause)
            elif language == "de":
                for word in clause[1:]:
                    self._votes[_form(word)] += 1 if word.written[0].isupper() else -1

    def _vote(self, clause: Clause) -> None:
        forms = ["", *(_form(word) for word in clause), ""]
        for start, end in _content_runs(clause):
            end = start + 1 if is_asked(clause, start) else end  # "will the transfer arrive"
            before, first, last, after = forms[start], forms[start + 1], forms[end], forms[end + 1]
            is_name = end > 1 and not clause[end - 1].written.islower()
            trails = end > start + 1 and last.endswith(("ing", "ed", "ly", "by"))  # "room facing"
            is_led = before in _BEFORE_A_NOUN and not trails
            self._votes[last] += is_led or after in _AFTER_A_NOUN or is_name
            self._votes[last] -= trails and after not in _AFTER_A_NOUN
            self._votes[first] -= before in _BEFORE_OTHERS
            self._votes[last] -= after in _AFTER_A_VERB and before not in _BEFORE_A_NOUN

    def phrases(self, documents: list[list[Clause]]) -> list[Candidate]:
        uses = defaultdict(list)
        for document, clauses in enumerate(documents):
            for clause in clauses:
                for start, end in self._spans(clause):
                    key = tuple(word.key for word in clause[start:end])
                    uses[key].append(Use(document, clause, start, end))
        found = (candidate(used) for used in uses.values() if len(used) >= MIN_DOCUMENTS)
        return [
            each
            for each in found
            if each.n_documents >= MIN_DOCUMENTS
            and each.cut_short <= _MAX_CUT_SHORT
            and len(each.text) <= _MAX_CHARS
        ]

    def _spans(self, clause: Clause) -> Iterator[tuple[int, int]]:
        for first, last in _content_runs(clause):
            for end in range(first + 1, last + 1):
                if self._is_noun(clause[end - 1]):
                    for start in range(end - 1, max(first, end - _MAX_WORDS) - 1, -1):
                        if start < end - 1 and not self._may_modify(clause[start]):
                            break
                        yield start, end

    def has_one(self, text: str) -> bool:
        """Whether a lower-case phrase has a noun, or is one: "top up"."""
        forms = text, *text.split()
        return not self._votes or any(self._votes[form] > 0 for form in forms)

    def _is_noun(self, word: ClauseWord) -> bool:
        form = _form(word)
        return not self._votes or (self._votes[form] > 0 and form not in SAY_NOTHING)

    def _may_modify(self, word: ClauseWord) -> bool:
        form = _form(word)
        return (
            self._is_noun(word)
            if self._language == "de"
            else self._votes[form] >= 0 and form not in SAY_NOTHING
        )


def _form(word: ClauseWord) -> str:
    return word.written.casefold().replace("’", "'")


def _content_runs(clause: Clause) -> Iterator[tuple[int, int]]:
    start = 0
    for is_content, run in groupby(clause, lambda word: word.part is Part.CONTENT):
        end = start + len(list(run))
        if is_content:
            yield start, end
        start = end
