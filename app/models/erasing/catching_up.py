"""Applying an erasure to a model that missed it, when the erased rows can no longer be read.

That is so for a training that overlapped an erasure, for a file that was exported before one, and
for an erasure by an earlier release. Of what it learned, the model keeps only what rows still hold.
"""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.codebook.naming.headings import from_rows
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.models.erasing.contents import Contents, read_contents
from app.models.erasing.fragments import Fragment, FragmentReader, RemainingRows
from app.models.erasing.removal import Eraser, fragments_of_words
from app.models.erasing.tracking import (
    UNKNOWN_CORPUS,
    ErasedFrom,
    ErasedRow,
    living,
    sources_of,
    taught_by,
)
from app.models.tables import Model
from app.models.trained import Trained
from app.text.stored import STOP, UNKNOWN

_CAPITALISES_NOUNS = ("de", "lb")
# By corpus, how many of its erased rows a model is known to be rid of.
Sources = dict[str, int]


def late_eraser(
    db: Database,
    contents: Contents,
    corpus_ids: Collection[str],
    *,
    clean: Iterable[Contents] = (),
    doubtful: Iterable[Contents] = (),
    is_all_known: bool = False,
    own_corpus_id: str | None = None,
) -> Eraser:
    """Removes what the model learned from rows, and no row of these corpora holds now.

    What the `clean` models hold may stay. All that it shares with the `doubtful` ones is checked.
    `is_all_known` says that the clean ones have every word that a deleted corpus taught this one.
    """
    reader = FragmentReader(contents.trained.pipeline)
    with db.read() as session:
        here = living(session, corpus_ids)
    words = np.ones(len(contents.trained.word_counts), np.bool_)
    if not (is_all_known := is_all_known or len(here) == len(corpus_ids)):
        words = _likely_erased(contents.trained, own_corpus_id in here)
    to_check = _from_rows(contents, reader, words, is_all_known)
    for other in doubtful:
        to_check |= other.fragments(reader) & contents.fragments(reader)
    for other in clean:
        to_check -= other.fragments(reader)
    return Eraser(reader, RemainingRows(db, reader, here, with_replaced=True).missing(to_check))


def _likely_erased(trained: Trained, has_own_rows: bool) -> NDArray[np.bool_]:
    """The words to look for in the rows, when a corpus that taught the model has been deleted.

    No row may hold that corpus's words now, yet the model is useless without them. So only the
    words that are written as names are checked, and those that its own corpus had.
    """
    is_name = np.array([word != word.lower() for word in trained.pipeline.words])
    is_name &= trained.pipeline.settings.language not in _CAPITALISES_NOUNS
    return np.asarray(is_name | ((trained.word_counts > 0) & has_own_rows))


def _from_rows(
    contents: Contents, reader: FragmentReader, words: NDArray[np.bool_], is_all: bool
) -> set[Fragment]:
    trained, stored = contents.trained, contents.trained.pipeline.stored
    chosen = set(np.flatnonzero(words).tolist())
    fragments = fragments_of_words(stored, chosen | ({STOP, UNKNOWN} if is_all else set()))
    spelled_out = chosen & {*stored.retired_words(), *(each.word for each in stored.negations)}
    names = [from_rows(name) for name in contents.automatic_names()]
    texts = [stored.words[word] for word in spelled_out]
    if is_all:
        settings, summary = trained.facts.settings, trained.facts.summary
        texts += [*names, *settings.label_topics, *summary.boilerplate]
    fragments.update(fragment for fragment in reader.of_texts(texts) if isinstance(fragment, str))
    fragments |= reader.name_pairs(names)
    digests = {*trained.edits.digests.tolist(), *contents.decided}
    return {*stored.boilerplate, *digests, *fragments} - _typed(trained, reader)


def _from_examples(trained: Trained) -> NDArray[np.bool_]:
    """V: the words of no other topics than those that typed examples and words alone taught."""
    history, parameters = trained.edits.history, trained.parameters
    taught = [step.topic for step in history if step.op == "add_topic" and not step.n_documents]
    beta = (parameters.corrections or parameters).beta
    is_taught = np.isin(np.arange(beta.shape[0]), np.array(taught, np.intp))
    return np.asarray((is_taught @ beta > 0) & (~is_taught @ beta == 0))


def _typed(trained: Trained, reader: FragmentReader) -> set[Fragment]:
    """What is in the model because people typed it, and may have been in no row."""
    lists, seeds = trained.pipeline.settings.word_lists, trained.facts.settings.seed_words
    entries = [*lists.extra_stop_words, *lists.entries]
    entries += [text for seed in seeds for text in (seed.name, *seed.words)]
    entries += [word for step in trained.edits.history for word in step.words or ()]
    counted = [trained.pipeline.words[word] for word in np.flatnonzero(trained.word_counts)]
    taught = fragments_of_words(trained.pipeline.stored, {*np.flatnonzero(_from_examples(trained))})
    listed = reader.of_texts(entries) - reader.of_texts(counted)
    return listed | reader.of_texts(lists.synonyms) | taught


def sources_to_export(session: Session, lineage_id: str) -> Sources:
    """An export names these, so that erasures reach its imports. Read them before the model."""
    corpus_ids = sorted(sources_of(session, lineage_id))
    is_begun = (ErasedRow.corpus_id == Corpus.id) & ErasedRow.held.is_not(None)
    n_unfinished = select(func.count()).where(is_begun).scalar_subquery()
    counts = select(Corpus.id, Corpus.n_erased - n_unfinished).where(Corpus.id.in_(corpus_ids))
    marked = select(ErasedFrom.corpus_id).filter_by(lineage_id=lineage_id)
    found = dict(session.execute(counts.where(Corpus.id.not_in(marked))).all())
    return {corpus_id: found.get(corpus_id, 0) for corpus_id in corpus_ids}


def sources_of_old_file(session: Session, trained: Trained) -> Sources:
    """Before format 4, a file names only its base and the first version of its history."""
    history = trained.edits.history
    named = {trained.facts.settings.base_model_id, *(step.parent_model_id for step in history)}
    lineages = {*named, *session.scalars(select(Model.lineage_id).where(Model.id.in_(named)))}
    found = (sources_of(session, lineage_id) for lineage_id in lineages if lineage_id)
    return dict.fromkeys({UNKNOWN_CORPUS}.union(*found), 0)


def caught_up(db: Database, contents: Contents, sources: Sources) -> Contents:
    """An imported model, without what has been erased here since its file was written."""
    with db.read() as session:
        counts = select(Corpus.id, Corpus.n_erased).where(Corpus.id.in_(sources), ~Corpus.hidden)
        n_erased = dict(session.execute(counts).all())
        is_related = (
            Model.lineage_id.in_(taught_by(*sources.keys() - {UNKNOWN_CORPUS})) & ~Model.superseded
        )
        is_settled = Model.lineage_id.not_in(select(ErasedFrom.lineage_id))
        related = session.scalars(select(Model).where(is_related, is_settled)).all()
        copies = [
            m
            for m in related
            if sources_of(session, m.lineage_id) >= sources.keys() - {UNKNOWN_CORPUS}
        ]
        is_unfinished = session.scalar(
            select(func.count()).where(ErasedRow.corpus_id.in_(n_erased))
        )
    is_behind = any(count > sources[corpus_id] for corpus_id, count in n_erased.items())
    # A deleted corpus has no count, but the models that it taught tell of its erasures.
    is_gone = bool(sources.keys() - n_erased.keys() - {UNKNOWN_CORPUS})
    if not is_behind and not (is_gone and any(model.file_revision for model in copies)):
        return contents
    found = (read_contents(db, model.id) for model in ([] if is_unfinished else copies))
    clean = (each[1] for each in found if each)
    is_all_known = bool(copies) and not is_unfinished
    return contents.without(
        late_eraser(db, contents, sources, clean=clean, is_all_known=is_all_known)
    )
