"""What users stored with any release opens whole, and gives the answers that it gave then."""

import gzip
import json
import re
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO

import pytest
from alembic import command
from sqlalchemy import MetaData, create_engine, select, update

from app.core.settings import Settings
from app.core.storage.blobs import read_blob
from app.core.storage.database import Database
from app.corpora.search.index import is_declared
from app.corpora.tables import ERASED, Corpus, DocumentRow
from app.models.file import FORMAT_VERSION
from app.models.tables import Model
from app.server.schema import alembic_config
from tests.released.record import FILES, HERE, KEY, ask, format_folder
from tests.support.api import ok, serve

RELEASES = pytest.mark.parametrize("release", sorted(HERE.glob("schema-*")), ids=lambda p: p.name)
MODEL_FILES = pytest.mark.parametrize(
    "file", sorted(HERE.glob("schema-*/*.slda")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
_OF_THE_FILE = ("infer", "labels", "topics", "background")


def assert_kept(then, now, place):
    """Replies may gain fields, and numbers may differ by 1e-5 between machines."""
    if isinstance(then, dict):
        if then.get("empty") and "drifted" in then:  # Those releases said it of empty topics too.
            then = then | {"drifted": False}
        if "tags" in then:  # A listed row had only its tags' numbers.
            then = then | {
                "tags": [t if isinstance(t, dict) else {"topic": t} for t in then["tags"]]
            }
        for name in then:
            assert_kept(then[name], now[name], f"{place}.{name}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(then, now, strict=True)):
            assert_kept(*pair, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then, abs=1e-5) if isinstance(then, float) else then), place


def as_asked(path):
    """With the defaults of the releases whose recorded requests left these two out."""
    if re.match(r"/v1/models/\w+/(topics|trends|documents)", path) and "latest=" not in path:
        return f"{path}&latest=false{'&time_zone=UTC' * ('/trends' in path)}"
    return path


def lacked_later_rows(answer):
    return "warnings" in answer and "have no topics here" in " ".join(answer["warnings"])


def hide_replaced_rows(db):
    """Those releases counted neither a row that had been replaced nor its replacement."""
    with db.write() as session:
        replaced = update(DocumentRow).where(DocumentRow.removed_in > ERASED)
        session.execute(replaced.values(removed_in=ERASED))
        session.execute(update(Corpus).values(n_erased=Corpus.n_erased + 1))


def assert_no_file_has_a_passage(db):
    with db.read() as session:
        models = session.scalars(select(Model).where(Model.format_version.is_not(None))).all()
    assert {model.format_version for model in models} == {FORMAT_VERSION}
    for model in models:
        with zipfile.ZipFile(BytesIO(read_blob(db, model.id, "model"))) as archive:
            assert b"is confidential" not in b"".join(map(archive.read, archive.namelist()))


def copy_into_postgres(sqlite_file, url):
    """The same rows in the same revision of the schema, as that release would have left them."""
    source, tables = create_engine(f"sqlite:///{sqlite_file}"), MetaData()
    tables.reflect(source, only=lambda name, _: is_declared(name, "table", None))
    version = tables.tables["alembic_version"]
    with (
        source.connect() as old,
        closing(Database(Settings(database_url=url))) as db,
        db.writer.begin() as new,
    ):
        command.upgrade(alembic_config(new), old.scalar(select(version)))
        for table in tables.sorted_tables:
            rows = [
                {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()}
                for row in old.execute(select(table)).mappings()
            ]
            if rows and table is not version:
                new.execute(table.insert(), rows)
    source.dispose()


def test_todays_formats_have_a_fixture(sqlite_api):
    assert format_folder(sqlite_api).is_dir(), "run: python -m tests.released.record"


@RELEASES
def test_a_released_database_opens(release, database_url, start_api, tmp_path):
    (tmp_path / "slda.db").write_bytes(gzip.decompress((release / "slda.db.gz").read_bytes()))
    if not database_url.startswith("sqlite"):
        copy_into_postgres(tmp_path / "slda.db", database_url)
    api = start_api(auth="keys")
    api.headers["Authorization"] = f"Bearer {KEY}"
    answers = json.loads((release / "answers.json").read_text())
    for method, path, body, answer in answers:
        # That route listed steps which an erasure takes by itself.
        if path.endswith("/metrics"):  # The upgrade has written the file again.
            answer["stored_bytes"] = len(read_blob(api.context.db, answer["model_id"], "model"))
        if path.endswith("/heir/history"):  # They called a base's living versions unavailable.
            answer["items"] = [step | {"available": True} for step in answer["items"]]
        if not (path.endswith("/erasures") or lacked_later_rows(answer)):
            assert_kept(answer, ask(api, method, as_asked(path), body), path)
    assert_no_file_has_a_passage(api.context.db)
    for topic in ok(api.get("/v1/models/live/topics"))["items"]:
        assert topic["n_documents"] >= len(topic["quotes"]) >= (topic["merged_into"] is None)
    hide_replaced_rows(api.context.db)
    for method, path, body, answer in answers:
        if lacked_later_rows(answer):
            counts = {k: v for k, v in answer.items() if k not in ("warnings", "n_not_assigned")}
            assert_kept(counts, ask(api, method, as_asked(path), body), path)


@MODEL_FILES
def test_a_released_model_file_opens(file, tiny_encoder, tmp_path):
    alias = FILES[file.name]
    routes = [f"/v1/models/{alias}/{route}" for route in _OF_THE_FILE]
    answers = json.loads(file.with_name("answers.json").read_text())
    answers = [each for each in answers if each[1].partition("?")[0] in routes]
    assert len(answers) == len(routes)
    with serve(f"sqlite:///{tmp_path}/slda.db", embeddings=[str(tiny_encoder)]) as api:
        model_id = ok(api.post("/v1/models/import", files={"file": file.read_bytes()}))["id"]
        for method, path, body, answer in answers:
            now = ask(api, method, path.replace(f"/{alias}/", f"/{model_id}/"), body)
            if "items" in answer:  # A file holds no rows to quote or to count again.
                blank = {"quotes": [], "n_unsure": None, "sentiments": None}
                answer = {"items": [topic | blank for topic in answer["items"]]}
            assert_kept(answer | {"model_id": model_id}, now, path)
