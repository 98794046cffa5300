"""The caller's phrases and synonyms, as terms.

A synonym's term gives way to its word's. A phrase becomes one term before any learned phrase is
looked for, so that none can take a word from it.
"""

from collections import defaultdict
from collections.abc import Container, Sequence

from app.core.notices import Notice, notice
from app.text.learn.terms import Terms, TermSequence
from app.text.split.joining import ACRONYMS, LETTER_NAMES
from app.text.split.splitting import Kind
from app.text.stored import MAX_PHRASE_WORDS, OWN_MARK

_TOLD_BY_CASE = ACRONYMS | LETTER_NAMES


class CallerTerms:
    """The caller's lists and seed words, as terms. It fills in `terms.synonyms` and `.joins`."""

    def __init__(self, terms: Terms, seed_words: Sequence[str]) -> None:
        self._terms = terms
        self._lists = lists = terms.settings.word_lists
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
        # Drop a base model's terms that existed only for an entry which has since been removed.
        made = {*self._owners.values(), *map(terms.numbers.get, terms.form_stems.values())}
        own = {n for n, stem in enumerate(terms.stems) if stem.startswith(OWN_MARK)}
        self.dropped = own - made - self.kept if not terms.verbatim else set()
        self.stopped = [terms.of_text(text) for text in dict.fromkeys(lists.extra_stop_words)]
        self.seeds = [terms.of_text(text) for text in seed_words]

    @property
    def kept(self) -> set[int]:
        """The terms that no limit may drop."""
        ways = (way for text in self._lists.entries for way in self._ways[text])
        return {way[0] for way in map(self._terms.counted_as, ways) if len(way) == 1}

    def allows(self, phrase: TermSequence) -> bool:
        """Whether a learned phrase would be the same for every spelling of its words."""
        is_whole = self._terms.counted_as(phrase) == phrase
        return is_whole and self._joined.isdisjoint(phrase)

    def warnings(self, seen: Container[TermSequence]) -> list[Notice]:
        """Warn of entries that have no effect.

        `seen` has the terms and joins that the corpus holds.
        """
        lists, faults = self._lists, defaultdict(list)
        stopped = set(map(self._terms.of_text, lists.extra_stop_words if lists.entries else ()))
        base = self._terms.base
        inherited = set(base.settings.word_lists.entries if base else ())
        named = {
            "keep_phrases": lists.keep_phrases,
            "synonyms": lists.spellings,
            "no_stem": lists.no_stem,
        }
        for name, texts in named.items():
            for text in (text for text in texts if text not in inherited):
                ways = self._ways[text]
                if not ways:
                    faults[name, "unreadable"].append(text)
                elif name == "synonyms" and text in self._taken:
                    faults[name, "taken"].append(text)
                elif name == "no_stem":
                    if not any(all((term,) in seen for term in way) for way in ways):
                        faults[name, "absent"].append(text)
                elif self._terms.counted_as(ways[0]) in stopped:
                    faults[name, "stopped"].append(text)
                elif not any(way in seen for way in (*ways, *self._phrases(text))):
                    faults[name, "absent"].append(text)
        return [_unused_entries(name, fault, texts) for (name, fault), texts in faults.items()]

    def _group(self, word: str, others: list[str]) -> list[tuple[str, int]]:
        """Pair each spelling with its group's term. A word that cannot be read gets a new term."""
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
        """Return each run of terms by which a text may hold the entry, or none if no text can."""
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


def _unused_entries(field: str, fault: str, entries: list[str]) -> Notice:
    values = {"field": field, "entries": entries}
    if fault == "unreadable":
        return notice(
            "unreadable_entries",
            "These entries of `{field}` have no effect, since a phrase is at most {max_words} "
            "words with no address or punctuation among them, and not only numbers: {entries!r}.",
            max_words=MAX_PHRASE_WORDS,
            **values,
        )
    if fault == "taken":
        return notice(
            "repeated_entries",
            "These entries of `{field}` have no effect, since an earlier entry has the same words "
            "in another form: {entries!r}.",
            **values,
        )
    if fault == "stopped":
        return notice(
            "stopped_entries",
            "These entries of `{field}` are left out, since `extra_stop_words` has another form "
            "of them: {entries!r}.",
            **values,
        )
    return notice(
        "absent_entries",
        "These entries of `{field}` do not occur in the training documents: {entries!r}.",
        **values,
    )
