"""What each model learned from, erasures under way, and no users' text in Postgres's statistics."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_UNKNOWN = ""  # stands for the corpora of an imported file
# No query filters by these, so the planner needs no samples of them.
_UNSAMPLED = {
    "appended_parts": {"data": "bytea"},
    "blob_chunks": {"data": "bytea"},
    "corpora": dict.fromkeys(("name", "read_as", "warnings"), "text"),
    "document_vectors": {"vector": "bytea"},
    "documents": {"date": "text"},
    "erased_rows": {"held": "text"},
    "jobs": dict.fromkeys(("payload", "error"), "text"),
    "models": dict.fromkeys(("name", "settings", "summary", "topic_labels"), "text"),
    "searches": dict.fromkeys(("settings", "result"), "text"),
}
# Look-ups need statistics of these. Each erasure samples them again, so the sample is small.
_SAMPLED = {"documents": ("document_id", "text"), "document_vectors": ("digest", "bigint")}


def upgrade() -> None:
    op.add_column(
        "models", sa.Column("file_revision", sa.Integer(), nullable=False, server_default="0")
    )
    learned_from = op.create_table(
        "learned_from",
        sa.Column("lineage_id", sa.Text(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("lineage_id", "corpus_id", name=op.f("pk_learned_from")),
    )
    op.create_index(op.f("ix_learned_from_corpus_id"), "learned_from", ["corpus_id"])
    op.create_table(
        "erased_rows",
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("serial", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.Column("held", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["corpus_id"],
            ["corpora.id"],
            name=op.f("fk_erased_rows_corpus_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("corpus_id", "serial", name=op.f("pk_erased_rows")),
    )
    _trace_models(op.get_bind(), learned_from)
    if op.get_bind().dialect.name == "postgresql":
        _drop_samples()


def _trace_models(connection: sa.Connection, learned_from: sa.Table) -> None:
    """Jobs outlive their models, so they tell of deleted ancestors too."""
    corpora: defaultdict[str, set[str]] = defaultdict(set)  # by lineage, as are the next two
    parents: defaultdict[str, set[str]] = defaultdict(set)  # bases, and originals of imports
    workspaces: dict[str, str] = {}
    lineages: dict[str, str] = {}  # by version
    jobs = """SELECT resource_id, corpus_id, model_id, payload, workspace FROM jobs
        WHERE kind IN ('train', 'edit')"""
    for version, corpus_id, parent_id, payload, workspace in connection.execute(sa.text(jobs)):
        edit = json.loads(payload)
        lineages[version] = lineage = edit.get("lineage_id", version)
        corpora[lineage].update(filter(None, [corpus_id, *edit.get("taught_by", ())]))
        parents[lineage].update([parent_id] if parent_id and not edit else [])
        workspaces[lineage] = workspace

    models = connection.execute(
        sa.text(
            """SELECT id, coalesce(first_model_id, id) AS lineage, corpus_id, job_id, workspace,
                settings, summary FROM models"""
        )
    ).all()
    alike = defaultdict(set)
    for model in models:
        alike[model.workspace, model.settings, model.summary].add(model.id)
    for model in models:
        lineages[model.id], workspaces[model.lineage] = model.lineage, model.workspace
        corpora[model.lineage].add(model.corpus_id or _UNKNOWN)
        if model.job_id is None:
            parents[model.lineage] |= alike[model.workspace, model.settings, model.summary]
            parents[model.lineage].add(json.loads(model.settings).get("base_model_id"))

    marked = set(
        map(
            tuple,
            connection.execute(sa.text("SELECT lineage_id, corpus_id, workspace FROM erased_from")),
        )
    )
    with_erasures = {corpus_id for _, corpus_id, _ in marked}
    with_erasures.update(connection.scalars(sa.text("SELECT id FROM corpora WHERE n_erased > 0")))
    living = {model.lineage for model in models}
    sources, missed = [], []
    for lineage, workspace in workspaces.items():
        ancestors, left = set[str](), [lineage]
        while left:
            found = {lineages.get(parent, parent) for parent in parents[left.pop()]}
            left += (new := {a for a in found - ancestors if workspaces.get(a) == workspace})
            ancestors |= new
        inherited = {corpus for ancestor in ancestors - {lineage} for corpus in corpora[ancestor]}
        for corpus_id in corpora[lineage] | inherited:
            sources.append(
                row := {"lineage_id": lineage, "corpus_id": corpus_id, "workspace": workspace}
            )
            # Erasures marked no heir whose base was deleted, and no imported copy.
            is_missed = lineage in living and corpus_id in inherited & with_erasures
            if is_missed and tuple(row.values()) not in marked:
                missed.append(row)
    op.bulk_insert(learned_from, sources)
    op.bulk_insert(sa.table("erased_from", *map(sa.column, learned_from.c.keys())), missed)


def _drop_samples() -> None:
    """Restating a column's type drops the samples that it has."""
    targets = [(t, *column, 0) for t, columns in _UNSAMPLED.items() for column in columns.items()]
    targets += [(table, *column, 1) for table, column in _SAMPLED.items()]
    for table, column, kind, target in targets:
        op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS {target}')
        op.execute(f'ALTER TABLE {table} ALTER "{column}" TYPE {kind}')
    for table, (column, _) in _SAMPLED.items():
        op.execute(f"ANALYZE {table} ({column})")
