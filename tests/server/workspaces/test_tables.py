"""The sessions that keep to a workspace, and the tables that they rest on."""

import pytest
from alembic import command
from sqlalchemy import Column, MetaData, Table, Text, delete, func, insert, select, text, update
from sqlalchemy.exc import StatementError

from app.core.context import Context
from app.core.settings import Settings
from app.core.storage.columns import Base
from app.core.storage.workspaces import InWorkspace
from app.corpora.tables import Corpus
from app.models.tables import Alias, Model
from app.server.schema import METADATA, alembic_config, migrate

CONFINED = {m.local_table for m in Base.registry.mappers if issubclass(m.class_, InWorkspace)}


def has_a_home(table):
    owners = {key.column.table for key in table.foreign_keys if not key.parent.nullable} - {table}
    # A blob's owner may be of several tables, so it has no foreign key.
    return table in CONFINED or table.name == "blob_chunks" or any(map(has_a_home, owners))


def test_every_table_has_a_workspace_or_an_owner():
    assert [table.name for table in METADATA.sorted_tables if not has_a_home(table)] == []
    assert not has_a_home(Table("notes", MetaData(), Column("workspace", Text)))


def test_a_session_reads_changes_and_deletes_only_its_own(db):
    for workspace in ("a", "b"):
        with db.within(workspace).write() as session:
            session.add(Corpus(id=workspace, name="first"))
    with db.within("a").write() as session:
        assert session.get(Corpus, "b") is None
        assert session.scalar(select(func.count()).select_from(Corpus)) == 1
        assert session.scalars(select(Corpus.id).union(select(Model.id))).all() == ["a"]
        session.execute(update(Corpus).values(name="second"))
        session.execute(delete(Corpus))
    with db.everywhere().read() as session:
        assert session.execute(select(Corpus.workspace, Corpus.name)).all() == [("b", "first")]


def test_what_cannot_be_kept_in_a_workspace_is_refused(db):
    for statement in (select(Corpus.__table__), delete(Corpus.__table__)):
        with pytest.raises(TypeError, match="workspace"), db.write() as session:
            session.execute(statement)
    with pytest.raises(StatementError, match="workspace"), db.everywhere().write() as session:
        session.execute(insert(Corpus).values(id="of nobody"))


def test_the_migration_moves_everything_to_default(database_url):
    db = Context(Settings(database_url=database_url)).db
    at = "'2024-01-01 00:00:00'"
    with db.writer.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
        for row in (
            f"api_keys VALUES ('key_1', 'old', 'digest', '[\"infer\"]', {at}, NULL)",
            f"idempotency_records VALUES ('digest', 'content', 'mod_1', {at})",
            "jobs (id, kind, resource_id, payload, status, progress, attempt, hand_backs,"
            f" created_at) VALUES ('job_1', 'train', 'mod_1', '{{}}', 'queued', 0, 0, 0, {at})",
            f"corpora VALUES ('cor_1', 'c', false, 1, 0, '[]', NULL, '[]', NULL, NULL, {at}, NULL)",
            """models VALUES ('mod_1', NULL, NULL, 1, '{"seed_words": []}',"""
            f" '{{}}', 1, 1, '[]', 0, {at}, 'job_1')",
            f"searches VALUES ('sea_1', 'cor_1', 1, '{{}}', '{{}}', {at}, NULL)",
            f"batches VALUES ('bat_1', 'mod_1', 'cor_1', 1, {at}, NULL)",
            f"aliases VALUES ('live', 'mod_1', NULL, {at})",
        ):
            connection.execute(text(f"INSERT INTO {row}"))
    migrate(db)
    with db.reader.connect() as connection:
        moved = [w for table in CONFINED for w in connection.scalars(select(table.c.workspace))]
    assert moved == ["default"] * 10
    with db.within("new").write() as session:
        session.add(Alias(name="live", model_id="mod_1"))
    db.close()
