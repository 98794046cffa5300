"""Finds e-mail addresses and phone, card and account numbers, so that a text can be passed on.

A text does not say which country it is from, and a mistyped number is as private as a right one.
So any long number counts, unless it reads as a date, a price, a version or the like. Every pattern
is bounded or never goes back, so the time is linear.
"""

import re
from collections import Counter
from collections.abc import Iterable

import phonenumbers
from stdnum import iban

CONTEXT_CHARS = 200  # on either side of a part, enough to know what its cut goes through

# Unicode sets these aside for a program's own use.
_ADDRESS, _NUMBER, _HARMLESS = "\ufdd0", "\ufdd1", "\ufdd2"
COVERED = re.compile(f"{_ADDRESS}+|{_NUMBER}+")
NUMBER_LABEL = "[number]"
_LABELS = {_ADDRESS: "[e-mail]", _NUMBER: NUMBER_LABEL}
_LEAST_DIGITS, _LEAST_NAMED_DIGITS, _SURE_DIGITS = 7, 5, 9
_CUE_CHARS = 50

_LETTER = r"[^\W\u0e00-\u0e7f\u3000-\ud7ff]"  # not of scripts that put no space before an address
_PART = rf"(?:{_LETTER}|-){{1,63}}+"
_DOT = r"(?:\s?[(\[]dot[)\]]\s?|\sdot\s)"
_PROVIDER = r"(?:gmail|googlemail|hotmail|yahoo|outlook|icloud|aol|gmx|protonmail)(?![a-z])"
_AT = re.compile(
    rf"""(?: (?:[@＠]|%40|\ ?[(\[]at[)\]]\ ?) (?={_PART}(?:\.{_LETTER}|{_DOT}))
    | \ ?[@＠]\ (?={_PART}\.(?:com|org|net|edu|co|de|fr)(?![a-z])) | [@＠](?={_PROVIDER})
    | \ (?:at\ |@\ ?)(?={_PROVIDER}\.\w) | \ at\ (?={_PART}\ dot\ \w)
    ) {_PART} (?:(?:\.|{_DOT}){_PART}){{0,6}}""",
    re.I | re.X,
)
# It is matched backwards from the @.
_MAILBOX = re.compile(rf"(?:{_LETTER}|[.%+'-]| tod ){{0,63}}{_LETTER}", re.I)

_IBAN = re.compile(
    r"(?<![a-z\d])[a-z]{2}\d\d(?:[ -]?[a-z\d]{4}){2,7}(?:[ -]?[a-z\d]{1,3})?(?![a-z\d])",
    re.I | re.A,
)
_GAP = r"(?:[)）]?(?:\s?[-‐-―−－/]\s?|[.·]|\s{0,2})[(（]?)"
_DIGITS = re.compile(rf"[(（]?[+＋]?\d(?:{_GAP}\d)*+")
_INTERNATIONAL = re.compile(rf"(?:\((?=\+\d{{1,3}}\)))?[+＋] ?\d(?:{_GAP}\d){{5,16}}+(?!\d)")
_NAMED = re.compile(
    r"(?:\b(?:account|acct?|a/c|card|sort code|phone|tel|mobile|konto|compte|cuenta|conto)"
    r"(?:\W{0,3}(?:number|nummer|num[eé]ro|num|no|nr|is|ist))*|账号|电话)\W{0,3}(?-i:[A-Z]{1,4}-?)?$",
    re.I,
)

_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_DATE = rf"(?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR})"
_SHORT_DATE = rf"{_DAY}(?:/{_DAY}/|\.{_DAY}\.|-{_DAY}-)\d\d"
_AMOUNT = r"(?:[1-9]\d{0,2}(?:[,.'’\s]\d{3}){1,4}|[1-9]\d{0,8}|0)(?:[.,]\d\d?)?"
_MONEY = r"(?:[$€£¥₹₽₩]|\b(?:usd|eur|gbp|chf|rs|rp|kr)\b\.?)"
_UNIT = r"(?:[$€£¥₹₽₩%元円]|(?:usd|eur|euros?|gbp|chf|kr|dollars|pounds|miles|points|km|руб)\b)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NO_DIGIT_BEFORE, _NO_DIGIT_AFTER = r"(?<![\d)]\s)", r"(?!\s\d)"
_READINGS = (
    rf"{_DATE}(?:[-–]{_DATE})?",
    rf"{_NO_DIGIT_BEFORE}{_SHORT_DATE}(?:\s?[-–]\s?{_SHORT_DATE})?",
    rf"{_NO_DIGIT_BEFORE}{_DAY}/{_DAY}(?:\s?[-–]\s?{_DAY}/{_DAY})?(?!\s\d\d\s\d)",
    rf"{_NO_DIGIT_BEFORE}{_YEAR}(?:\s?[-–/\s]\s?{_YEAR}){{1,9}}{_NO_DIGIT_AFTER}",
    rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d",
    rf"{_DAY}\s?/\s?{_DAY}\s?/\s?(?:{_YEAR}|\d\d)",
    rf"\b{_MONTH}\s(?:{_DAY}(?:\s?[-–]\s?{_DAY})?,?\s)?{_YEAR}",
    r"\d\d?-\d(?:\s\(?\d\d?-\d\d?\)?){1,9}",  # a match's sets
    r"\d\d?:\d\d(?::\d\d)?(?:\s?[-–]\s?\d\d?:\d\d)?(?:\s?[-+]\d{4})?",
    rf"{_NO_DIGIT_BEFORE}\d{{1,3}}[03]0\s?[-–/]\s?\d{{1,3}}[03]0{_NO_DIGIT_AFTER}",  # a range
    rf"{_MONEY}\s?{_AMOUNT}(?:\s?[-–]\s?{_AMOUNT})?(?!\s\d{{4}}\b)",
    rf"{_MONEY}\s?\d{{1,6}}|\d\d?\.\d{{1,16}}(?=\s?%)",
    rf"{_AMOUNT}(?:\s?[-–]\s?{_AMOUNT})?(?=\s?{_UNIT})",
    rf"{_NO_DIGIT_BEFORE}[1-9]\d?(?:[.\s]\d{{3}}){{2}}{_NO_DIGIT_AFTER}",  # millions
    r"[1-9]\d{0,2}(?:,\d{3}){1,4}(?:\.\d\d?)?|[1-9]\d{0,2}0{5,9}",
    rf"{_NO_DIGIT_BEFORE}[1-9]?\d\.\d\d?(?:\s?[-–]\s?\d\d?\.\d\d?)?(?!\s\d\d\s\d)|\d\.\d{{3,16}}",
    r"\d{1,4}(?:\.\d{1,5})?\.\d(?:\.\d{1,6}){0,3}",  # a version: no phone has a lone digit there
    r"\b(?:version|ver|v|build|firmware|release)\W{0,2}\d{1,10}(?:\.\d{1,6}){0,4}",
    r"\b(?:flights?|flts?|flug|vol|vuelo)\W{0,3}\d{1,4}(?:\s?[/\s]\s?\d{3,4}(?!\s\d))?",
    r"(?-i:\b[A-Z][A-Z\d])(?:\d{1,4}|\s\d{1,4}(?!\s\d\d))",  # as in UA1234
)
_OTHER_NUMBER = re.compile(rf"(?<!\d)(?<!\d[-./])(?:{'|'.join(_READINGS)})(?![-./]?\d)", re.I)


def masked(text: str) -> str:
    """With "[e-mail]" or "[number]" for each. Mask a text before cutting it, or see `covered`."""
    return labelled(covered(text))


def masked_apart(names: Iterable[str]) -> dict[str, str]:
    """Each name with its mask. Those that would look alike are numbered."""
    masks, seen = {name: masked(name) for name in names}, Counter[str]()
    n_alike = Counter(masks.values())
    for name, mask in masks.items():
        if mask != name and n_alike[mask] > 1:
            seen[mask] += 1
            masks[name] = f"{mask} {seen[mask]}"
    return masks


def covered(text: str) -> str:
    """Of the same length, so that it can be cut anywhere, and any part then be `labelled`."""
    text = _cover(text, _addresses(text), _ADDRESS)
    if sum(map(str.isdecimal, text)) < _LEAST_NAMED_DIGITS:
        return text
    text = _cover(text, _ibans(text), _NUMBER)
    text = _cover(text, (m.span() for m in _INTERNATIONAL.finditer(text) if _dials(m[0])), _NUMBER)
    return _cover(text, _numbers(text), _NUMBER)


def labelled(text: str) -> str:
    return COVERED.sub(lambda match: _LABELS[match[0][0]], text)


def _cover(text: str, spans: Iterable[tuple[int, int]], mark: str) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], mark * (end - max(start, done))]
        done = end
    return "".join([*parts, text[done:]])


def _addresses(text: str) -> Iterable[tuple[int, int]]:
    for host in _AT.finditer(text):
        before = text[max(host.start() - CONTEXT_CHARS, 0) : host.start()]
        if mailbox := _MAILBOX.match(before[::-1]):
            yield host.start() - mailbox.end(), host.end()


def _ibans(text: str) -> Iterable[tuple[int, int]]:
    """The check digits tell where one ends among words. A wrong one is left to `_numbers`."""
    for match in _IBAN.finditer(text):
        ends = [word.end() for word in re.finditer(r"\w+", match[0])]
        if end := next((end for end in ends if end > 14 and iban.is_valid(match[0][:end])), None):
            yield match.start(), match.start() + end


def _dials(number: str) -> bool:
    """Whether it is a phone's and not a gain, such as +250 000."""
    is_long = sum(map(str.isdecimal, number)) >= _SURE_DIGITS
    return is_long or phonenumbers.is_possible_number_string(number, "ZZ")


def _numbers(text: str) -> Iterable[tuple[int, int]]:
    def is_named(start: int) -> bool:
        return bool(_NAMED.search(text, max(start - _CUE_CHARS, 0), start))

    def is_long(run: re.Match[str]) -> bool:
        n_digits = sum(map(str.isdecimal, run[0]))
        return n_digits >= _LEAST_DIGITS or (
            n_digits >= _LEAST_NAMED_DIGITS and is_named(run.start())
        )

    if not any(map(is_long, _DIGITS.finditer(text))):  # the usual case, quickly
        return
    others = (match.span() for match in _OTHER_NUMBER.finditer(text))
    rest = _cover(text, (span for span in others if not is_named(span[0])), _HARMLESS)
    for run in filter(is_long, _DIGITS.finditer(rest)):
        is_in_brackets = run[0][0] == "(" and run[0].count("(") > run[0].count(")")
        yield run.start() + is_in_brackets, run.end()
