"""The rows, examples and words that a request names."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Content
from app.core.errors import quoted
from app.corpora.rows import find_corpus, in_version, read_serials
from app.corpora.tables import DocumentRow
from app.editing.vocabulary import shared_unknown_words, unknown_words
from app.http.schemas import invalid
from app.models.edits.schemas import AddTopic, AddWord, Assign, Edit
from app.text.pipeline import TextPipeline

_SHOWN_IDS = 5


@dataclass(frozen=True)
class NamedTexts:
    """The texts of one edit."""

    corpus_id: str
    rows: dict[int, Content]  # by serial
    examples: list[str]

    @property
    def contents(self) -> list[Content]:
        return [*self.rows.values(), *self.examples]


def read_given(context: Context, corpus: tuple[str, int], edit: Edit, field: str) -> NamedTexts:
    if not isinstance(edit, Assign | AddTopic):
        return NamedTexts(corpus[0], {}, [])
    examples = []
    with context.db.read() as session:
        if isinstance(edit, AddTopic):
            examples = edit.examples or []
            if edit.corpus_id not in (None, corpus[0]):
                other = find_corpus(session, edit.corpus_id or "")
                corpus = other.id, other.version
        if not (ids := list(dict.fromkeys(map(str, edit.document_ids or ())))):
            return NamedTexts(corpus[0], {}, examples)
        row = DocumentRow
        query = select(row.document_id, row.serial).where(row.document_id.in_(ids))
        serials = dict(session.execute(query.where(in_version(*corpus))).all())
    if missing := [quoted(name) for name in ids if name not in serials]:
        more = f" and {len(missing) - _SHOWN_IDS:,} more" if len(missing) > _SHOWN_IDS else ""
        shown = ", ".join(missing[:_SHOWN_IDS])
        raise invalid(f"{field}.document_ids", f"the corpus has no row {shown}{more}.")
    documents = read_serials(context.db, corpus[0], serials.values())
    return NamedTexts(
        corpus[0], {serial: documents[serial].content for serial in sorted(documents)}, examples
    )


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
