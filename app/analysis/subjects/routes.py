from typing import Annotated

from fastapi import Query

from app.analysis.subjects.schemas import NewSubjectsQuery, NewSubjectsReply
from app.analysis.subjects.service import new_subjects
from app.http.pending import PENDING
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.tagging.tagging import batch_tagging, model_tagging

router = api_router("Findings")


@router.get("/models/{model_id}/new-subjects", responses=PENDING)
def get_new_subjects(
    context: Ctx, model_id: ModelReference, query: Annotated[NewSubjectsQuery, Query()]
) -> NewSubjectsReply:
    """Subjects that begin at a date, and topics that rose or fell since. In the demo, app crashes.

    The first request queues a search and gets 202: ask again. To make a subject into a topic,
    send its `name` and `document_ids` to `/edits` as `add_topic`, with the reply's `corpus_id`.
    """
    tagging = model_tagging(context, model_id, latest=query.latest)
    return new_subjects(tagging, query.first, query.time_zone)


@router.get("/batches/{batch_id}/new-subjects", responses=PENDING)
def get_batch_new_subjects(context: Ctx, batch_id: str) -> NewSubjectsReply:
    """The batch's rows, held against the model's corpus. Rows that are in both are not new."""
    return new_subjects(batch_tagging(context, batch_id))
