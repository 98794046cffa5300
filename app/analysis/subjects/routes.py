from app.analysis.subjects.schemas import NewSubjectsQuery, NewSubjectsReply
from app.analysis.subjects.service import new_subjects
from app.http.pending import PENDING
from app.http.routing import api_router
from app.tagging.routing import tagging_route
from app.tagging.tagging import Tagging

router = api_router("Findings")


@tagging_route(router, "/new-subjects", responses=PENDING)
def get_new_subjects(tagging: Tagging, query: NewSubjectsQuery) -> NewSubjectsReply:
    """Subjects that only the new rows have, and topics that rose or fell. In the demo, app crashes.

    The first request queues a search and gets 202: ask again. To make a subject into a topic,
    send its `name` and `document_ids` to `/edits` as `add_topic`, with the reply's `corpus_id`.
    """
    return new_subjects(tagging, query.first, query.time_zone)
