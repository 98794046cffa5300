"""What `slda serve --demo` starts with: a corpus of made-up tickets, and a model of it."""

from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Document
from app.corpora.service import create_corpus
from app.corpora.tables import Corpus
from app.models.creation import create_model
from app.models.schemas import ModelRequest
from app.models.tables import Alias, Model
from app.readers.options import ReadAs
from app.server.demo.tickets import SUBJECTS, Ticket, make_tickets

CORPUS_ID = "cor_demo"
ALIAS = "demo"
_NAME = "Shop tickets (made up)"
_FIRST_NUMBER = 1001
_READ_AS = ReadAs(format="json", text_columns=["text"], id_column="id", date_column="date")


def add_demo(context: Context) -> bool:
    """Queue the demo's training if the database is empty, and say whether it was."""
    with context.db.read() as session:
        corpus = session.scalar(select(Corpus.id).where(~Corpus.hidden).limit(1))
        if corpus or session.scalar(select(Model.id).limit(1)):
            return False
    documents = (_document(n, ticket) for n, ticket in enumerate(make_tickets(), _FIRST_NUMBER))
    create_corpus(context, documents, name=_NAME, corpus_id=CORPUS_ID, read_as=_READ_AS)
    request = ModelRequest(corpus_id=CORPUS_ID, n_topics=len(SUBJECTS), name=_NAME)
    model = create_model(context, request)
    with context.db.write() as session:
        session.add(Alias(name=ALIAS, model_id=model.id))
    return True


def _document(number: int, ticket: Ticket) -> Document:
    """Make a ticket's document. Its subjects are left out, for the model to find."""
    id, date = f"T-{number}", ticket.date.isoformat()
    metadata = {"channel": ticket.channel, "plan": ticket.plan, "satisfaction": ticket.satisfaction}
    cells = {"id": id, "date": date, "text": ticket.text, **metadata}
    return Document(id, ticket.text, date=date, metadata=metadata, cells=cells)
