"""Which of a model's traces the erased rows held, and no other row does."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from app.core.storage.database import Database
from app.models.erased import ErasedRow
from app.models.forgetting.removal import Forgetting
from app.models.forgetting.survivors import Survivors
from app.models.forgetting.traces import Row, Trace
from app.models.trained import Trained

_ROWS_AT_ONCE = 100
# The shares of a model's forms that some rows must have, with the erased ones and without.
_SAME_ROWS, _LEFT_AFTERWARDS = 0.95, 0.5


class Losses:
    def __init__(
        self, db: Database, corpus_id: str, serials: list[int], survivors: Survivors
    ) -> None:
        self.reader = survivors.reader
        self._db, self._corpus_id, self._serials = db, corpus_id, serials
        self._survivors = survivors

    def of(self, typed: Iterable[str], learned: Iterable[Trace] = ()) -> Forgetting:
        """Two typed words that the rows had in a row by chance count only if they were a name."""
        in_typed = self.reader.of_texts(typed)
        pairs = {trace for trace in in_typed if isinstance(trace, tuple)}
        wanted, held = {*learned, *in_typed - pairs}, set[Trace]()
        for rows in self._erased():
            held |= self.reader.held(rows, wanted)
            if found := self.reader.held(rows, set(pairs)):
                held |= found & self.reader.name_pairs(self.reader.texts(rows))
        return Forgetting(self.reader, self._survivors.missing(held))

    def could_have_taught(self, trained: Trained) -> bool:
        """For a model from elsewhere, or of a corpus that was deleted and then uploaded again.

        Other rows on the same subject lack many of the forms that its own rows had.
        """
        forms: set[Trace] = set(trained.pipeline.stored.forms)
        missing = self._survivors.missing(forms)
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
