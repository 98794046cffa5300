"""A corpus as one array of integers, so that it is split only once."""

import struct
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from app.core.documents import Content
from app.text.arrays import Flags, Ints, Longs
from app.text.clean.edits import EditedText
from app.text.split.cache import ChunkCache
from app.text.split.joining import Joiner, find_exceptions, has_hyphen
from app.text.split.splitting import Kind
from app.text.stored import StoredPipeline
from app.text.versions import PLAIN, Splitter

N_MARKS = len(Kind)  # an id below this is the Kind of a span that is no word

_BLOCK_SPANS = 500_000
_CACHED_CHUNKS = 300_000
_SAMPLE_SIZE = 500  # up to twice this many
_SAMPLE_CHARS = 400
_SAMPLE_SOURCE_CHARS = 20_000  # enough to get past the head of a web page
_CHARS_PER_REPORT = 100_000
_HALFWAY_CHARS = 20_000_000
_pack = struct.Struct("i").pack
_ID_BYTES = 4


@dataclass
class NumberedCorpus:
    ids: Ints  # one for each span, indexing `written`
    starts: Longs  # D + 1
    line_starts: Longs
    written: list[str]
    is_token: Flags  # by id: ready-made, not from running text
    sample: list[str]  # both ends of texts from all through the corpus
    splitter: Splitter
    hyphens: dict[str, bool]  # the splitter's exceptions
    closings: Counter[str]  # the sign-offs that the splitter took out, by documents

    @property
    def n_documents(self) -> int:
        return len(self.starts) - 1

    @property
    def is_all_tokens(self) -> bool:
        return len(self.written) > N_MARKS and bool(self.is_token[N_MARKS:].all())

    def blocks(self) -> Iterator[tuple[Ints, Longs]]:
        """Yield blocks of whole documents, as views of `ids` with their own `starts`."""
        first = 0
        while first < self.n_documents:
            end = int(np.searchsorted(self.starts, self.starts[first] + _BLOCK_SPANS))
            starts = self.starts[first : end + 1]
            yield self.ids[starts[0] : starts[-1]], starts - starts[0]
            first = end


class _Numbering:
    def __init__(self, splitter: Splitter) -> None:
        self.splitter = splitter
        self.hyphenated: dict[str, int] = {}
        self.written = [""] * N_MARKS
        self.words: dict[str, bytes] = {}
        self.tokens: dict[str, bytes] = {}

    def chunk(self, chunk: str) -> bytes:
        """Number a chunk.

        One with a hyphen gets a negative id until the corpus shows how to split.
        """
        if not chunk.isalpha() and has_hyphen(chunk):
            return _pack(~self.hyphenated.setdefault(chunk, len(self.hyphenated)))
        return self.split(chunk)

    def split(self, chunk: str) -> bytes:
        ids = bytearray()
        for start, end, kind in self.splitter.split(chunk):
            ids += self._id(self.words, chunk[start:end]) if kind is Kind.WORD else _pack(kind)
        return bytes(ids)

    def token(self, token: str) -> bytes:
        return self._id(self.tokens, token) if token.strip() else _pack(Kind.IGNORED)

    def _id(self, table: dict[str, bytes], written: str) -> bytes:
        if written not in table:
            table[written] = _pack(len(self.written))
            self.written.append(written)
        return table[written]


def opening(content: Content) -> str:
    if isinstance(content, str):
        return PLAIN.prose(content[:_SAMPLE_SOURCE_CHARS]).strip()[:_SAMPLE_CHARS]
    return " ".join(content[:_SAMPLE_CHARS])[:_SAMPLE_CHARS]


def _both_ends(text: str) -> str:
    """Return a text's opening and ending, since a translation may follow its original."""
    ending = text[_SAMPLE_CHARS:][-_SAMPLE_CHARS // 2 :]
    return f"{opening(text)}\n{ending.partition(' ')[2]}"


def number_corpus(
    contents: Iterable[Content],
    splitter: Splitter,
    base: StoredPipeline | None,
    report: Callable[[float], None],
) -> NumberedCorpus:
    """Split and number every text. The corpus's length is unknown, so progress only nears 1."""
    numbering = _Numbering(splitter)
    chunk_ids = ChunkCache(numbering.chunk, _CACHED_CHUNKS).__getitem__
    token_ids = ChunkCache(numbering.token, _CACHED_CHUNKS).__getitem__
    ids, starts, line_starts = array("i"), array("q", [0]), array("q")
    sample: list[str] = []
    closings: Counter[str] = Counter()
    stride, n_chars, reported = 1, 0, 0
    for content in contents:
        if isinstance(content, str):
            edited = EditedText(content, splitter.editor)
            if edited.is_moved:
                closings.update(dict.fromkeys(edited.closings(), 1))
            for line in edited.text.splitlines():
                line_starts.append(len(ids))
                ids.frombytes(b"".join(map(chunk_ids, line.split())))
        else:
            ids.frombytes(b"".join(map(token_ids, content)))
        if (len(starts) - 1) % stride == 0:
            sample.append(_both_ends(edited.text) if isinstance(content, str) else opening(content))
        if len(sample) == 2 * _SAMPLE_SIZE:
            sample, stride = sample[::2], 2 * stride
        starts.append(len(ids))
        n_chars += len(content) + 1
        if n_chars - reported > _CHARS_PER_REPORT:
            report(n_chars / (n_chars + _HALFWAY_CHARS))
            reported = n_chars
    hyphens = _settle_hyphens(numbering, base)
    runs = [numbering.split(chunk) for chunk in numbering.hyphenated]
    bounds = np.frombuffer(starts, np.int64), np.frombuffer(line_starts, np.int64)
    spliced = _splice(np.frombuffer(ids, np.int32), runs, *bounds)
    is_token = np.zeros(len(numbering.written), np.bool_)
    is_token[np.frombuffer(b"".join(numbering.tokens.values()), np.int32)] = True
    return NumberedCorpus(
        spliced,
        *bounds,
        numbering.written,
        is_token,
        sample,
        numbering.splitter,
        hyphens,
        closings,
    )


def _settle_hyphens(numbering: _Numbering, base: StoredPipeline | None) -> dict[str, bool]:
    """Decide which hyphenated pairs are one word, and make the splitter follow that."""
    words = {*map(str.lower, numbering.words), *(base.forms if base else ())}
    hyphens = find_exceptions(numbering.hyphenated, words) | (base.hyphens if base else {})
    numbering.splitter = numbering.splitter._replace(joiner=Joiner(hyphens))
    return hyphens


def _splice(ids: Ints, runs: list[bytes], *bounds: Longs) -> Ints:
    """Puts `runs[n]` in place of each id `~n`, and moves `bounds` to match."""
    places = np.flatnonzero(ids < 0)
    if not len(places):
        return ids
    chosen = (~ids[places]).tolist()
    ids[places] = np.frombuffer(b"".join([runs[n][:_ID_BYTES] for n in chosen]), np.int32)
    rest = np.frombuffer(b"".join([runs[n][_ID_BYTES:] for n in chosen]), np.int32)
    n_more = np.array([len(run) // _ID_BYTES - 1 for run in runs])[chosen]
    for positions in bounds:
        positions += np.append(0, np.cumsum(n_more))[np.searchsorted(places, positions)]
    return np.insert(ids, np.repeat(places + 1, n_more), rest)
