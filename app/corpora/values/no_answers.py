"""What surveys store in place of an answer: "Don't know", 9 on a scale of 1 to 5, or -999.

The same numbers are answers elsewhere. So one is a code only if it is customary as one, and stands
apart from the other numbers of its column.
"""

import re
from collections.abc import Mapping

from app.corpora.values.headings import Kind

Counts = Mapping[float, int]  # the rows that have each number

# These also name the middle of a scale.
UNDECIDED = re.compile(r"\b(not sure|unsure|no opinion|undecided|sans opinion|keine meinung)\b")
NO_ANSWER = re.compile(
    rf"{UNDECIDED.pattern}|\b("
    r"((do(es)?|did|can|have) ?(n?['’]?t|not)|unable to) (know|say|remember|recall|apply|answer"
    r"|used?|try|tried|visit(ed)?|attend(ed)?|rate|judge|tell|choose)|d/?k|n/a"
    r"|not (applicable|answered|asked|rated|stated|used)|no (answer|response|rating|reply)"
    r"|(prefer|rather) not (to )?(say|answer)"
    r"|(refus(ed|al)|declined|skipped|missing|unknown|na)\W*$"
    r"|wei(ß|ss) (ich )?nicht|keine angabe|k\. ?a|ne sai[st] pas|nsp|sans réponse|non concerné"
    r"|nicht zutreffend|entfällt|sans objet|non applica(ble|bile)|não se aplica|niet van toepassing"
    r"|no s(é|abe)|no contesta|no aplica|ns/nc|não s(ei|abe)|non so|weet (ik )?niet|n\.?v\.?t"
    r"|vet (ej|inte|ikke)|nie wiem|не знаю|затрудняюсь)(?!\w)|不知道|不适用|わからない|無回答"
)

_SMALL_CODES = frozenset((7, 8, 9))
_LARGE_CODES = frozenset(
    [66, 77, 88, 99.9, 999.9]
    + [10**n - less for n in range(2, 10) for less in (1, 2, 3, 4)]
    + [int(digit * n) for n in range(3, 7) for digit in "678"]
)
_NEAR_ZERO = (-1, -2, -3)
_APART = 3  # a large code is over this many times the largest answer
_RECURS = 3  # rows
_STRAY_SHARE = 0.02
_MOST_CODES = 12
_LEAST_ANSWERS = 10  # rows: among fewer, a gap in a scale may well be chance


def codes_among(counts: Counts, kind: Kind | None, reach: float) -> tuple[set[float], set[float]]:
    """Return the codes, and the stray numbers far off a scale. Those up to `reach` are on it."""
    answers = {number: counts[number] for number in sorted(counts) if number >= 0}
    beyond = _codes_above(answers, kind, reach)
    for number in beyond:
        del answers[number]
    strays = beyond - _SMALL_CODES - _LARGE_CODES
    negatives = {number: n for number, n in counts.items() if number < 0}
    return (beyond - strays) | _codes_below(negatives, answers, kind), strays


def _codes_above(counts: Counts, kind: Kind | None, reach: float) -> set[float]:
    """Return the largest numbers, down to the lowest gap above which nearly all are codes."""
    numbers, total = list(counts), sum(counts.values())
    for cut in range(max(len(numbers) - _MOST_CODES, 2), len(numbers)):
        top, first, upper = numbers[cut - 1], numbers[cut], numbers[cut:]
        n_upper = sum(counts[number] for number in upper)
        n_strays = sum(counts[n] for n in upper if n not in _SMALL_CODES and n not in _LARGE_CODES)
        if first <= reach or n_strays > max(1, _STRAY_SHARE * total):
            continue
        answers = {number: counts[number] for number in numbers[:cut]}
        is_short_scale = top <= 10 and _is_scale(answers, kind)
        if n_strays and not is_short_scale:
            continue
        if first in _SMALL_CODES:
            is_likely = is_short_scale or (kind is None and _is_peak(n_upper, counts[top]))
            is_mostly_codes = n_upper > _RECURS * n_strays
            is_apart = is_likely and is_mostly_codes and _ends_before(answers, first, counts)
        elif first in _LARGE_CODES:
            is_likely = first > 100 or is_short_scale or n_upper >= _RECURS
            is_apart = first > _APART * top and is_likely and (kind != "price" or first > 9_999)
        else:
            has_sign = n_upper > n_strays or (kind == "score" and not _tapers(answers))
            is_apart = has_sign and top in (5, 7, 10) and first > max(10, 2 * top - 1)
        if is_apart:
            return set(upper)
    return set()


def _ends_before(answers: Counts, code: float, counts: Counts) -> bool:
    """Whether `answers` fill a shorter scale than one that has `code` among its steps."""
    low, top, n_answers = min(answers), max(answers), sum(answers.values())
    is_filled = len(answers) >= top - 2 and (low == 1 if top == 6 else low <= 1 or top in (5, 7))
    is_filled &= (low, top) != (0, 7)
    if code - top < 3:  # only one step is missing
        is_filled &= code - top == 2 and answers[top] + counts[code] >= 2 * _RECURS
    is_few = 2 * n_answers > sum(counts.values()) or (top == 5 and 8 not in counts)
    return is_filled and is_few and n_answers >= _LEAST_ANSWERS


def _codes_below(negatives: Counts, answers: Counts, kind: Kind | None) -> set[float]:
    if not negatives or len(answers) < 2:
        return set()
    top, near = max(answers), [number for number in _NEAR_ZERO if number in negatives]
    customary = {n for n in negatives if n in near or -n in _SMALL_CODES or -n in _LARGE_CODES}
    real = {number for number in negatives if number not in customary or -number == top}
    if near and _continues(near, negatives, answers, kind):
        real.update(near)
    depth, n_small = -min(real, default=0), sum(-number <= top for number in negatives)
    return {
        number
        for number in customary - real
        if -number >= _APART * depth
        and (-number > top or negatives[number] >= _RECURS or n_small == 1)
    }


def _continues(near: list[int], negatives: Counts, answers: Counts, kind: Kind | None) -> bool:
    """Whether the numbers just under zero carry on from those above it."""
    if 0 not in answers:
        return False
    top = max(answers)
    if -2 * min(near) >= top:  # a scale with zero near its middle
        return True
    is_peak = _is_peak(max(negatives[number] for number in near), answers[0])
    is_whole = all(float(number).is_integer() for number in answers)
    return (
        is_whole and not is_peak and (not _is_scale(answers, kind) or (top == 5 and len(near) > 1))
    )


def _is_peak(n_rows: int, n_beside: int) -> bool:
    """Whether a number has too many rows to be the tail of those beside it."""
    return n_rows > 2 * n_beside + _RECURS


def _is_scale(answers: Counts, kind: Kind | None) -> bool:
    """Whether the answers have fixed ends, as a scale does and counts or measurements do not."""
    top = max(answers)
    if not (top <= 10 or 90 <= top <= 100):
        return False
    is_stepped = all(float(2 * number).is_integer() for number in answers)
    return kind == "score" or (kind is None and is_stepped and not _tapers(answers))


def _tapers(answers: Counts) -> bool:
    """Whether the numbers thin out toward the largest, as counts do."""
    top, total = max(answers), sum(answers.values())
    if top > 10:
        return sum(n for number, n in answers.items() if 3 * number <= top) > 0.6 * total
    return len(answers) > 3 and answers[top] <= max(2, 0.04 * total)
