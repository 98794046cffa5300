"""Cells that list several labels, where a label may hold a separator itself.

"delivery#billing" is two labels and "FOOD#QUALITY" is one. The column tells which: the parts of a
list also stand alone or change places, and those of a name keep theirs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from app.codebook.spelling import name_key
from app.corpora.values.lists import Parts, cut_at, finder, unsplit_pairs

_NEVER_IN_NAMES = (r"[\r\n\t]", r";#?|；", "[、•]")
_BAR, _COMMA, _PLUS, _SPACE = r"\|", "[,，،]", r"(?<!\+)\+(?=\s*[^\s+])", " "
_SLASH = r"(?<!\b[Nn])/|/(?![Aa]\b)"  # not that of "N/A"
_MARKS = (*_NEVER_IN_NAMES, _BAR, _COMMA, _PLUS, "#", _SLASH, "·", _SPACE)
_CODE_WORDS = re.compile(r"[\d ]+|[a-z\d_ ]+")  # as ODK and Kobo list them
_BULLET = re.compile(r"^[-*] +", re.MULTILINE)
_SCATTERED = 3  # combinations, from which a space is taken to separate labels


class Split(NamedTuple):
    labels: dict[str, Parts]  # by cell
    doubtful: list[str]  # labels that may as well be lists


def split_labels(counts: Mapping[str, int], known: Iterable[str] = ()) -> Split:
    """`counts` are of the rows with each cell. A name in `known` is never split."""
    splitter = _Splitter(known)
    cells: dict[str, Parts] = {cell: (_BULLET.sub("", cell),) for cell in counts}
    marks, everything = list(_MARKS), "\0".join(counts)
    used: list[re.Pattern[str]] = []
    while True:
        items, listed = Counter[str](), set[str]()
        for cell, parts in cells.items():
            items.update(dict.fromkeys(parts, counts[cell]))
            listed.update(parts if len(parts) > 1 else ())
        marks = [mark for mark in marks if re.search(mark, everything)]
        tried = {mark: cut for mark in marks if (cut := splitter.split(items, listed, mark))}
        if not tried:
            once = [
                item for item, n in items.items() if n == 1 and any(m.search(item) for m in used)
            ]
            return Split(
                cells, [*filter(splitter.is_doubtful, items), *filter(splitter.is_new, once)]
            )
        # The list's own separator leaves the fewest labels. One inside a name leaves scraps.
        best = min(tried, key=lambda mark: (mark == _SPACE, len({*chain(*tried[mark].values())})))
        cells = {c: tuple(chain(*map(tried[best].__getitem__, its))) for c, its in cells.items()}
        marks.remove(best)
        used.append(re.compile(best))
        everything = "\0".join(chain(*tried[best].values()))


class _Splitter:
    def __init__(self, known: Iterable[str]) -> None:
        self._key = cache(name_key)
        self._known = {self._key(name) for name in known}
        self._longest = max((len(re.findall(r"\W", key)) for key in self._known), default=0) + 1
        self._keys: set[str] = set()  # of the items that were split last

    def split(self, items: Counter[str], listed: set[str], mark: str) -> dict[str, Parts] | None:
        """Each item's labels, or None if `mark` separates none. `listed` came out of lists."""
        new = filter(self.is_new, items)
        if mark == _SPACE and (listed or not all(map(_CODE_WORDS.fullmatch, new))):
            return None
        marks, self._keys = finder(mark), set(map(self._key, items))
        whole = self._known
        if mark == _MARKS[0]:  # a name that was wrapped in its cell
            whole = whole | {self._key(item) for item in items if not re.search(mark, item)}
        pieces = {item: self._pieces(item, marks, set(), whole) for item in items}
        lists = Counter[Parts]()
        for item, parts in pieces.items():
            lists[parts] += items[item]
        if mark == _SPACE:
            return pieces if self._are_scattered(lists) else None
        if mark not in (*_NEVER_IN_NAMES, _COMMA) and self._are_pairs(lists):
            found = {item: _in_pairs(item, parts) for item, parts in pieces.items()}
        elif mark in _NEVER_IN_NAMES or (mark == _BAR and not self._are_paths(lists)):
            found = pieces
        else:
            joined = unsplit_pairs(lists, lambda part: self._key(part) in self._known)
            found = {item: self._pieces(item, marks, joined, whole) for item in items}
            several = [item for item, parts in found.items() if len(parts) > 1]
            # "Billing/Payments; Login" shows that its writer separates labels in another way.
            n_inside = sum(item in listed and items[item] > 1 for item in several)
            if 2 * n_inside > len(several) or not self._are_lists(found, items, mark):
                found = {
                    item: parts if self._known.issuperset(map(self._key, parts)) else (item,)
                    for item, parts in found.items()
                }
        return found if any(parts != (item,) for item, parts in found.items()) else None

    def is_new(self, item: str) -> bool:
        return self._key(item) not in self._known

    def is_doubtful(self, item: str) -> bool:
        """Whether a part of it is a label too, so that it may be a list after all."""
        parts = (cut_at(item, finder(mark), set()) for mark in _MARKS[:-1])
        keys = [self._key(part) for its in parts if len(its) > 1 for part in its]
        return self.is_new(item) and any(key in self._keys or key in self._known for key in keys)

    def _pieces(
        self, item: str, marks: re.Pattern[str], joined: set[Parts], whole: set[str]
    ) -> Parts:
        """As `cut_at`, but the longest run of pieces that spells a name in `whole` stays one."""
        if self._key(item) in whole:
            return (item,)
        parts = cut_at(item, marks, joined)
        if len(parts) < 3 or not self._known:
            return parts
        spans, at = list(_spans(item, parts)), 0
        found = list[str]()
        while at < len(spans):
            runs = [item[spans[at][0] : end] for _, end in spans[at : at + self._longest]]
            n = max((n for n, run in enumerate(runs) if self._key(run) in whole), default=0)
            found.append(runs[n])
            at += n + 1
        return tuple(found)

    def _places(self, lists: Iterable[Parts]) -> defaultdict[str, set[int]]:
        places = defaultdict[str, set[int]](set, {key: {0} for key in self._known})
        for parts in lists:
            for place, part in enumerate(parts):
                places[self._key(part)].add(place)
        return places

    def _are_lists(self, found: dict[str, Parts], items: Counter[str], mark: str) -> bool:
        places, followers = self._places(found.values()), Counter[str]()
        for item, parts in found.items():
            followers.update({self._key(part): items[item] for part in parts[1:]})
        lasts = {self._key(parts[-1]) for parts in found.values() if parts} | self._known
        pairs = {pair for parts in found.values() for pair in pairwise(parts)}
        if mark == _COMMA:  # It makes no paths, so one part that stands alone is enough.
            alike = [(a, b) for a, b in pairs if a[:1].isupper() <= b[:1].isupper()]
            n_apart = sum(self._key(a) in lasts or 0 in places[self._key(b)] for a, b in alike)
            if 2 * n_apart > len(pairs):
                return True
        moving = [n for key, n in followers.items() if len(places[key]) > 1]
        do_move = 2 * len(moving) >= len(followers) or 4 * sum(moving) >= 3 * followers.total()
        return do_move and any(self._key(a) in lasts for a, _ in pairs)

    def _are_pairs(self, lists: Collection[Parts]) -> bool:
        """As in "FOOD#QUALITY#SERVICE#GENERAL", where each part keeps to its side."""
        if len(lists) < 2 or any(len(parts) % 2 for parts in lists):
            return False
        left, right = ({self._key(p) for parts in lists for p in parts[n::2]} for n in (0, 1))
        return 5 * len(left & right) < len(left | right) and not left & self._known

    def _are_paths(self, lists: Collection[Parts]) -> bool:
        """As in "Billing | Refund", where no part is ever at another depth."""
        is_fixed = all(len(its) == 1 for its in self._places(lists).values())
        return is_fixed and sum(len(parts) > 1 for parts in lists) >= _SCATTERED

    def _are_scattered(self, lists: Collection[Parts]) -> bool:
        """Whether the words are numbers, or else nearly all stand alone as well."""
        words = {self._key(part) for parts in lists if len(parts) > 1 for part in parts}
        alone = {self._key(parts[0]) for parts in lists if len(parts) == 1} | self._known
        if words and all(map(str.isdigit, words)):
            return True
        n_combined = sum(len(parts) > 1 for parts in lists)
        return n_combined >= _SCATTERED and 5 * len(words & alone) >= 4 * len(words)


def _spans(item: str, parts: Parts) -> Iterator[tuple[int, int]]:
    end = 0
    for part in parts:
        start = item.index(part, end)
        yield start, (end := start + len(part))


def _in_pairs(item: str, parts: Parts) -> Parts:
    spans = list(_spans(item, parts))
    return tuple(item[a[0] : b[1]] for a, b in zip(spans[::2], spans[1::2], strict=True))
