"""The table of jobs gets another name, which stops every replica of an earlier release.

Those releases never check the revision. Left running, they would answer from models that an erasure
has changed, search an index that is gone, and sweep away blobs whose owners they do not know. Their
readiness probe, their workers, and each read of a corpus or a model use this table.
"""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.rename_table("jobs", "job_queue")
    for columns in (["resource_id"], ["status"], ["workspace", "started_at"]):
        op.drop_index(op.f(f"ix_jobs_{'_'.join(columns)}"), "job_queue")
        op.create_index(op.f(f"ix_job_queue_{'_'.join(columns)}"), "job_queue", columns)
