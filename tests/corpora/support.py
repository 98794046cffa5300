from sqlalchemy import func, select, update

from app.corpora.tables import Corpus, DocumentRow
from tests.support.api import ok

ASYNC = {"Prefer": "respond-async"}


def path_of(corpus_id):
    return f"/v1/corpora/{corpus_id}/documents" if corpus_id else "/v1/corpora"


def send(api, data, corpus_id=None, *, filename="a.csv", headers=None, **fields):
    files = {"file": (filename, data)}
    return api.post(path_of(corpus_id), files=files, data=fields, headers=headers)


def append(api, corpus_id, documents, *, headers=None, **fields):
    return api.post(path_of(corpus_id), json={"documents": documents, **fields}, headers=headers)


def documents_of(api, corpus_id, limit=1000):
    items, params = [], {"limit": limit}
    while True:
        page = ok(api.get(path_of(corpus_id), params=params))
        items += page["items"]
        if page["next_cursor"] is None:
            return items
        params["cursor"] = page["next_cursor"]


def texts_of(api, corpus_id):
    return [(item["id"], item["text"]) for item in documents_of(api, corpus_id)]


def stored(db):
    """Counts of everything, hidden or not."""
    with db.read() as session:
        return [session.scalar(select(func.count()).select_from(t)) for t in (Corpus, DocumentRow)]


def let_leases_lapse(api):
    with api.context.db.write() as session:
        session.execute(update(Corpus).where(Corpus.writer.is_not(None)).values(writer_expires=0))


def many_rows(n_rows):
    """More than a batch, so that some are written before the last is read."""
    return "id,text\n" + "".join(f"{number},late\n" for number in range(n_rows))
