"""The job that finishes an erasure which is large, or was cut short."""

from app.core.storage.disk import room_to_delete
from app.corpora.writer import wait_for_turn
from app.erasure.finishing import blank_listed_rows, finish, listed_serials, wipe_files
from app.jobs.attempt import Attempt


def run(attempt: Attempt) -> None:
    context, corpus_id = attempt.context, attempt.job.resource_id
    with room_to_delete(context.db):
        if listed_serials(context.db, corpus_id, is_blank=False):
            attempt.stage("erasing rows", 0.0, 0.2)
            wait_for_turn(lambda: blank_listed_rows(context, corpus_id))
        attempt.stage("erasing from models", 0.2, 0.95)
        finish(context, corpus_id, lambda: None)
        wipe_files(context.db)
    with attempt.succeed():
        pass
