import hashlib
from contextlib import closing

from alembic import command
from sqlalchemy import text

from app.core.settings import Settings
from app.core.storage.database import Database
from app.corpora.search.index import find_serials
from app.corpora.search.query import parse_query
from app.corpora.search.terms import terms_of
from app.server.schema import alembic_config, migrate

CORPUS = """INSERT INTO corpora (id, hidden, version, n_documents, columns, warnings, created_at)
    VALUES (:id, FALSE, 1, 0, '[]', '[]', '2024-01-01')"""
ROW = """INSERT INTO documents
    (corpus_id, serial, position, added_in, document_id, meta, cells, tokens, text)
    VALUES (:corpus, :serial, :serial, 1, 'id', '{}', '{}', :tokens, :text)"""


def test_the_terms_of_a_text_never_change():
    """Or rows could not be taken out of the indexes that exist. A change needs a migration."""
    every = " ".join(f"a{chr(code)}b" for code in (*range(0x3500), *range(0x3500, 0x21000, 7)))
    terms = terms_of(every + " C++ c# #x").encode()
    assert hashlib.sha256(terms).hexdigest()[:16] == "f6aaee8bd1298f72"


def test_rows_from_before_the_index_are_found(database_url):
    rows = [("a", n, None, f"filler w{n}") for n in range(50)]
    rows += [("a", 50, None, "Café\x010000fees"), ("a", 51, '["fee"]', ""), ("b", 0, None, "fee")]
    with closing(Database(Settings(database_url=database_url))) as db:
        with db.writer.begin() as connection:
            command.upgrade(alembic_config(connection), "0001")
            connection.execute(text(CORPUS), [{"id": name} for name in ("a", "b", "empty")])
            names = "corpus", "serial", "tokens", "text"
            connection.execute(text(ROW), [dict(zip(names, row, strict=True)) for row in rows])
        migrate(db)
        assert sorted(find_serials(db, "a", parse_query("fee", "en"))) == [50, 51]
        assert list(find_serials(db, "b", parse_query("fee", "en"))) == [0]


def test_other_languages_match_by_the_start_of_a_stem(api):
    texts = ["Die Karte fehlt", "Kartenzahlung", "Kanal", "Diebe", "мои карты", "결제가 안돼요"]
    corpus_id, db = api.upload(texts), api.context.db
    for language, words, serials in [
        ("de", "Karten,", [0, 1]),
        ("de", "die", [0]),
        ("ru", "картой", [4]),
        ("ko", "결제", [5]),
    ]:
        assert sorted(find_serials(db, corpus_id, parse_query(words, language))) == serials
