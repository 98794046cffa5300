"""What each model learned from, so that an erasure can find it."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_UNKNOWN = ""  # stands for the corpora of an imported file
_KEYS = "lineage_id", "corpus_id", "workspace"


def upgrade() -> None:
    """Jobs outlive their models, so they tell of deleted ancestors too."""
    connection = op.get_bind()
    corpora: defaultdict[str, set[str]] = defaultdict(set)  # by lineage, as are the next two
    parents: defaultdict[str, set[str]] = defaultdict(set)  # bases, and originals of imports
    workspaces: dict[str, str] = {}
    lineages: dict[str, str] = {}  # by version
    jobs = """SELECT resource_id, corpus_id, model_id, payload, workspace FROM job_queue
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

    marks = connection.execute(sa.text(f"SELECT {', '.join(_KEYS)} FROM erased_from"))
    marked = set(map(tuple, marks))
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
            key = lineage, corpus_id, workspace
            sources.append(row := dict(zip(_KEYS, key, strict=True)))
            # Erasures marked no heir whose base was deleted, and no imported copy.
            is_missed = lineage in living and corpus_id in inherited & with_erasures
            if is_missed and key not in marked:
                missed.append(row)
    for name, rows in ("learned_from", sources), ("erased_from", missed):
        op.bulk_insert(sa.table(name, *map(sa.column, _KEYS)), rows)
