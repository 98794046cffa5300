"""What a request's edits work on: the model as a draft, and the texts and words that they name."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import select

from app.analysis.texts import read_openings
from app.codebook.naming.names import OPENING_CHARS
from app.codebook.naming.subjects import Meanings
from app.core.context import Context
from app.core.documents import Content, digest
from app.core.errors import quoted
from app.corpora.rows import find_corpus, in_version, read_serials
from app.corpora.tables import DocumentRow
from app.editing.sample import NO_ROW, ReadTexts, TextSample, read_sample
from app.editing.schemas import AddTopic, AddWord, Edit, RowEdit
from app.http.schemas import invalid
from app.jobs.queue import Report
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.store import ServedModel
from app.models.trained import Trained
from app.text.pipeline import TextPipeline
from app.text.split.forms import storable
from app.text.split.splitting import MAX_WORD_CHARS
from app.text.stored import UNKNOWN
from app.text.versions import version_of
from app.text.wording import count_wording
from slda_engine.service import Parameters, editing

_MOST_ASSIGNED = 10_000  # of those outside the sample
_ROWS_AT_ONCE = 500
_TEXTS_TO_NAME, _TEXTS_TO_CONTRAST = 200, 600  # of each new topic, and of all the others
_SHOWN_IDS = 5
_MOST_NEW_WORDS = 300  # from one topic's texts
_READ_CHARS, _READ_TEXTS = 3000, 500


@dataclass(frozen=True)
class NamedTexts:
    """The texts of one edit."""

    corpus_id: str
    rows: dict[int, Content]  # by serial
    examples: list[str]

    @property
    def contents(self) -> list[Content]:
        return [*self.rows.values(), *self.examples]


class EditInputs:
    def __init__(
        self,
        context: Context,
        parent: ServedModel,
        corpus: tuple[str, int] | None,
        edits: Sequence[Edit],
        given: Sequence[NamedTexts],
        report: Report,
    ) -> None:
        """`given` has the texts of each edit, or is empty if there is no corpus."""
        trained, self._context, self.given = parent.trained, context, given
        self.pipeline = with_words(trained.pipeline, new_words(trained.pipeline, edits, self.given))
        self._n_old_words, n_words = len(trained.pipeline.words), len(self.pipeline.words)
        if n_words > max(context.settings.max_vocabulary, self._n_old_words):
            raise context.settings.exceeded("max_vocabulary", "The vocabulary", field="edits")
        self._reader = reader = replace(parent.analyzer, pipeline=self.pipeline)
        self.get_encoder = reader.get_encoder if trained.parameters.n_dimensions else None
        self.sample = read_sample(context, reader, corpus, report) if corpus else None
        parts = [ReadTexts.of_texts(reader, [])]
        if self.sample is not None:
            parts += with_assigned_rows(context, reader, self.sample, trained.edits)
        for named in given:
            if named.rows:
                rows = ReadTexts.of_rows(context, reader, named.corpus_id, named.rows)
                if corpus and named.corpus_id != corpus[0]:
                    rows.serials[:] = NO_ROW
                parts.append(rows)
            if named.examples:
                parts.append(ReadTexts.of_texts(reader, named.examples))
        parameters = editing.widened(_editable(trained), n_words)
        self._read, texts, assigned = texts_of(parts, self.sample, trained.edits, parameters)
        self.draft = editing.Draft(parameters, texts, assigned, context.settings.backend)
        self._encoded_names: dict[str, NDArray[np.float32]] = {}
        self.digests = self._read.digests  # of the draft's rows

    def is_unseen(self, word: int) -> bool:
        """Whether it is new to the vocabulary, and in none of the texts: most likely a typo."""
        return word >= self._n_old_words and word not in self._read.counts.indices

    def wording(self, rows: NDArray[np.intp]) -> csr_array | None:
        if not self.pipeline.stored.short_texts:
            return None
        found = self._openings(rows)
        return count_wording(self.pipeline, (found.get(row, "") for row in rows.tolist()))

    def samples(self, draft: editing.Draft, topics: list[int]) -> dict[int, list[Content]]:
        """Texts of every topic, from which to name these."""
        if self.sample is None:
            return {}
        few = 1 + _TEXTS_TO_CONTRAST // draft.n_topics
        chosen = [
            draft.members(topic)[: _TEXTS_TO_NAME if topic in topics else few]
            for topic in range(draft.n_topics)
        ]
        found = self._openings(np.concatenate(chosen))
        return {
            topic: [found[row] for row in rows.tolist() if row in found]
            for topic, rows in enumerate(chosen)
        }

    def meanings(self, draft: editing.Draft, topics: list[int]) -> Meanings | None:
        get_encoder = self._reader.get_encoder
        if get_encoder is None or not draft.parameters.n_dimensions:
            return None
        vectors = [draft.texts.vectors[draft.members(topic)] for topic in topics]
        meanings = Meanings.of(vectors, lambda texts: get_encoder().encode(texts))
        return meanings._replace(encoded=self._encoded_names)

    def _openings(self, rows: NDArray[np.intp]) -> dict[int, Content]:
        assert self.sample is not None
        corpus_id, serials = self.sample.corpus[0], self._read.serials[self._read.rows[rows]]
        if self.draft.parameters.tags_several:
            whole = read_serials(self._context.db, corpus_id, np.unique(serials))
            passages = self._reader.passages([each.content for each in whole.values()]).contents
            found, keys = {digest(each): each for each in passages}, self._read.keys[rows].tolist()
        else:
            keys = serials.tolist()
            found = read_openings(self._context.db, corpus_id, keys, OPENING_CHARS)
        return {row: found[k] for row, k in zip(rows.tolist(), keys, strict=True) if k in found}


def _editable(trained: Trained) -> Parameters:
    """The engine needs each topic's size in tokens, to weigh the topics that it merges."""
    spike, slab = trained.parameters.pi
    shares = [topic.mean_probability for topic in trained.facts.topics]
    n_slab = trained.word_counts.sum() * slab / (spike + slab)
    return editing.editable(trained.parameters, n_slab * np.array(shares))


def with_assigned_rows(
    context: Context, reader: Analyzer, sample: TextSample, edits: Edits
) -> list[ReadTexts]:
    """The sample, and the rows outside it that people have decided about."""
    is_outside = ~np.isin(sample.digests, sample.read.digests)
    is_wanted = is_outside & np.isin(sample.digests, edits.digests)
    serials, parts = sample.serials[is_wanted][:_MOST_ASSIGNED], [sample.read]
    for start in range(0, len(serials), _ROWS_AT_ONCE):
        found = read_serials(context.db, sample.corpus[0], serials[start : start + _ROWS_AT_ONCE])
        contents = {serial: document.content for serial, document in found.items()}
        parts.append(ReadTexts.of_rows(context, reader, sample.corpus[0], contents))
    return parts


def texts_of(
    parts: list[ReadTexts], sample: TextSample | None, edits: Edits, parameters: Parameters
) -> tuple[ReadTexts, editing.Texts, NDArray[np.intp]]:
    """Those with a known word, also as the engine takes them, and their assigned topics."""
    read = ReadTexts.join(parts)
    read = read.take(np.unique(read.rows[np.diff(read.counts.indptr) > 0]))
    copies = np.zeros(len(read.digests))
    if sample is not None:
        _, here, there = np.intersect1d(read.digests, sample.digests, True, return_indices=True)
        copies[here] = sample.copies[there]
    texts = editing.Texts.of(read.counts, read.vectors, copies[read.rows], read.rows)
    if parameters.tags_several:
        return read, texts, np.full(len(read.keys), -1)
    return read, texts, edits.assigned(read.digests).astype(np.intp)


def read_given(context: Context, corpus: tuple[str, int], edit: Edit) -> NamedTexts:
    """Leaves out rows that are gone, so call `refuse_unknown_ids` afterwards."""
    corpus_id, serials = _find_rows(context, corpus, edit)
    documents = read_serials(context.db, corpus_id, serials.values()) if serials else {}
    examples = edit.examples if isinstance(edit, AddTopic) else None
    rows = {serial: documents[serial].content for serial in sorted(documents)}
    return NamedTexts(corpus_id, rows, examples or [])


def refuse_unknown_ids(context: Context, corpus: tuple[str, int], edits: Sequence[Edit]) -> None:
    """Lists those of all the edits, so that a caller can send the request again without them."""
    unknown: dict[str, int] = {}  # each with the first edit that names it
    for number, edit in enumerate(edits):
        _, found = _find_rows(context, corpus, edit)
        for name in _ids(edit):
            if name not in found:
                unknown.setdefault(name, number)
    if unknown:
        field = f"edits[{min(unknown.values())}].document_ids"
        more = f" and {len(unknown) - _SHOWN_IDS:,} more" if len(unknown) > _SHOWN_IDS else ""
        shown = ", ".join(map(quoted, [*unknown][:_SHOWN_IDS]))
        raise invalid(field, f"the corpus has no row {shown}{more}.", unknown_ids=[*unknown])


def _ids(edit: Edit) -> list[str]:
    named = edit.document_ids if isinstance(edit, RowEdit | AddTopic) else None
    return list(dict.fromkeys(map(str, named or ())))


def _find_rows(context: Context, corpus: tuple[str, int], edit: Edit) -> tuple[str, dict[str, int]]:
    """The corpus of the rows that an edit names, and their serials by id."""
    with context.db.read() as session:
        if isinstance(edit, AddTopic) and edit.corpus_id not in (None, corpus[0]):
            other = find_corpus(session, edit.corpus_id or "")
            corpus = other.id, other.version
        if not (ids := _ids(edit)):
            return corpus[0], {}
        row = DocumentRow
        query = select(row.document_id, row.serial).where(row.document_id.in_(ids))
        return corpus[0], dict(session.execute(query.where(in_version(*corpus))).all())


def new_words(
    pipeline: TextPipeline, edits: Sequence[Edit], given: Sequence[NamedTexts]
) -> list[str]:
    """A new topic is often about words that training never saw, or saw too seldom."""
    words: list[str] = []
    for edit, texts in zip(edits, given, strict=False):
        if isinstance(edit, AddWord):
            words += unknown_words(pipeline, edit.word)
        elif isinstance(edit, AddTopic):
            words += (word for text in edit.words or () for word in unknown_words(pipeline, text))
            words += shared_unknown_words(pipeline, texts.examples, 1)
            # As in training, a word that only one row has, such as a name, stays out.
            words += shared_unknown_words(pipeline, [*texts.rows.values()], 2)
    return words


def word_id(pipeline: TextPipeline, word: str, field: str) -> int:
    """The one word of the vocabulary that the caller means, in whatever form."""
    ids = pipeline.word_ids(word.strip())
    if len(ids) == 1 and not unknown_words(pipeline, word):
        return ids[0]
    if len(ids) == 1 and pipeline.words[ids[0]].casefold() == word.strip().casefold():
        return ids[0]
    if ids:
        cause, choices = "is not one word or phrase of the model", [pipeline.words[n] for n in ids]
    elif unknown_words(pipeline, word):
        cause = "is not in the model's vocabulary"
        choices = difflib.get_close_matches(word.lower(), pipeline.words, 5, 0.75)
    else:
        cause, choices = "is a stop word, or is ignored, so it is in no topic", []
    raise invalid(field, f"{quoted(word)} {cause}.", choices=choices or None)


def unknown_words(pipeline: TextPipeline, content: Content) -> list[str]:
    tokens = pipeline.tokens(content[:_READ_CHARS])
    return [t.text for t in tokens if t.kind == "unknown" and len(t.text) <= MAX_WORD_CHARS]


def shared_unknown_words(pipeline: TextPipeline, texts: Sequence[Content], least: int) -> list[str]:
    """Those that at least so many of the texts have."""
    counts, spellings = Counter[str](), dict[str, str]()
    for text in texts[:_READ_TEXTS]:
        found = {word.casefold(): word for word in unknown_words(pipeline, text)}
        counts.update(found.keys())
        spellings |= {key: max(word, spellings.get(key, word)) for key, word in found.items()}
    return [spellings[key] for key, n in counts.most_common(_MOST_NEW_WORDS) if n >= least]


def with_words(pipeline: TextPipeline, written: Iterable[str]) -> TextPipeline:
    """With these unknown words at the end of its vocabulary."""
    stored, settings = pipeline.stored, pipeline.settings
    speller = version_of(stored).speller(settings.language or "", bool(settings.stem))
    words, stems, forms = dict.fromkeys(stored.words), dict(stored.stems), dict(stored.forms)
    for word in written:
        form = speller.form(word)
        shown = storable(word) if stored.verbatim else speller.spelling(word)
        stem = forms.get(form) or (shown if stored.verbatim else speller.stem(form))
        stem = stored.synonyms.get(stem, stem)
        if stem and stems.get(stem, UNKNOWN) == UNKNOWN and shown not in words:
            stems[stem], forms[form], words[shown] = len(words), stem, None
    if len(words) == len(stored.words):
        return pipeline
    return TextPipeline(
        stored.model_copy(update={"words": [*words], "stems": stems, "forms": forms})
    )
