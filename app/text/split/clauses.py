"""Where a text's sentences and clauses are. Stored models' answers depend on these rules.

Unicode's sentence rules would cut after "Dr." and never before a small letter, which is how many
answers go on. So only their marks are used here.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from app.text.language.conjunctions import clause_openers

Span = tuple[int, int]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # in which a word has about two characters
_THAI = "\u0e00-\u0eff"  # and Lao, in which a space ends a clause
_WORD = re.compile(
    rf"[{_UNSPACED}]{{1,2}}|[{_THAI}]{{1,5}}|[^\W\d_](?:[^\W{_UNSPACED}]|['’-]){{0,40}}"
)
_TITLES = (
    "mr|mrs|ms|dr|prof|st|mt|vs|approx|appt|dept|incl|esp|ave|sen|gov|rep|gen|sr|sra|mme"
    "|bzw|ca|evtl|ggf|inkl|nr|sog|str|zzgl|ул|им|руб"
)
_CLOSERS = r"""["'”’»)\]」』）]*+"""
_BREAK = rf"""
    (?P<none>
        (?<!\S) (?:https?://|www\.)[!-~]++(?<![.,;!?]) | &\#?\w{{1,30}};  # addresses and entities
      | (?<![\w'’]) (?:{_TITLES}|[^\W\d_](?:\.[^\W\d_]){{1,3}}|(?!i)[^\W\d_{_UNSPACED}]) \.(?!\.)
      | (?<!\w) (?:no\.(?=\ ?\d) | (?:nothing|anything|everything|all)\ but\b)
      | (?<=[^\n]{{55}}) \r?\n (?=(?-i:[a-zß-ÿа-я]))  # a line that was wrapped
      | (?<=\d)\ [-–]\ (?=\d)
    )
  | (?P<stop>
        (?<![.!?…;]) [.!?…;]++ {_CLOSERS} (?=\s|\Z)
      | (?<=[^\W\d_]{{2}}) (?:[!?…;]++|\.{{2,}}+|(?-i:(?<=[a-zß-ÿа-я])\.(?=[A-ZÀ-ÞА-Я])))
      | [。．｡！？；؟؛۔।॥։።፤။។]++ {_CLOSERS}
      | [\n\r\f\u2028\u2029•|] | (?<![:/])//++
    )
  | (?P<pause>
        [,:] {_CLOSERS} (?=\s) | (?<=[^\W\d_]),(?=[^\W\d_]) | [，：،፣၊]
      | (?<=\s)[-–/]++(?=\s) | — | (?<=\w)--(?=\w) | (?<=[{_THAI}])\ (?=[{_THAI}])
    )
"""
# Most places are inside a word or before one. Ruling those out at once saves most of the time.
_NO_BREAK = r"(?-i:(?![a-z](?<=[a-z]{2})|\ [a-z]))"
_EDGE = " \t\r\n\f\v\xa0\u2028\u2029\u3000-–—•|/*>"

# An encoder reads about 100 words, and a run of half as many seldom holds one idea.
_MOST_WORDS = 40
_ITEM_WORDS = 3  # in a list
# The longer a text, the longer it stays with an idea. From so many characters, clauses are joined,
# until they are paragraphs. That also bounds the time for any text.
_SHORT_TEXT, _GROWTH, _PARAGRAPH, _MOST_PASSAGES = 3000, 0.1, 500, 500


def clause_spans(text: str, language: str) -> list[Span]:
    """In order, and each with a letter. Together they hold all of the text's words."""
    least = min((len(text) - _SHORT_TEXT) * _GROWTH, max(_PARAGRAPH, len(text) / _MOST_PASSAGES))
    if least >= _PARAGRAPH:
        return _trimmed(text, _paragraphs(text, int(least), language))
    starts = [0]
    for start in _starts(text, language):
        if start - starts[-1] >= max(least, 1):
            starts.append(start)
    return _trimmed(text, starts)


def _trimmed(text: str, starts: list[int]) -> list[Span]:
    spans = []
    for start, end in pairwise([*starts, len(text)]):
        piece = text[start:end]
        if _WORD.search(piece):
            spans.append((end - len(piece.lstrip(_EDGE + ",;:")), start + len(piece.rstrip(_EDGE))))
    return spans


def _paragraphs(text: str, size: int, language: str) -> list[int]:
    """Each ends with the first sentence that takes it past the size, or else at a space."""
    starts = [0]
    while (at := starts[-1] + size) < len(text) - size // 2:
        stops = (m.end() for m in _breaks(language).finditer(text, at, at + size) if m["stop"])
        starts.append(next(stops, None) or max(text.find(" ", at, at + size), at))
    return starts


def _starts(text: str, language: str) -> Iterator[int]:
    """A lone word stays with its clause ("Well, …"), unless it is an item of a list."""
    start = 0
    sentence: list[int] = []  # where its clauses start, but for the first
    for found in _breaks(language).finditer(text + "\n\n"):
        if found["stop"]:
            end = min(found.end(), len(text))
            yield from _clause_starts(text, [start, *sentence, end])
            start, sentence = end, []
        elif found["pause"]:
            sentence.append(found.end())
        elif not found["none"]:
            sentence.append(found.start())


def _clause_starts(text: str, edges: list[int]) -> Iterator[int]:
    pieces = [[word.start() for word in _WORD.finditer(text, *span)] for span in pairwise(edges)]
    sizes = [len(words) for words in pieces if words]
    is_list = sizes.count(1) > 1 and max(sizes) <= _ITEM_WORDS
    least, so_far = 1 if is_list else 2, 0
    for start, words in zip(edges, pieces, strict=False):
        if start == edges[0] or (so_far >= least and len(words) >= least):
            so_far = 0
            yield start
        so_far += len(words)
        n_parts = -(-len(words) // _MOST_WORDS)
        yield from (words[part * len(words) // n_parts] for part in range(1, n_parts))


@cache
def _breaks(language: str) -> re.Pattern[str]:
    openers = "|".join(map(re.escape, clause_openers(language))) or "(?!)"
    before = f"(?:{openers})" if language == "zh" else rf"(?<=\s)(?:{openers})\b"
    return re.compile(f"{_NO_BREAK}(?:{_BREAK}|{before})", re.IGNORECASE | re.VERBOSE)
