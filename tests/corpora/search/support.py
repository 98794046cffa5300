from app.corpora.search.index import find_serials, text_index
from app.corpora.search.query import parse_query


def found(db, corpus_id, words, language="en"):
    return sorted(find_serials(db, corpus_id, parse_query(words, language)).tolist())


def gaps(db, corpus_id):
    with db.reader.connect() as connection:
        return text_index(connection, corpus_id).gaps()
