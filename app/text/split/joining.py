"""Words that hold punctuation: "C++", "R&D", "Wi-Fi", and those broken at a line's end."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import chain

from app.text.clean.edits import TextEdit

LINE_HYPHEN = "\u2e17"  # stands for a hyphen and the line break after it
HYPHENS = "-‐‑" + LINE_HYPHEN
APOSTROPHES = "´`′‛＇"  # typed in place of one
# Stop words, unless they are in capitals.
ACRONYMS = {"IT": "i.t.", "US": "u.s.", "WHO": "w.h.o."}
# Programming languages. Any other lone letter is a stop word.
LETTER_NAMES = {"C": "c.", "R": "r."}

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ"
_PART = f"[0-9{_LETTER}]"
_AND = "&(?:amp;)?"
_TERM = re.compile(
    rf"""
      (?<![0-9{_LETTER}]) (?:
          [A-Za-z]{{1,12}}+\+\+ (?![{_LETTER}+]) | [CFJcf][\#♯] (?![{_LETTER}\#])
        | (?: (?i:asp|ado|vb)\.(?i:net) | (?<![.\#+])\.(?:NET|[Nn]et) | [A-Za-z]{{2,12}}+\.(?i:js)
            | (?: [A-Z]{{1,3}}+{_AND}[A-Z]{{1,3}}+s? | [A-Za-z]{{1,2}}+{_AND}[A-Za-z] ) (?!;)
            | (?<!/)[A-Za-z]/[A-Za-z](?!/)
            | [45]\d\d\([a-z]\)
          ) (?!{_PART}) )
    | (?<=[{_LETTER}]) [{APOSTROPHES}] (?=(?i:t|s|d|m|ll|re|ve)\b)
    | (?<=\b[cdjlmnstCDJLMNST]) [´′] (?=[{_LETTER}])
    """,
    re.VERBOSE,
)
_MAY_HOLD_TERM = re.compile(rf"[+#♯&/({APOSTROPHES}]|\.[NnJj]")
_PAIR = re.compile(rf"(?<!{_PART})({_PART}++)([{HYPHENS}])(?=({_PART}++))")
_ONE_WORD = re.compile(
    rf"""
      [{_LETTER}]++ - \d{{1,3}}+[a-z]?  # COVID-19, W-2
    | [a-z]-[a-z]{{3,}} | (?:[a-z]{{2,}}|\d)-[bcdfgkpqrvwxz]  # e-mail, USB-C, 3-D
    | (?:wi|hi|lo|sci)-fi
    """,
    re.VERBOSE,
)
_MIN_SOLID_CHARS = 3
_SHOUTED_RUN = re.compile(r"\b[A-Z][A-Z']*+(?:[ ,]++[A-Z][A-Z']*+\b){2,}")
_CONTEXT_CHARS = 40
_BEFORE_INITIAL = re.compile(r"(?:^|\n|\b[A-Z][a-z]*+[.,]? )\Z")
_AFTER_INITIAL = re.compile(r"\.(?: [A-Z]|,)")
_BEFORE_SIGN = re.compile(r"(?:[°º]|\d) ?\Z")


class Joiner:
    """`exceptions` says, for a hyphenated pair in lower case, whether it is one word after all."""

    def __init__(self, exceptions: Mapping[str, bool]) -> None:
        self._exceptions = exceptions

    def mask(self, chunk: str) -> str:
        """Replace the punctuation inside a word by letters, so that the word is not split there."""
        masked = _PAIR.sub(self._mask_hyphen, chunk)
        if _MAY_HOLD_TERM.search(chunk):
            masked = _TERM.sub(lambda term: "x" * len(term[0]), masked)
        return masked

    def _mask_hyphen(self, pair: re.Match[str]) -> str:
        is_one = self._exceptions.get(_key(pair))
        return pair[1] + ("x" if (_is_one_word(pair) if is_one is None else is_one) else "-")


def has_hyphen(chunk: str) -> bool:
    return _PAIR.search(chunk) is not None


def find_exceptions(chunks: Iterable[str], words: Container[str]) -> dict[str, bool]:
    """What a corpus shows about its hyphens. `words` are in lower case, and written without any.

    "log-in" is one word if "login" occurs too. "credit-" and "card" on two lines are two, if both
    occur and "creditcard" does not.
    """
    exceptions = {}
    for pair in chain.from_iterable(map(_PAIR.finditer, chunks)):
        left, right = pair[1].lower(), pair[3].lower()
        if left + right in words and len(left + right) >= _MIN_SOLID_CHARS:
            if not _is_one_word(pair):
                exceptions[_key(pair)] = True
        elif left in words and right in words and _is_one_word(pair) and not _is_term(pair):
            exceptions[_key(pair)] = False
    return exceptions


def _key(pair: re.Match[str]) -> str:
    return (pair[1] + (LINE_HYPHEN if pair[2] == LINE_HYPHEN else "-") + pair[3]).lower()


def _is_one_word(pair: re.Match[str]) -> bool:
    is_broken = pair[2] == LINE_HYPHEN and (pair[3].islower() or (pair[1] + pair[3]).isupper())
    return is_broken or _is_term(pair)


def _is_term(pair: re.Match[str]) -> bool:
    # A single letter inside a chain only links it: "rent-a-car", "arrive-t-elle".
    before = pair.string[pair.start() - 1 : pair.start()]
    after = pair.string[pair.end(3) : pair.end(3) + 1]
    is_link = (len(pair[1]) == 1 and before == "-") or (pair[3] == "t" and after == "-")
    return not is_link and _ONE_WORD.fullmatch(f"{pair[1]}-{pair[3]}".lower()) is not None


def _unless_shouted(acronym: re.Match[str]) -> str:
    """Put an acronym in lower case if it is in capitals only because its neighbours are."""
    first = max(acronym.start() - _CONTEXT_CHARS, 0)
    around = acronym.string[first : acronym.end() + _CONTEXT_CHARS]
    is_shouted = (around.isupper() and len(around.split()) > 1) or any(
        run.start() <= acronym.start() - first < run.end() for run in _SHOUTED_RUN.finditer(around)
    )
    return acronym[0].lower() if is_shouted else acronym[0]


def _unless_a_mere_letter(letter: re.Match[str]) -> str:
    """Put a letter in lower case if it is an initial, a unit, a drive or a mark such as "(C)"."""
    before = letter.string[max(letter.start() - _CONTEXT_CHARS, 0) : letter.start()]
    after = letter.string[letter.end() : letter.end() + 3]
    is_initial = _AFTER_INITIAL.match(after) and _BEFORE_INITIAL.search(before)
    is_mark = after[:1] == ")" and before[-1:] in "(\n"
    is_sign = is_mark or after.startswith(("$", ":\\")) or _BEFORE_SIGN.search(before)
    return letter[0].lower() if is_initial or is_sign else letter[0]


_LINE_END = rf" ?\r?\n[ \t]{{0,20}}+(?!(?:and|or|und|oder|en|och|og)\b)(?={_PART})"
_LINE_END_CUES = ("\n", "\r", " \n", " \r")

SPELLING = (
    *(
        TextEdit(
            [mark + end for end in _LINE_END_CUES],
            re.compile(rf"{mark}(?<=[{_LETTER}].){_LINE_END}"),
            LINE_HYPHEN,
            "spelling",
        )
        for mark in "-‐\xad"
    ),
    *(
        TextEdit((word,), re.compile(rf"{word}\b(?<!\w{word})"), _unless_shouted, "spelling")
        for word in ACRONYMS
    ),
    TextEdit(
        tuple(LETTER_NAMES),
        re.compile(rf"[{''.join(LETTER_NAMES)}](?<![\w&/.-].)(?![\w+#♯&/-])"),
        _unless_a_mere_letter,
        "spelling",
    ),
)
