from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.core.storage.columns import Base


class TaggingPart(Base):
    """What one version of a model made of a run of one corpus's rows."""

    __tablename__ = "tagging_parts"

    model_id: Mapped[str] = mapped_column(
        ForeignKey("models.id", ondelete="CASCADE"), primary_key=True
    )
    corpus_id: Mapped[str] = mapped_column(
        ForeignKey("corpora.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    first_serial: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    last_serial: Mapped[int]
    n_rows: Mapped[int]
    data: Mapped[bytes]  # the arrays of `Assignments`, as NumPy's .npz


class DocumentVector(Base):
    """What an encoder made of a text. It says much about that text, so it goes with its row."""

    __tablename__ = "document_vectors"
    __table_args__ = (
        ForeignKeyConstraint(
            ["corpus_id", "serial"], ["documents.corpus_id", "documents.serial"], ondelete="CASCADE"
        ),
        Index(None, "corpus_id", "serial"),
    )

    corpus_id: Mapped[str] = mapped_column(primary_key=True)
    # Of the encoder and the text as it read it, which depends on the model's boilerplate.
    digest: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    serial: Mapped[int]  # the first row that had this text
    vector: Mapped[bytes]  # little-endian float32
