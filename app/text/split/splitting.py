"""A chunk of text to spans: words, things to ignore, and the punctuation between them.

A chunk has no white space and splits the same wherever it stands, so callers can cache by chunk.
Without spaces, as in Chinese, it may be a whole document, so its spans come one by one.
Nothing here depends on the language or changes the length of the text.
"""

import html
import re
from collections.abc import Callable, Iterator
from enum import IntEnum

from icu4py.breakers import WordBreaker
from icu4py.locale import Locale

from app.core.caller import stop_if_abandoned


class Kind(IntEnum):
    WORD = 0
    IGNORED = 1  # a URL, address, handle, tag, entity, number or encoded data
    PAUSE = 2  # punctuation or a symbol, which no phrase crosses
    FULL_STOP = 3  # a pause that may end a sentence


Span = tuple[int, int, Kind]

MAX_WORD_CHARS = 80
MIN_ENCODED_CHARS = 50
_MAX_ICU_CHARS = 10_000  # ICU's dictionaries are slower than linear on an unbroken run
_ROOT = Locale("")

# An address ends where a script without spaces resumes.
_URL_TAIL = r"""[^<>"\u0e00-\u0eff\u2018-\u201f\u2e80-\ud7ff\uff00-\uffef]*"""
_LETTER = r"a-z0-9_\u00c0-\u024f"
_NOT_PROSE = re.compile(
    rf"""
      (?:(?:https?|ftps?|file):///?|mailto:|(?<![{_LETTER}])www\.) (?=\[?\w) {_URL_TAIL}
    | (?<![{_LETTER}.+%-]) [{_LETTER}.+%-]++ @ [{_LETTER}-]++ (?:\.[{_LETTER}-]++)*+
    | (?<![{_LETTER}.-]) (?:[a-z0-9-]{{1,63}}+\.){{1,8}}
        (?: (?-i:com|org|net|edu|gov|info|io|co\.uk|COM|ORG|EDU|GOV) (?![{_LETTER}])
            (?:/{_URL_TAIL})?
          | (?-i:[a-z]{{2}})/{_URL_TAIL} )
    | @[{_LETTER}]++ (?:\.[{_LETTER}]++)*+
    | &(?:amp;)?(?:[a-z][a-z0-9]{{1,30}}|\#x[0-9a-f]{{1,6}}|\#[0-9]{{1,7}});
    | \#[0-9]{{2,4}}; | (?<![{_LETTER}])(?:quot|nbsp);  # entities that lost their ampersand
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MAY_NOT_BE_PROSE = re.compile(r"[@;]|://|mailto:|www\.|\.[a-z]{2}", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[xX][0-9A-Fa-f]{1,6}|#[0-9]{1,7});")

# Unicode's word rules, as far as they concern ASCII.
_ASCII_WORD = re.compile(
    r"\w+(?:(?:(?<=[A-Za-z])[.:'](?=[A-Za-z])|(?<=\d)[.,;'](?=\d))\w+)*", re.ASCII
)
# Those rules keep "ended.Then" and "note:this" whole.
_MISSING_SPACE = re.compile(r":|(?<=[^\W\d_]{2})\.(?=[^\W\d_]{2}|[AI]$)")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_QUANTITY = re.compile(r"\d[\d.,]*+(?:st|nd|rd|th|['’]?s|m|mn|bn|am|pm|er)", re.IGNORECASE)
# A line of an encoded attachment: symbols, capitals and digits.
_ENCODED = re.compile(r"(?=.*[<>=\\^$%*+])[!-`]++")
_MERE_WORDS = re.compile(r"""[A-Za-z"'(),!?*-]*+[.:"')]*+""")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"[.!?|…。！？।؟]")
_HYPHENS = frozenset("-‐‑")


def is_plain_word(chunk: str) -> bool:
    return chunk.isascii() and chunk.isalpha() and len(chunk) <= MAX_WORD_CHARS


def is_surely_words(chunk: str) -> bool:
    """Tell quickly, of most chunks of English, that nothing in them is ignored."""
    return len(chunk) < MIN_ENCODED_CHARS and _MERE_WORDS.fullmatch(chunk) is not None


def split_chunk(chunk: str, join: Callable[[str], str]) -> Iterator[Span]:
    """Yield a chunk's spans. `join` masks the punctuation that must not end a word."""
    if is_plain_word(chunk):
        yield 0, len(chunk), Kind.WORD
        return
    if len(chunk) >= MIN_ENCODED_CHARS and _ENCODED.fullmatch(chunk):
        yield 0, len(chunk), Kind.IGNORED
        return
    masked = join(_ENTITY.sub(_mask_spelling, chunk) if "&" in chunk else chunk)
    position = 0
    for span in _words_and_ignored(masked):
        start = span[0]
        if start > position and not (position and masked[position:start] in _HYPHENS):
            yield _pause(masked, position, start)
        yield span
        position = span[1]
    if position < len(chunk):
        yield _pause(masked, position, len(chunk))


def ascii_words(text: str) -> Iterator[tuple[int, int]]:
    """Return the same spans as `icu_words` does for ASCII text, but faster."""
    return (word.span() for word in _ASCII_WORD.finditer(text) if word[0].strip("_"))


def icu_words(text: str) -> Iterator[tuple[int, int]]:
    text = _SURROGATE.sub("\ufffd", text)
    start = 0
    while start < len(text):
        is_last = start + _MAX_ICU_CHARS >= len(text)
        segments = list(WordBreaker(text[start : start + _MAX_ICU_CHARS], _ROOT))
        if not is_last and len(segments) > 1:
            stop_if_abandoned()
            segments.pop()  # it may be cut short, so the next piece starts with it
        for segment in segments:  # ICU's own offsets count UTF-16 units
            if segment.isalpha() or _ALPHANUMERIC.search(segment):
                yield start, start + len(segment)
            start += len(segment)


def _mask_spelling(entity: re.Match[str]) -> str:
    """Replace an entity by letters if it is part of a word, as in `caf&eacute;` or `don&#39;t`."""
    meaning = html.unescape(entity[0])
    text, (start, end) = entity.string, entity.span()
    is_inside = text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()
    if meaning.isalpha() or (is_inside and meaning in ("'", "’", "\xad")):
        return "x" * (end - start)
    return entity[0]


def _words_and_ignored(chunk: str) -> Iterator[Span]:
    position = 0
    for found in _NOT_PROSE.finditer(chunk) if _MAY_NOT_BE_PROSE.search(chunk) else ():
        yield from _words(chunk[position : found.start()], position)
        position = found.start() + len(found[0].rstrip(".,:!?)]'"))
        yield found.start(), position, Kind.IGNORED
    yield from _words(chunk[position:], position)


def _words(prose: str, offset: int) -> Iterator[Span]:
    for start, end in ascii_words(prose) if prose.isascii() else icu_words(prose):
        word = prose[start:end]
        start += offset
        if word.isalpha() and len(word) <= MAX_WORD_CHARS:
            yield start, end + offset, Kind.WORD
            continue
        for part in _MISSING_SPACE.split(word) if "." in word or ":" in word else (word,):
            if part:
                yield start, start + len(part), Kind.WORD if _is_word(part) else Kind.IGNORED
            start += len(part) + 1


def _is_word(written: str) -> bool:
    if len(written) > MAX_WORD_CHARS:
        return False
    return written.isalpha() or (
        any(map(str.isalpha, written)) and not _QUANTITY.fullmatch(written)
    )


def _pause(chunk: str, start: int, end: int) -> Span:
    return start, end, Kind.FULL_STOP if _SENTENCE_END.search(chunk, start, end) else Kind.PAUSE
