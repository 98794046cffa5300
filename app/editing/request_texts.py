"""The rows, examples and words that a request names, and the words that they add to the model."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Content
from app.core.errors import quoted
from app.corpora.rows import find_corpus, in_version, read_serials
from app.corpora.tables import DocumentRow
from app.editing.schemas import AddTopic, AddWord, Assign, Edit
from app.http.schemas import invalid
from app.text.pipeline import TextPipeline
from app.text.split.forms import storable
from app.text.split.splitting import MAX_WORD_CHARS
from app.text.stored import UNKNOWN
from app.text.versions import version_of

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
    named = edit.document_ids if isinstance(edit, Assign | AddTopic) else None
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
