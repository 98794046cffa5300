"""The lists of words that a caller gives: what contradicts what, and what a retraining inherits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.core.errors import Problem, quoted


class WordLists(NamedTuple):
    """The fields are those of `Preprocessing`."""

    extra_stop_words: list[str]
    keep_phrases: list[str]
    synonyms: dict[str, list[str]]
    no_stem: list[str]

    def check(self) -> None:
        heads = {_key(word): word for word in self.synonyms}
        owners: dict[str, str] = {}
        for word, spellings in self.synonyms.items():
            for spelling in spellings:
                key = _key(spelling)
                if key in heads and key != _key(word):
                    raise ValueError(
                        f"In `synonyms`, {quoted(spelling)} is a spelling of {quoted(word)} and "
                        "has spellings of its own. List them all under one word"
                    )
                if _key(owner := owners.setdefault(key, word)) != _key(word):
                    raise ValueError(
                        f"In `synonyms`, {quoted(spelling)} is a spelling of both "
                        f"{quoted(owner)} and {quoted(word)}. List it under one"
                    )
        stopped = _keys(self.extra_stop_words)
        for name, texts in ("keep_phrases", self.keep_phrases), ("synonyms", self.spellings):
            if both := [text for text in texts if _key(text) in stopped]:
                raise ValueError(
                    f"{quoted(both[0])} is in both `{name}` and `extra_stop_words`. "
                    "Take it out of one"
                )

    @property
    def spellings(self) -> list[str]:
        return [text for word, others in self.synonyms.items() for text in (word, *others)]

    @property
    def entries(self) -> list[str]:
        """All that is to be counted."""
        return [*self.spellings, *self.keep_phrases, *self.no_stem]

    def without(self, texts: Sequence[str]) -> "WordLists":
        """A base's lists, less its `drop_inherited`."""
        gone, present = _keys(texts), _keys(self.entries)
        if missing := [text for text in texts if _key(text) not in present]:
            field = "preprocessing.drop_inherited"
            cause = "is not inherited from a base model's phrases, synonyms or unstemmed words"
            raise Problem("invalid_request", f"{field}: {quoted(missing[0])} {cause}.", field=field)
        return self._replace(
            keep_phrases=_left(self.keep_phrases, gone),
            synonyms=grouped(_groups_left(self.synonyms.items(), gone)),
            no_stem=_left(self.no_stem, gone),
        )

    def over(self, base: "WordLists") -> tuple["WordLists", list[str]]:
        """These and the base's, less the base's entries that these overrule, which come second."""
        stopped, wanted = _keys(self.extra_stop_words), _keys([*self.spellings, *self.keep_phrases])
        overruled = [text for text in base.extra_stop_words if _key(text) in wanted]
        overruled += [t for t in (*base.keep_phrases, *base.spellings) if _key(t) in stopped]
        heads = {_key(text): word for word, more in self.synonyms.items() for text in (word, *more)}
        groups = []
        for word, spellings in base.synonyms.items():
            head = heads.get(_key(word), word)  # its spellings follow it into a new group
            overruled += [t for t in spellings if _key(heads.get(_key(t), head)) != _key(head)]
            groups.append((head, spellings))
        gone = _keys(overruled)
        merged = WordLists(
            self.extra_stop_words or _left(base.extra_stop_words, gone),
            distinct([*_left(base.keep_phrases, gone), *self.keep_phrases]),
            grouped([*_groups_left(groups, gone), *self.synonyms.items()]),
            distinct([*base.no_stem, *self.no_stem]),
        )
        return merged, distinct(overruled)


def distinct(texts: Iterable[str]) -> list[str]:
    """Without blanks, repeats or stray spaces. Case stays, since "IT" is not "it"."""
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))


def grouped(pairs: Iterable[tuple[str, Sequence[str]]]) -> dict[str, list[str]]:
    """One entry for each word that has spellings, however often and in whatever case it comes."""
    groups: dict[str, tuple[str, list[str]]] = {}
    for word, spellings in pairs:
        groups.setdefault(_key(word), (" ".join(word.split()), []))[1].extend(spellings)
    return {word: others for word, listed in groups.values() if (others := distinct(listed))}


def listed(texts: Sequence[str], most: int = 10) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def _left(texts: Iterable[str], gone: set[str]) -> list[str]:
    return [text for text in texts if _key(text) not in gone]


def _groups_left(
    groups: Iterable[tuple[str, list[str]]], gone: set[str]
) -> list[tuple[str, list[str]]]:
    return [(word, _left(spellings, gone)) for word, spellings in groups if _key(word) not in gone]


def _key(text: str) -> str:
    return " ".join(text.casefold().split())


def _keys(texts: Iterable[str]) -> set[str]:
    return set(map(_key, texts))
