from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base, JsonObject, now
from app.jobs.tables import MadeByJob

ERASED = 0  # as `removed_in`, which is before any version
# Postgres caps an index entry at 2,704 bytes. No parameter, or the index would not be used.
HAS_SMALL_META = text("length(meta) < 500")
IS_LIVE = text("removed_in IS NULL")
_REMOVED = text("removed_in IS NOT NULL")


class Corpus(MadeByJob, Base):
    __tablename__ = "corpora"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    hidden: Mapped[bool] = mapped_column(default=False)  # not yet published, or being deleted
    version: Mapped[int] = mapped_column(default=0)  # raising it publishes an upload's rows
    n_documents: Mapped[int] = mapped_column(default=0)
    n_erased: Mapped[int] = mapped_column(default=0)  # rows, replaced ones too
    columns: Mapped[list[str]] = mapped_column(default=list)  # of all uploads so far, in order
    read_as: Mapped[JsonObject | None]
    warnings: Mapped[list[JsonObject]] = mapped_column(default=list)  # their details
    # The one upload that may write rows now, and when it counts as dead.
    writer: Mapped[str | None]
    writer_expires: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def last_read_as(self) -> JsonObject | None:
        """Kept because an append that a job reads has no reply to tell it in."""
        return (self.read_as or {}).get("last")

    @property
    def last_counts(self) -> JsonObject | None:
        return (self.read_as or {}).get("counts")


class DocumentRow(Base):
    """A row never changes, but for `removed_in`: a model can always read the version it saw.

    Erasure is the exception. It leaves a blank row, in no version, to keep the serial taken.
    """

    __tablename__ = "documents"
    __table_args__ = (
        Index(None, "corpus_id", "position"),
        Index(None, "corpus_id", "document_id"),
        Index(None, "corpus_id", "removed_in", sqlite_where=_REMOVED, postgresql_where=_REMOVED),
        # For reading a column of every row without going through their texts.
        Index(
            None,
            "corpus_id",
            "serial",
            "date",
            "meta",
            sqlite_where=HAS_SMALL_META,
            postgresql_where=HAS_SMALL_META,
        ),
        # For finding the rows that an upload sends again.
        Index(
            None,
            "corpus_id",
            "likeness",
            "date",
            "serial",
            sqlite_where=IS_LIVE,
            postgresql_where=IS_LIVE,
        ),
    )

    corpus_id: Mapped[str] = mapped_column(ForeignKey("corpora.id"), primary_key=True)
    serial: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)  # arrival, from 0
    position: Mapped[int]  # the serial, or for a replacement the position of the row replaced
    added_in: Mapped[int]  # corpus versions
    removed_in: Mapped[int | None]
    document_id: Mapped[str]
    date: Mapped[str | None]
    # Short columns come first, so that SQLite reads them without paging through the text.
    meta: Mapped[JsonObject]
    cells: Mapped[JsonObject]
    text_cell: Mapped[str | None]  # the cell that equals `text`, and is stored only there
    tokens: Mapped[list[str] | None]
    text: Mapped[str]
    likeness: Mapped[int | None] = mapped_column(BigInteger)  # a hash of the text
