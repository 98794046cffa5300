"""Which repeated passages are boilerplate, and which are what the documents have to say."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from app.core.documents import Content
from app.text.arrays import Ints
from app.text.count.passages import MIN_FREE_WORDS, WINDOW, Mark, StockText, stock_hashes
from app.text.learn.stock.chats import Turn, find_stock_lines
from app.text.learn.stock.openings import OpeningFinder
from app.text.learn.stock.repeats import LONG_WORDS, Gap, Repeat, WordStream, find_repeats, spread
from app.text.learn.stock.similarity import COHESION_RATIO, are_unlike, cohesion
from app.text.learn.terms import Terms
from app.text.split.forms import storable
from app.text.split.joining import LINE_HYPHEN
from app.text.split.splitting import Kind
from app.text.versions import Splitter, words_of

_MAX_PASSAGES = 2_000
_SAMPLED_DOCUMENTS = 40  # documents looked at for each passage
_BASELINE_DOCUMENTS = 300
_MAX_CONTEXT_TERMS = 300
_MIN_OWN_WORDS = 6
_VERY_LONG_WORDS = 20
_NEAR_EDGE_WORDS = 3  # room for a name after a signature
_SMALL_CORPUS = 200
_MAX_SIGNED_SHARE = 0.8
_NEARLY_ALWAYS = 0.9
_OPENING_ROUNDS = 3  # one opening may follow another, or make the texts that have it look alike
_MIN_LETTER_SHARE = 0.02

_DOCUMENTS_PER_TICK = 5_000


class _Placement(NamedTuple):
    """Where a passage typically stands. Own words are those outside every repeat."""

    own_before: float
    own_after: float
    repeated: float
    gap_before: float
    gap_after: float
    is_capitalised: bool


def find_boilerplate(
    terms: Terms, messages: Sequence[Turn], read: Callable[[], Iterable[Content]]
) -> tuple[list[int], list[str]]:
    """Return the hashes of all stock text, and its passages for people, the commonest first.

    Chats' stock lines, openings and repeats are each sought in what the kind before has left.
    """
    found = find_stock_lines(messages, terms)
    stream = WordStream(terms, stock_hashes(found))
    examples: dict[StockText, list[int]] = {}  # a few of the documents that hold each passage

    def note(starts: Sequence[int], length: int, marks: tuple[Mark, ...] = ()) -> None:
        forms = tuple(terms.forms[n] for n in stream.ids[starts[0] :][:length].tolist())
        documents = stream.documents(np.array(starts[:3])).tolist()
        examples.setdefault(StockText(forms, marks=marks), documents)

    for _ in range(_OPENING_ROUNDS):
        if not (openings := list(OpeningFinder(stream).openings())):
            break
        for opening in openings:
            note(*opening)
        stream = WordStream(terms, stock_hashes([*found, *examples]))
    repeats = find_repeats(stream)
    classifier = _RepeatClassifier(stream, repeats)
    for n, repeat in enumerate(sorted(repeats, key=lambda repeat: -len(repeat.starts))):
        if len(examples) < _MAX_PASSAGES and (marks := classifier.marks(repeat)) is not None:
            note(repeat.starts[:3].tolist(), repeat.length, marks)
        if n % 50 == 0:
            terms.tick()
    texts = _readable_texts(examples, read, terms)
    found += [stock._replace(text=text) for stock, text in zip(examples, texts, strict=True)]
    seen = {stock.forms for stock in found}
    closings = _common_closings(terms, stream.needed(1))
    found += [StockText(forms, text) for forms, text in closings.items() if forms not in seen]
    return stock_hashes(found), [*dict.fromkeys(s.text for s in found if s.text)]


def _common_closings(terms: Terms, needed: float) -> dict[tuple[str, ...], str]:
    """List the common sign-offs. Rules remove them at a text's end, and hashes do elsewhere."""
    texts: dict[tuple[str, ...], str] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    for closing, count in terms.corpus.closings.most_common(_MAX_PASSAGES):
        text = " ".join(chunk for chunk in closing.split() if chunk.strip("<>")).lstrip(".!?- ")
        forms = tuple(map(terms.speller.form, words_of(text)))
        texts.setdefault(forms, storable(text))
        counts[forms] += count
    return {
        forms: texts[forms] for forms, n in counts.most_common() if n >= needed and len(forms) > 1
    }


class _RepeatClassifier:
    def __init__(self, stream: WordStream, repeats: list[Repeat]) -> None:
        self._stream = stream
        self._repeats = repeats
        self._n_documents = len(stream.doc_starts) - 1

    def marks(self, repeat: Repeat) -> tuple[Mark, ...] | None:
        """Return the marks of a repeat that is boilerplate, or None if it is content."""
        place = self._placement(repeat)
        if self._is_prompt(repeat, place):
            return (Mark.ANYWHERE,)
        return () if self._is_boilerplate(repeat, place) else None

    def _is_boilerplate(self, repeat: Repeat, place: _Placement) -> bool:
        own = place.own_before + place.own_after
        if own < _MIN_OWN_WORDS:  # near-duplicates, or documents filled in from templates
            return self._is_sign_off(repeat) and self._signed_share <= _MAX_SIGNED_SHARE
        if not _stands_apart(place, repeat.length):
            return False
        if own <= place.repeated and self._is_form_letter(repeat):
            return False
        is_minor = repeat.length < own
        if not place.own_before and not is_minor and place.gap_after < Gap.LINE:
            return False  # a stock opening that is most of what its documents say
        if place.own_before and is_minor and repeat.length >= LONG_WORDS:
            return True
        return not self._is_on_subject(repeat, own_only=True)

    def _placement(self, repeat: Repeat) -> _Placement:
        stream = self._stream
        rows = []
        for start, document in self._occurrences(repeat):
            first, last = stream.doc_starts[document : document + 2]
            end = start + repeat.length
            before, after = stream.is_repeated[first:start], stream.is_repeated[end:last]
            own = [len(part) - np.count_nonzero(part) for part in (before, after)]
            rows.append((*own, last - first - sum(own), stream.gaps[start], stream.gaps[end]))
        medians = np.median(np.array(rows, np.float64), axis=0).tolist()
        first_word = stream.terms.corpus.written[stream.ids[repeat.starts[0]]]
        return _Placement._make([*medians, first_word[0].isupper()])

    def _occurrences(self, repeat: Repeat) -> Iterable[tuple[int, int]]:
        """Yield the start and the document of a sample of the repeat's occurrences."""
        starts = spread(repeat.starts, _SAMPLED_DOCUMENTS)
        return zip(starts.tolist(), self._stream.documents(starts).tolist(), strict=True)

    def _is_prompt(self, repeat: Repeat, place: _Placement) -> bool:
        """Whether it is a form's question: a short line that nearly every document has."""
        is_line = min(place.gap_before, place.gap_after) == Gap.LINE
        is_everywhere = len(repeat.starts) >= _NEARLY_ALWAYS * self._n_documents
        return is_line and is_everywhere and repeat.length < LONG_WORDS

    def _is_form_letter(self, repeat: Repeat) -> bool:
        """Whether the rest of its documents is unlike the others. A disclaimer's would be alike."""
        has_it = self._stream.documents(repeat.starts)
        if len(has_it) < _MIN_LETTER_SHARE * self._n_documents:
            return False
        lacks_it = np.setdiff1d(np.arange(self._n_documents), has_it)
        having, others = (
            [self._context(d, True, None) for d in spread(some, _BASELINE_DOCUMENTS).tolist()]
            for some in (has_it, lacks_it)
        )
        return are_unlike(having, others)

    def _is_sign_off(self, repeat: Repeat) -> bool:
        """Whether it nearly always ends a document, as a sentence that follows any subject."""
        stream, starts = self._stream, repeat.starts
        documents = stream.documents(starts)
        is_last = starts + repeat.length == stream.doc_starts[documents + 1]
        is_apart = (stream.gaps[starts] >= Gap.SENTENCE) & (starts > stream.doc_starts[documents])
        is_placed = (is_last & is_apart).mean() >= _NEARLY_ALWAYS
        return bool(is_placed) and not self._is_on_subject(repeat, own_only=False)

    @cached_property
    def _signed_share(self) -> float:
        """The share of documents with a sign-off.

        If nearly all have one, it is their template's.
        """
        n_signed = sum(len(repeat.starts) for repeat in self._repeats if self._is_sign_off(repeat))
        return n_signed / self._n_documents

    def _is_on_subject(self, repeat: Repeat, *, own_only: bool) -> bool:
        """Whether its documents are alike otherwise, and use its words elsewhere."""
        stream = self._stream
        words = self._stream.content_terms(stream.ids[repeat.starts[0] :][: repeat.length])
        contexts = [
            self._context(document, own_only, slice(start, start + repeat.length))
            for start, document in self._occurrences(repeat)
        ]
        reuse = np.isin(words, np.concatenate(contexts)).sum() / max(len(words), 1)
        if self._n_documents < _SMALL_CORPUS and reuse >= 1 / 2:
            return True
        baseline = self._own_baseline if own_only else self._whole_baseline
        is_reused = reuse >= 1 / 3 or (not own_only and len(words) > 0)
        return bool(is_reused and cohesion(contexts) > COHESION_RATIO * baseline)

    @cached_property
    def _own_baseline(self) -> float:
        return self._baseline(own_only=True)

    @cached_property
    def _whole_baseline(self) -> float:
        return self._baseline(own_only=False)

    def _baseline(self, *, own_only: bool) -> float:
        documents = spread(np.arange(self._n_documents), _BASELINE_DOCUMENTS).tolist()
        return cohesion([self._context(document, own_only, None) for document in documents])

    def _context(self, document: int, own_only: bool, without: slice | None) -> Ints:
        first, end = self._stream.doc_starts[document : document + 2]
        ids = self._stream.ids[first:end]
        keep = ~self._stream.is_repeated[first:end] if own_only else np.ones(len(ids), np.bool_)
        if without:
            keep[without.start - first : without.stop - first] = False
        return self._stream.content_terms(ids[keep][:_MAX_CONTEXT_TERMS])


def _stands_apart(place: _Placement, length: int) -> bool:
    """Whether it has lines or a text's edge to itself, as a mere turn of phrase does not."""
    weaker_gap = min(place.gap_before, place.gap_after)
    opens, ends = place.own_before == 0, place.own_after == 0
    if length >= LONG_WORDS:
        near_edge = min(place.own_before, place.own_after) <= _NEAR_EDGE_WORDS
        needed_gap = Gap.SENTENCE if length >= _VERY_LONG_WORDS else Gap.LINE
        return near_edge or weaker_gap >= needed_gap
    if weaker_gap == Gap.LINE:
        return opens or ends or length >= MIN_FREE_WORDS
    if ends:
        starts_afresh = length >= WINDOW or (length > 3 and place.is_capitalised)
        return starts_afresh or (length > 2 and place.gap_before >= Gap.SENTENCE)
    if opens:
        return length >= 3 and place.gap_after >= Gap.PAUSE
    return length >= MIN_FREE_WORDS and place.own_after <= _NEAR_EDGE_WORDS and weaker_gap > 0


def _readable_texts(
    examples: dict[StockText, list[int]], read: Callable[[], Iterable[Content]], terms: Terms
) -> list[str]:
    """Quote each passage from its documents. What varies, such as a case number, becomes "…"."""
    wanted = defaultdict(list)
    for n, (stock, documents) in enumerate(examples.items()):
        for document in documents:
            wanted[document].append((n, stock.forms))
    versions: list[list[list[str]]] = [[] for _ in examples]
    for document, content in enumerate(islice(read(), max(wanted) + 1) if wanted else ()):
        if document in wanted and isinstance(content, str):
            text = _SplitText(content, terms)
            for n, forms in wanted[document]:
                versions[n] += text.excerpts(forms)
        if document in wanted or document % _DOCUMENTS_PER_TICK == 0:
            terms.tick()
    return [
        _shared(found, terms.corpus.splitter) if found else " ".join(example.forms)
        for example, found in zip(examples, versions, strict=True)
    ]


class _SplitText:
    def __init__(self, content: str, terms: Terms) -> None:
        splitter, speller = terms.corpus.splitter, terms.speller
        self._chunks = splitter.prose(content).split()
        self._words = [
            (n, start, end)
            for n, chunk in enumerate(self._chunks)
            for start, end, kind in splitter.split(chunk)
            if kind is Kind.WORD
        ]
        forms = (speller.form(self._chunks[n][start:end]) for n, start, end in self._words)
        self._forms = "\0" + "\0".join(forms) + "\0"

    def excerpts(self, forms: tuple[str, ...]) -> list[list[str]]:
        """Return a list of the chunks of the first occurrence, which is empty if there is none."""
        place = self._forms.find("\0" + "\0".join(forms) + "\0")
        if place < 0:
            return []
        first = self._forms.count("\0", 0, place)
        first_chunk, start, _ = self._words[first]
        last_chunk, _, end = self._words[first + len(forms) - 1]
        chunks = self._chunks[first_chunk : last_chunk + 1]
        if any(map(str.isalnum, chunks[-1][end:])):
            chunks[-1] = chunks[-1][:end]
        if any(map(str.isalnum, chunks[0][:start])):
            chunks[0] = chunks[0][start:]
        return [[chunk for chunk in chunks if chunk != "<>" and chunk.strip(">")]]


def _shared(versions: list[list[str]], splitter: Splitter) -> str:
    common = set.intersection(*map(set, versions))
    shown = [
        chunk if chunk in common or _is_prose(chunk, splitter) else "…" for chunk in versions[0]
    ]
    runs = (["…"] if chunk == "…" else run for chunk, run in groupby(shown))
    return storable(" ".join(chunk for run in runs for chunk in run)).replace(LINE_HYPHEN, "")


def _is_prose(chunk: str, splitter: Splitter) -> bool:
    kinds = {kind for _, _, kind in splitter.split(chunk)}
    return Kind.WORD in kinds or Kind.IGNORED not in kinds
