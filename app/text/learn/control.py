"""The caller's phrases and synonyms, as terms.

A synonym's term gives way to its word's. A phrase becomes one term before any learned phrase is
looked for, so that none can take a word from it.
"""

from collections import defaultdict
from collections.abc import Container

from app.text.learn.terms import Terms, TermSequence
from app.text.split.joining import ACRONYMS, LETTER_NAMES
from app.text.split.splitting import Kind
from app.text.stored import MAX_PHRASE_WORDS, OWN_MARK
from app.text.word_lists import WordLists, listed

_TOLD_BY_CASE = ACRONYMS | LETTER_NAMES
_UNREADABLE = (
    f"have no effect, since a phrase is at most {MAX_PHRASE_WORDS} words with no address or "
    "punctuation among them, and not only numbers"
)
_TAKEN = "have no effect, since an earlier entry has the same words in another form"
_STOPPED = "are left out, since `extra_stop_words` has another form of them"
_ABSENT = "do not occur in the training documents"


class Control:
    """Fills in `terms.synonyms` and `terms.joins`."""

    def __init__(self, terms: Terms, lists: WordLists) -> None:
        self._terms = terms
        self._lists = lists
        self._ways = {text: self._read(text) for text in lists.entries}
        self._owners: dict[TermSequence, int] = {}
        self._taken: list[str] = []
        self.names: dict[int, str] = {}  # what a group of synonyms is shown as
        groups = [self._group(word, others) for word, others in lists.synonyms.items()]
        members = [(text, term) for group in groups for text, term in group]
        # Single words first, since phrases are made of what those count as.
        for text, term in members:
            self._claim(text, [way for way in self._ways[text] if len(way) == 1], term)
        terms.set_synonyms({way[0]: to for way, to in self._owners.items() if way[0] != to})
        for text, term in members:
            self._claim(text, self._phrases(text), term)
        for text in lists.keep_phrases:
            for way in self._phrases(text):
                self._owners.setdefault(way, self._own_term(text))
        terms.joins = {way: term for way, term in self._owners.items() if len(way) > 1}
        self._joined = set(terms.joins.values())
        # A base model's terms that only an entry made, which is now gone.
        made = {*self._owners.values(), *map(terms.numbers.get, terms.form_stems.values())}
        own = {n for n, stem in enumerate(terms.stems) if stem.startswith(OWN_MARK)}
        self.dropped = own - made - self.kept if not terms.verbatim else set()

    @property
    def kept(self) -> set[int]:
        """The terms that no limit may drop."""
        ways = (way for text in self._lists.entries for way in self._ways[text])
        return {way[0] for way in map(self._terms.counted_as, ways) if len(way) == 1}

    def allows(self, phrase: TermSequence) -> bool:
        """Whether a learned phrase would be the same for every spelling of its words."""
        is_whole = self._terms.counted_as(phrase) == phrase
        return is_whole and self._joined.isdisjoint(phrase)

    def warnings(self, seen: Container[TermSequence], inherited: Container[str]) -> list[str]:
        """`seen` has the terms as written, and the keys of `terms.joins`, that the corpus holds."""
        lists, faults = self._lists, defaultdict(list)
        stopped = set(map(self._terms.of_text, lists.extra_stop_words if lists.entries else ()))
        named = zip(
            ("keep_phrases", "synonyms", "no_stem"),
            (lists.keep_phrases, lists.spellings, lists.no_stem),
            strict=True,
        )
        for name, texts in named:
            for text in (text for text in texts if text not in inherited):
                ways = self._ways[text]
                if not ways:
                    faults[name, _UNREADABLE].append(text)
                elif name == "synonyms" and text in self._taken:
                    faults[name, _TAKEN].append(text)
                elif name == "no_stem":
                    if not any(all((term,) in seen for term in way) for way in ways):
                        faults[name, _ABSENT].append(text)
                elif self._terms.counted_as(ways[0]) in stopped:
                    faults[name, _STOPPED].append(text)
                elif not any(way in seen for way in (*ways, *self._phrases(text))):
                    faults[name, _ABSENT].append(text)
        return [
            f"These entries of `{name}` {fault}: {listed(texts)}."
            for (name, fault), texts in faults.items()
        ]

    def _group(self, word: str, others: list[str]) -> list[tuple[str, int]]:
        """A word that cannot be read, such as "Windows 10", still names its spellings."""
        ways = self._ways[word]
        term = ways[0][0] if ways and len(ways[0]) == 1 else self._own_term(word)
        term = self._owners.setdefault((term,), term)
        self.names.setdefault(term, word)
        return [(text, term) for text in (word, *others)]

    def _claim(self, text: str, ways: list[TermSequence], term: int) -> None:
        if any([self._owners.setdefault(way, term) != term for way in ways]):  # noqa: C419
            self._taken.append(text)

    def _phrases(self, text: str) -> list[TermSequence]:
        return [self._terms.respelled(way) for way in self._ways[text] if len(way) > 1]

    def _own_term(self, text: str) -> int:
        return self._terms.number(OWN_MARK + text.casefold())

    def _read(self, text: str) -> list[TermSequence]:
        """Each way in which a text may hold the entry; none if no text can."""
        terms, splitter = self._terms, self._terms.corpus.splitter
        if terms.verbatim:
            return [(terms.number(text),)]
        kinds = [kind for chunk in text.split() for _, _, kind in splitter.split(chunk)]
        words = splitter.words(text)
        if not 0 < len(words) <= MAX_PHRASE_WORDS or Kind.IGNORED in kinds:
            return []
        if splitter.numbers.issuperset(words):
            return []
        first = kinds.index(Kind.WORD)
        if set(kinds[first : first + len(words)]) != {Kind.WORD}:
            return []
        # "it support" is "IT support", but "IT" alone is not every "it".
        cases = [str.upper, str.lower] if len(words) > 1 else [str.upper]
        ways = ([case(w) if w.upper() in _TOLD_BY_CASE else w for w in words] for case in cases)
        return list(dict.fromkeys(map(terms.of_words, [words, *ways])))
