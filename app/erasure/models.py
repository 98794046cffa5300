"""Takes what only the erased rows held out of every model that learned from them."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, delete, select, update

from app.core.notices import warned
from app.core.storage.columns import JsonObject
from app.core.storage.database import Database
from app.corpora.tables import Corpus
from app.jobs import queue
from app.jobs.tables import Job
from app.models.erasing.catching_up import late_eraser
from app.models.erasing.contents import Contents, reworded_settings, rewrite, texts_in
from app.models.erasing.fragments import CheckTime, Fragment, FragmentReader, RemainingRows, Row
from app.models.erasing.removal import Eraser
from app.models.erasing.tracking import (
    ErasedFrom,
    ErasedRow,
    living,
    sources_of,
    taught_by,
    taught_elsewhere,
)
from app.models.tables import Model
from app.models.trained import Trained
from app.text.pipeline import TextPipeline
from app.training.searches.tables import Search

_ROWS_AT_ONCE = 100
_TYPED_LISTS = "preprocessing", "seed_words"
# The shares of a model's forms that some rows must have, with the erased ones and without.
_SAME_ROWS, _LEFT_AFTERWARDS = 0.95, 0.5


class ErasedFragments:
    """Finds which of a model's fragments the erased rows held, and no other row does."""

    def __init__(
        self, db: Database, corpus_id: str, serials: list[int], remaining: RemainingRows
    ) -> None:
        self.reader = remaining.reader
        self._db, self._corpus_id, self._serials = db, corpus_id, serials
        self._remaining = remaining

    def eraser(self, typed: Iterable[str], learned: Iterable[Fragment] = ()) -> Eraser:
        """For texts that people `typed`, and fragments that a model `learned` from rows.

        Two typed words may follow each other in a row by chance, so they count only as a name.
        """
        in_typed = self.reader.of_texts(typed)
        pairs = {fragment for fragment in in_typed if isinstance(fragment, tuple)}
        wanted, held = {*learned, *in_typed - pairs}, set[Fragment]()
        for rows in self._erased():
            held |= self.reader.held(rows, wanted)
            if found := self.reader.held(rows, set(pairs)):
                held |= found & self.reader.name_pairs(self.reader.texts(rows))
        return Eraser(self.reader, self._remaining.missing(held))

    def could_have_taught(self, trained: Trained) -> bool:
        """Whether the corpus has the rows of a model that was imported, or lost its own corpus.

        Its own rows hold nearly all of its word forms. Other rows on the same subject lack many.
        """
        forms: set[Fragment] = set(trained.pipeline.stored.forms)
        missing = self._remaining.missing(forms)
        unexplained = missing.difference(*(self.reader.held(r, missing) for r in self._erased()))
        is_same = len(unexplained) <= (1 - _SAME_ROWS) * len(forms)
        return is_same and len(missing) <= (1 - _LEFT_AFTERWARDS) * len(forms)

    def _erased(self) -> Iterator[list[Row]]:
        query = select(ErasedRow.held).filter_by(corpus_id=self._corpus_id)
        for start in range(0, len(self._serials), _ROWS_AT_ONCE):
            some = ErasedRow.serial.in_(self._serials[start : start + _ROWS_AT_ONCE])
            with self._db.read() as session:
                rows = session.scalars(query.where(some)).all()
            yield [Row(**held) for held in rows if held]


def erase_from_models(
    db: Database, corpus_id: str, serials: list[int], check_time: CheckTime
) -> None:
    """Rewrites each model that the corpus taught or may have, then the corpus's name and searches.

    `serials` are of `erased_rows`.
    """

    def key(pipeline: TextPipeline | None, corpus_ids: set[str]) -> Hashable:
        return pipeline and pipeline.to_json(), *sorted(corpus_ids)

    # A lineage's versions come together and mostly share a pipeline, so rows are read once for all.
    @cached(LRUCache(1), key)
    def erased_for(pipeline: TextPipeline | None, corpus_ids: set[str]) -> ErasedFragments:
        remaining = RemainingRows(db, FragmentReader(pipeline), corpus_ids, check_time)
        return ErasedFragments(db, corpus_id, serials, remaining)

    def eraser_for(corpus_ids: set[str], is_taught: bool, contents: Contents) -> Eraser:
        erased = erased_for(contents.trained.pipeline, corpus_ids)
        eraser = erased.eraser(contents.texts(), contents.learned_fragments(erased.reader))
        if eraser.lost and not is_taught and not erased.could_have_taught(contents.trained):
            eraser.lost.clear()
        return eraser

    lineage = Model.lineage_id
    is_candidate = lineage.in_(taught_by(corpus_id)) | lineage.in_(taught_elsewhere())
    for model in _until_none_is_new(db, is_candidate):
        check_time()
        with db.read() as session:
            sources = sources_of(session, model.lineage_id)
            corpus_ids = living(session, sources) | {corpus_id}  # whose rows can keep a word
        if model.format_version is not None:
            rewrite(db, model.id, partial(eraser_for, corpus_ids, corpus_id in sources))
        elif corpus_id in sources:
            _erase_from_unstored(db, model, erased_for(None, corpus_ids))
    _erase_from_corpus(db, corpus_id, erased_for(None, {corpus_id}))


def finish_old_erasures(db: Database, corpus_id: str, check_time: CheckTime) -> None:
    """Finishes the erasures of an earlier release, which left the models as they were."""
    marked = select(ErasedFrom.lineage_id).filter_by(corpus_id=corpus_id)
    lineages = set[str]()
    for model in _until_none_is_new(db, Model.lineage_id.in_(marked)):
        check_time()
        lineages.add(model.lineage_id)
        with db.read() as session:
            sources = sources_of(session, model.lineage_id)
        eraser_for = partial(late_eraser, db, corpus_ids=sources, own_corpus_id=model.corpus_id)
        rewrite(db, model.id, eraser_for)
    lineage_id = ErasedFrom.lineage_id
    is_done = lineage_id.in_(lineages) | lineage_id.not_in(select(Model.lineage_id))
    with db.write() as session:
        session.execute(delete(ErasedFrom).filter_by(corpus_id=corpus_id).where(is_done))


def _until_none_is_new(db: Database, which: ColumnElement[bool]) -> Iterator[Model]:
    """An edit or a training may copy a model that has not had its turn, so the list is read again.

    One that ends after its parent's turn sees for itself that the parent has changed.
    """
    done: set[tuple[str, bool]] = set()
    while True:
        with db.read() as session:
            models = session.scalars(select(Model).where(which).order_by(Model.lineage_id)).all()
        if not (new := [m for m in models if (m.id, m.format_version is None) not in done]):
            return
        for model in new:
            yield model
            done.add((model.id, model.format_version is None))


def _erase_from_corpus(db: Database, corpus_id: str, erased: ErasedFragments) -> None:
    """Rewrites the corpus's name, and the lists of words that its searches were given."""
    with db.read() as session:
        corpus = session.get_one(Corpus, corpus_id)
        searches = session.scalars(select(Search).filter_by(corpus_id=corpus_id)).all()
    if corpus.name and (name := erased.eraser([corpus.name]).text(corpus.name)) != corpus.name:
        with db.write() as session:
            session.execute(update(Corpus).filter_by(id=corpus_id).values(name=name))
    for search in searches:
        if (settings := _reworded(search.settings, erased)) != search.settings:
            with db.write() as session:
                queue.restart(session, Job.id == search.job_id)
                if now := session.get(Search, search.id):
                    now.settings, now.result = settings, now.result | warned([])


def _erase_from_unstored(db: Database, model: Model, erased: ErasedFragments) -> None:
    """A model that has no file. A running job starts again if lists that people typed change."""
    settings = _reworded(model.settings, erased)
    name = model.name and erased.eraser([model.name]).text(model.name)
    if (settings, name) != (model.settings, model.name):
        with db.write() as session:
            session.execute(select(Job.id).filter_by(id=model.job_id).with_for_update())
            unstored = update(Model).filter_by(id=model.id, format_version=None).returning(Model.id)
            is_changed = session.scalar(unstored.values(settings=settings, name=name))
            if is_changed and any(settings.get(k) != model.settings.get(k) for k in _TYPED_LISTS):
                queue.restart(session, Job.id == model.job_id)


def _reworded(settings: JsonObject, erased: ErasedFragments) -> JsonObject:
    typed = texts_in(partial(reworded_settings, settings))
    return reworded_settings(settings, erased.eraser(typed).text)
