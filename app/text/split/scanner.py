"""Text to codes in bulk. Plain ASCII words are read by a kernel, and the rest goes to Python.

This is only a faster way to `Lexicon.packed_chunk` of each chunk, and is tested to equal it.
"""

import string
from collections.abc import Sequence

import numpy as np

from app.text.arrays import Bytes, Longs
from app.text.clean.edits import Joined
from app.text.count.lexicon import Lexicon
from app.text.count.matching import IGNORED_SLOT
from app.text.split.cache import ChunkCache
from app.text.split.joining import LETTER_NAMES
from app.text.split.splitting import MIN_ENCODED_CHARS, is_plain_word
from slda_engine.service import kernel

# Classes of bytes, as bits. A joiner may hold a word, number or address together.
_LETTER, _DIGIT, _SPACE, _PUNCTUATION, _JOINER, _HARD = (1 << n for n in range(6))
_DEFERRED = -1  # in place of the codes of a piece that went to Python
_BLANK, _DOT, _CASE_BIT = ord(" "), ord("."), 0x20
_MAX_ACRONYM_CHARS = 3
_HASH_FACTOR = 0x2545F4914F6CDD1D


class Scanner:
    def __init__(self, lexicon: Lexicon, capacity: int) -> None:
        self._lexicon = lexicon
        self._deferred = ChunkCache(self._packed_piece, capacity)
        digits = string.digits if lexicon.number_slots else ""
        self._classes = _byte_classes(lexicon.special_capitals + digits)
        words = [form for form in lexicon.forms if is_plain_word(form) and form.islower()]
        words = [word for word in words if word.upper() not in LETTER_NAMES]  # their case counts
        self._table = np.zeros((2 << (2 * len(words)).bit_length(), 2), np.int64)  # hash, code
        codes = lexicon.plain_codes(words)
        _fill(self._table, Joined.of([word.encode() for word in words]).data, codes)

    def scan(self, texts: Sequence[str]) -> tuple[Longs, Longs]:
        """The codes of all the texts, and where each text's codes start."""
        data, starts = self._lexicon.splitter.editor.edited(texts)
        codes, pieces = np.empty(len(data), np.int64), np.empty(len(data), np.uint8)
        n_bytes = _scan(data, starts, self._classes, self._table, codes, pieces)
        if not n_bytes:
            return codes[: starts[-1]], starts
        deferred = str(pieces[: n_bytes - 1].data, "utf-8", "surrogatepass").split(" ")
        packed = list(map(self._deferred.__getitem__, deferred))
        sizes = np.fromiter(map(len, packed), np.int64, len(packed))
        extra = np.frombuffer(bytearray().join(packed), np.int64)
        whole = np.empty(starts[-1] - len(packed) + len(extra), np.int64)
        _splice(codes, starts, extra, sizes, whole)
        return whole, starts

    def _packed_piece(self, piece: str) -> bytes:
        # The kernel knows only ASCII's white space.
        return b"".join(map(self._lexicon.packed_chunk, piece.split()))


def _byte_classes(special: str) -> Bytes:
    classes = np.full(256, _HARD, np.uint8)
    classes[:128] = [_SPACE if chr(n).isspace() else _PUNCTUATION for n in range(128)]
    for characters, kind in (
        (string.ascii_letters, _LETTER),
        (string.digits, _DIGIT),
        (".:',-/`(", _JOINER),
        ("@&;_+#" + special, _HARD),
    ):
        classes[list(characters.encode())] = kind
    return classes


@kernel(inline=True)
def _mix(total: int, byte: int) -> int:
    total = (total ^ (byte | _CASE_BIT)) * _HASH_FACTOR
    return total ^ (total >> 29)


@kernel(inline=True)
def _row(table: Longs, total: int) -> int:
    """Return the row that holds this hash, or else the empty one where it belongs."""
    row = total & (len(table) - 1)
    while table[row, 1] != 0 and table[row, 0] != total:
        row = (row + 1) & (len(table) - 1)
    return row


@kernel
def _fill(table: Longs, words: Bytes, codes: Longs) -> None:
    total, n = 0, 0
    for byte in words:
        if byte == _BLANK:
            row = _row(table, total)
            table[row, 0], table[row, 1] = total, codes[n]
            total, n = 0, n + 1
        else:
            total = _mix(total, byte)


@kernel(inline=True)
def _defer(data: Bytes, start: int, end: int, pieces: Bytes, n_bytes: int) -> int:
    for i in range(start, end):
        pieces[n_bytes + i - start] = data[i]
    pieces[n_bytes + end - start] = _BLANK
    return n_bytes + end - start + 1


@kernel
def _scan(
    data: Bytes, starts: Longs, classes: Bytes, table: Longs, codes: Longs, pieces: Bytes
) -> int:
    """Turns `starts` from bytes into codes, and returns how many bytes were deferred."""
    i, n_codes, n_bytes = 0, 0, 0
    for document in range(1, len(starts)):
        while i < starts[document]:
            first, first_code, first_byte = i, n_codes, n_bytes
            is_plain = True
            while is_plain and classes[data[i]] != _SPACE:
                start, total, seen = i, 0, 0
                if classes[data[i]] <= _DIGIT:
                    while classes[data[i]] <= _DIGIT:
                        total, seen, i = _mix(total, data[i]), seen | classes[data[i]], i + 1
                    code = table[_row(table, total), 1] if seen & _LETTER else IGNORED_SLOT
                    # The table knows no case, which tells "IT" from "it".
                    is_short = 1 < i - start <= _MAX_ACRONYM_CHARS
                    if code == 0 or (is_short and not data[i - 1] & _CASE_BIT):
                        code, n_bytes = _DEFERRED, _defer(data, start, i, pieces, n_bytes)
                    codes[n_codes], n_codes = code, n_codes + 1
                    continue
                while classes[data[i]] > _SPACE:
                    seen, i = seen | classes[data[i]], i + 1
                # A dot may also open a word: ".NET".
                is_inner = (start > first or data[i - 1] == _DOT) and classes[data[i]] != _SPACE
                is_plain = not (seen & _HARD or (is_inner and seen & _JOINER))
                codes[n_codes], n_codes = IGNORED_SLOT, n_codes + 1
            if not is_plain or i - first >= MIN_ENCODED_CHARS:
                while classes[data[i]] != _SPACE:
                    i += 1
                n_bytes = _defer(data, first, i, pieces, first_byte)
                codes[first_code], n_codes = _DEFERRED, first_code + 1
            i += 1
        starts[document] = n_codes
    return n_bytes


@kernel
def _splice(codes: Longs, starts: Longs, extra: Longs, sizes: Longs, whole: Longs) -> None:
    """Puts each deferred piece's codes, whose `sizes` are in bytes, in its place."""
    i, n_whole, n_extra, piece = 0, 0, 0, 0
    for document in range(1, len(starts)):
        while i < starts[document]:
            if codes[i] == _DEFERRED:
                for _ in range(sizes[piece] // 8):
                    whole[n_whole], n_whole, n_extra = extra[n_extra], n_whole + 1, n_extra + 1
                piece += 1
            else:
                whole[n_whole], n_whole = codes[i], n_whole + 1
            i += 1
        starts[document] = n_whole
