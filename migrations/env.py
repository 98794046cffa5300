"""Alembic's entry point. `app.server.schema` supplies the connection and its transaction."""

from alembic import context

from app.corpora.search.index import is_declared
from app.server.schema import METADATA

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    include_name=is_declared,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
