"""What a text can leave in a model, and finding out which of those fragments some rows hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from sqlalchemy import select

from app.core.documents import Content, digest
from app.core.storage.database import Database
from app.corpora.rows import is_erased, read_sizes, steps
from app.corpora.tables import DocumentRow
from app.readers.tables.roles import as_text
from app.text.language.stop_words import stop_list
from app.text.pipeline import TextPipeline
from app.text.split.cache import ChunkCache
from app.text.split.forms import storable
from app.text.split.joining import HYPHENS
from app.text.split.splitting import MAX_WORD_CHARS, Kind
from app.text.stored import STOP_MARK
from app.text.versions import LATEST, PLAIN, version_of

# A word's form, the stems of two words in a row, or a hash of a whole text or of boilerplate.
Fragment = str | tuple[str, str] | int

_CACHED_CHUNKS = 200_000
_MIN_IGNORED_CHARS = 5  # an address or a long number can tell who someone is, and "10" cannot
# Called between batches of rows. It may raise, to stop the work.
CheckTime = Callable[[], None]

_FIRST_ROWS, _MOST_ROWS = 200, 2_000
ROW_COLUMNS = DocumentRow.document_id, DocumentRow.text, DocumentRow.tokens, DocumentRow.meta


class Row(NamedTuple):
    content: Content
    cells: list[str]  # its id and metadata


class Word(NamedTuple):
    """Punctuation between words has a blank form and stem, so no pair crosses it."""

    start: int
    end: int
    form: str
    stem: str


class FragmentReader:
    """Reads as a model's pipeline does, or by the default rules for English if there is none."""

    def __init__(self, pipeline: TextPipeline | None = None) -> None:
        self.pipeline = pipeline
        self._stored = stored = pipeline.stored if pipeline else None
        language = (stored and stored.settings.language) or "en"
        version = version_of(stored) if stored else LATEST
        self._speller = version.speller(language, not stored or bool(stored.settings.stem))
        self._splitter = pipeline.lexicon.splitter if pipeline else PLAIN
        self.common_forms = frozenset(map(self._speller.form, stop_list(language)))
        listed = stored.settings.stop_words if stored else None
        self._stop_forms = frozenset(listed) if isinstance(listed, list) else self.common_forms
        self._words = ChunkCache(self._split, _CACHED_CHUNKS)
        self._stems = ChunkCache(lambda c: [w.stem for w in self._words[c]], _CACHED_CHUNKS)

    def form(self, token: str) -> str:
        return storable(token) if len(token) > MAX_WORD_CHARS else self._speller.form(token)

    def words(self, text: str) -> list[Word]:
        found, offset = [], 0
        for chunk in text.split():
            offset = text.index(chunk, offset)
            found += [Word(offset + a, offset + b, *rest) for a, b, *rest in self._words[chunk]]
            offset += len(chunk)
        return found

    def of_texts(self, texts: Iterable[str]) -> set[Fragment]:
        """The forms and pairs of names, list entries and the like."""
        chunks = _chunks(texts)
        pairs = filter(all, pairwise(self._stream(chunks)))
        return {*filter(None, self._forms(chunks)), *pairs}

    def name_pairs(self, texts: Iterable[str]) -> set[Fragment]:
        """The pairs that are written as names are, with neither word in lower case."""
        return {
            (first.stem, second.stem)
            for text in texts
            for first, second in pairwise(self.words(text))
            if first.stem and second.stem and is_written_as_name(text, first, second)
        }

    def held(self, rows: Sequence[Row], wanted: set[Fragment]) -> set[Fragment]:
        """Those of `wanted` that any of the rows holds."""
        contents = [row.content for row in rows]
        chunks = _chunks(self.texts(rows))
        tokens = {token for content in contents if isinstance(content, list) for token in content}
        found = wanted.intersection(chain(self._forms(chunks), map(self.form, tokens)))
        kinds = set(map(type, wanted))
        if tuple in kinds:
            found |= wanted.intersection(pairwise(self._stream(chunks)))
        if int in kinds:
            passages = self.pipeline.boilerplate_in(contents) if self.pipeline else ()
            found |= wanted.intersection(chain(map(digest, contents), passages))
        return found

    def texts(self, rows: Iterable[Row]) -> set[str]:
        """Each text as it was sent and as the pipeline cleans it, and each cell."""
        texts = set[str]()
        for content, cells in rows:
            text = content if isinstance(content, str) else " ".join(content)
            texts.update((text, self._splitter.prose(text), *cells))
        return texts

    def _forms(self, chunks: list[str]) -> Iterator[str]:
        return (word.form for chunk in set(chunks) for word in self._words[chunk])

    def _stream(self, chunks: list[str]) -> Iterator[str]:
        return chain.from_iterable(map(self._stems.__getitem__, chunks))

    def _split(self, chunk: str) -> list[Word]:
        words = []
        for start, end, kind in self._splitter.split(chunk):
            written = chunk[start:end]
            if kind is Kind.WORD:
                words.append(Word(start, end, form := self.form(written), self._stem(form)))
            elif kind is Kind.IGNORED and len(written) >= _MIN_IGNORED_CHARS:
                words.append(Word(start, end, storable(written).casefold(), ""))
            elif written not in HYPHENS:
                words.append(Word(start, end, "", ""))
        return words

    def _stem(self, form: str) -> str:
        if form in self._stop_forms:
            return STOP_MARK + form
        if self._stored is None:
            return self._speller.stem(form)
        stem = self._stored.forms.get(form) or self._speller.stem(form)
        return self._stored.synonyms.get(stem, stem)


def is_written_as_name(text: str, *words: Word) -> bool:
    return not any(text[word.start].islower() for word in words)


def _chunks(texts: Iterable[str]) -> list[str]:
    return " . ".join(texts).split()


def as_row(document_id: str, text: str, tokens: list[str] | None, meta: dict[str, Any]) -> Row:
    return Row(text if tokens is None else tokens, [document_id, *map(as_text, meta.values())])


class RemainingRows:
    """Tells which fragments no row of some corpora holds any more.

    It stops reading once all that it was asked about has turned up, and keeps the answers.
    A replaced row is in no list or search, so it counts only `with_replaced`.
    """

    def __init__(
        self,
        db: Database,
        reader: FragmentReader,
        corpus_ids: Iterable[str],
        check_time: CheckTime = lambda: None,
        *,
        with_replaced: bool = False,
    ) -> None:
        self.reader = reader
        self._db, self._corpus_ids, self._check_time = db, sorted(corpus_ids), check_time
        self._counts = ~is_erased() if with_replaced else DocumentRow.removed_in.is_(None)
        self._asked: set[Fragment] = set()
        self._missing: set[Fragment] = set()

    def missing(self, fragments: set[Fragment]) -> set[Fragment]:
        left = fragments - self._asked - self.reader.common_forms
        batches = (rows for corpus_id in self._corpus_ids for rows in self._batches(corpus_id))
        while left and (rows := next(batches, None)) is not None:
            self._check_time()
            left -= self.reader.held(rows, left)
        self._asked |= fragments
        self._missing |= left
        return fragments & self._missing

    def _batches(self, corpus_id: str) -> Iterator[list[Row]]:
        serial, after, n_rows = DocumentRow.serial, -1, _FIRST_ROWS
        query = select(*ROW_COLUMNS).where(DocumentRow.corpus_id == corpus_id, self._counts)
        ordered = query.order_by(serial)
        while sizes := read_sizes(self._db, ordered.where(serial > after).limit(n_rows), serial):
            for step in steps(sizes):
                with self._db.read() as session:
                    rows = session.execute(query.where(serial.between(step[0], step[-1]))).all()
                yield [as_row(*row) for row in rows]
            after, n_rows = max(sizes), _MOST_ROWS
