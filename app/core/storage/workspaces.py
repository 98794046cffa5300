"""The one place where workspaces are kept apart.

A table that callers can name or list is `InWorkspace`. Every other belongs to a row of such a
table, and is reached through it. A session is made for one workspace: it sees only that one's
rows, and the rows that it adds are stamped with it.
"""

from functools import lru_cache

from sqlalchemy import Engine, Executable, event
from sqlalchemy.engine import ExecutionContext
from sqlalchemy.orm import (
    Mapped,
    ORMExecuteState,
    Session,
    mapped_column,
    sessionmaker,
    with_loader_criteria,
)
from sqlalchemy.orm.interfaces import ORMOption
from sqlalchemy.sql.util import find_tables

DEFAULT_WORKSPACE = "default"


def stamp(context: ExecutionContext) -> str:
    """Return the connection's workspace. It fails if there is none, so no row lands by accident."""
    return str(context.execution_options["workspace"])


class InWorkspace:
    workspace: Mapped[str] = mapped_column(default=stamp)


class NamedInWorkspace(InWorkspace):
    """For rows whose key callers choose, so that two workspaces may choose the same."""

    workspace: Mapped[str] = mapped_column(default=stamp, primary_key=True, sort_order=-1)


@lru_cache(maxsize=1024)
def confined(statement: Executable, workspace: str) -> Executable:
    """Limit a constant query to a workspace, where a session would cost more than the query."""
    return statement.options(_only_rows_of(workspace))


def sessions_within(engine: Engine, workspace: str) -> sessionmaker[Session]:
    only_its_own = _only_rows_of(workspace)

    def confine(state: ORMExecuteState) -> None:
        if state.is_orm_statement:
            state.statement = state.statement.options(only_its_own)
        elif any(
            "workspace" in table.c
            for table in find_tables(state.statement, include_crud=True)  # type: ignore[arg-type]
        ):
            raise TypeError("Only a statement made from ORM classes can be kept in a workspace.")

    sessions = sessionmaker(engine.execution_options(workspace=workspace))
    event.listen(sessions, "do_orm_execute", confine)
    return sessions


def _only_rows_of(workspace: str) -> ORMOption:
    return with_loader_criteria(
        InWorkspace, lambda table: table.workspace == workspace, include_aliases=True
    )
